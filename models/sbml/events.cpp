#include "models/sbml/events.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/sbml/trigger.hpp"

namespace mcsim::sbml {
namespace {

bool overlap(const Ids& a, const Ids& b) {
  return std::ranges::any_of(a, [&](const std::string& id) { return b.contains(id); });
}

Lines only_if(const std::string& condition, const Trigger& trigger, Lines statements) {
  for (Line& statement : statements) statement.text.insert(0, "  ");
  statements.insert(statements.begin(), {"if " + condition + ":", &trigger});
  return statements;
}

class EventConverter {
 public:
  explicit EventConverter(Symbols& symbols) : symbols_(symbols) {}

  void add(const Event& event) {
    const Trigger& trigger = *event.getTrigger();
    const std::string id = event.isSetId() ? event.getId() : "event";
    const std::string when = translate_trigger(trigger, symbols_);
    if (event.getNumEventAssignments() == 0) return;

    const bool may_be_cancelled = overlap(symbols_.reads(trigger.getMath()), assigned_);
    Lines body = assignments(event, id, when);
    if (trigger.isSetPersistent() && !trigger.getPersistent() && may_be_cancelled) body = only_if(when, trigger, body);

    // A `when` that is true at the start fires then, and a trigger whose initial value is true does not.
    const bool starts_true = !trigger.isSetInitialValue() || trigger.getInitialValue();
    if (starts_true) {
      const std::string skip = symbols_.fresh_name(id + "_skips");
      const std::string at_start = translate(trigger.getMath(), symbols_.scope(trigger)).text;
      state_.push_back({skip, at_start, &trigger, "it does not fire at the start"});
      body = only_if("not " + skip, trigger, body);
      body.push_back({skip + " = 0", &trigger});
    }
    write(firings_, when + comment(event.isSetName() ? event.getName() : event.getId()), trigger, body);
  }

  Events finish() {
    captures_.insert(captures_.end(), firings_.begin(), firings_.end());
    return {captures_, state_};
  }

 private:
  Lines assignments(const Event& event, const std::string& id, const std::string& when) {
    const auto list = all<EventAssignment>(event.getListOfEventAssignments());
    Ids own;
    bool reads_own = false;
    bool reads_others = false;
    for (const EventAssignment* assignment : list) {
      const Ids read = symbols_.reads(assignment->getMath());
      reads_own = reads_own || overlap(read, own);
      reads_others = reads_others || overlap(read, assigned_);
      own.insert(assignment->getVariable());
    }
    assigned_.merge(own);
    const bool captured =
        reads_others && (!event.isSetUseValuesFromTriggerTime() || event.getUseValuesFromTriggerTime());
    Lines computed;
    Lines stored;
    for (const EventAssignment* assignment : list) {
      const Symbol& target = symbols_.find(assignment->getVariable(), *assignment);
      const Scope scope = symbols_.scope(*assignment);
      std::string value = Symbols::amount(translate(assignment->getMath(), scope), target.size, scope);
      if (captured || reads_own) {
        const std::string held = symbols_.fresh_name(id + "_" + target.name);
        computed.push_back({fmt::format("{} = {}", held, value), assignment});
        if (captured) state_.push_back({held, "0", assignment, "the value when the event is triggered"});
        value = held;
      }
      stored.push_back({fmt::format("{} = {}", target.name, value), assignment});
    }
    if (captured) {
      write(captures_, when + comment(id + " takes its values before any event fires"), *event.getTrigger(), computed);
    } else {
      stored.insert(stored.begin(), computed.begin(), computed.end());
    }
    return stored;
  }

  static void write(Lines& lines, const std::string& when, const Trigger& trigger, const Lines& body) {
    lines.push_back({"  - when: " + when, &trigger});
    lines.push_back({"    do: |", body[0].element});
    for (const Line& statement : body) lines.push_back({"      " + statement.text, statement.element});
  }

  Symbols& symbols_;
  Ids assigned_;  ///< by the events so far
  Lines captures_, firings_;
  std::vector<Entry> state_;
};

}  // namespace

Events convert_events(const Model& model, Symbols& symbols) {
  EventConverter converter(symbols);
  for (const auto* event : all<Event>(model.getListOfEvents())) converter.add(*event);
  return converter.finish();
}

}  // namespace mcsim::sbml
