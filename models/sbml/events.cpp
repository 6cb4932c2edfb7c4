#include "models/sbml/events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "models/syntax/parse.hpp"

namespace mcsim::sbml {
namespace {

Formula negation(const Formula& test) { return {"not " + test.within(Binding::Comparison), Binding::Not}; }

Formula connect(const std::vector<Formula>& tests, Binding binding) {
  std::string text;
  for (const Formula& test : tests) {
    text += (text.empty() ? "" : binding == Binding::And ? " and " : " or ") + test.within(binding);
  }
  return tests.size() == 1 ? tests[0] : Formula{text, binding};
}

/// Writes an event's trigger as a condition in which time stands only as t >= c. Throws Refusal for one that uses time
/// in any other way than by comparing it.
class TriggerWriter {
 public:
  TriggerWriter(const Trigger& trigger, Symbols& symbols) : symbols_(symbols), scope_(symbols.scope(trigger)) {}

  /// `inverted` tells that the trigger turns true where this part turns false.
  Formula test(const ASTNode* written, bool inverted) {
    if (!reads_time(written)) return translate(written, scope_);
    const ASTNode& node = expanded(*written);
    const unsigned count = node.getNumChildren();
    const ASTNodeType_t type = node.getType();
    if (type == AST_LOGICAL_NOT && count == 1) return negation(test(node.getChild(0), !inverted));
    if (type == AST_LOGICAL_IMPLIES && count == 2) {
      return connect({negation(test(node.getChild(0), !inverted)), test(node.getChild(1), inverted)}, Binding::Or);
    }
    std::vector<Formula> parts;
    for (unsigned i = 0; i < count; ++i) {
      if (type == AST_LOGICAL_AND || type == AST_LOGICAL_OR) parts.push_back(test(node.getChild(i), inverted));
      if (node.isRelational() && i > 0) parts.push_back(compare(node, i, inverted));
    }
    if (parts.empty()) refuse_use(node);
    return connect(parts, type == AST_LOGICAL_OR ? Binding::Or : Binding::And);
  }

 private:
  bool reads_time(const ASTNode* math) const { return symbols_.reads(math).contains(Symbols::kTime); }

  /// The math of the rule that a name stands for.
  const ASTNode& expanded(const ASTNode& node) {
    if (++parts_ > kMaxExpressionDepth) refuse(scope_.element, "a trigger with so many tests of time");
    const ASTNode* rule = node.getType() == AST_NAME ? symbols_.find(node.getName(), scope_.element).math : nullptr;
    return rule ? expanded(*rule) : node;
  }

  /// Of the relation's argument `i` with the one before it.
  Formula compare(const ASTNode& relation, unsigned i, bool inverted) {
    const ASTNodeType_t type = relation.getType();
    const ASTNode *time = relation.getChild(i - 1), *other = relation.getChild(i);
    const bool swapped = !reads_time(time);
    if (swapped) std::swap(time, other);
    if (!reads_time(time)) {
      ASTNode pair(type);
      for (const ASTNode* side : {other, time}) pair.addChild(side->deepCopy());
      return translate(&pair, scope_);
    }
    if (const ASTNode& side = expanded(*time); side.getType() != AST_NAME_TIME) refuse_use(side);
    if (reads_time(other)) refuse_use(relation);
    const std::string c = translate(other, scope_).within(Binding::Sum);
    const Formula reached = {"t >= " + c, Binding::Comparison};
    // What holds at c and not after it must hold for a moment, or it could not fire.
    const Formula passed = {fmt::format("t >= {0} + 1e-14*abs({0}) + 1e-300", c), Binding::Comparison};
    const auto equal = [&] { return connect({reached, negation(passed)}, Binding::And); };
    if (type == AST_RELATIONAL_EQ) return equal();
    if (type == AST_RELATIONAL_NEQ) return negation(equal());
    const bool later = (type == AST_RELATIONAL_GT || type == AST_RELATIONAL_GEQ) != swapped;
    const bool strict = type == AST_RELATIONAL_GT || type == AST_RELATIONAL_LT;
    if (later) return strict && inverted ? passed : reached;
    return negation(strict || inverted ? reached : passed);
  }

  [[noreturn]] void refuse_use(const ASTNode& node) const {
    const std::string name = node.getName() ? node.getName() : node.getOperatorName() ? node.getOperatorName() : "";
    refuse(
        scope_.element, fmt::format("a trigger that reads time through '{}'", name),
        "put time alone on one side of a comparison, as in time >= t0 + 5, and join such tests with and, or and not");
  }

  Symbols& symbols_;
  Scope scope_;
  int parts_ = 0;
};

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
    const std::string when = TriggerWriter(trigger, symbols_).test(trigger.getMath(), false).text;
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
