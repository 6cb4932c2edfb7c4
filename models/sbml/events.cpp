#include "models/sbml/events.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/sbml/formula.hpp"

namespace mcsim::sbml {
namespace {

class EventWriter {
 public:
  explicit EventWriter(Scenario& scenario) : scenario_(scenario) {}

  void add(const Scenario::Event& event) {
    // An event waits for its delay, or for others that are due with it.
    const bool can_wait = event.delay || scenario_.events.size() > 1;
    Lines kept;
    const Lines statements = body(event, can_wait && event.takes_values_early, kept);
    const auto key = [&](const char* name, const std::string& value) {
      lines_.push_back({fmt::format("    {}:{}{}", name, value.empty() ? "" : " ", value), event.line});
    };
    lines_.push_back({"  - when: " + formula(event.when) + comment(event.comment), event.line});
    if (event.skips_start) key("skip_start", "true");
    const bool has_key = event.delay || (can_wait && (event.priority || event.is_cancellable || !kept.empty()));
    if (event.delay) key("delay", formula(*event.delay));
    if (!has_key && !event.skips_start && needs_strict_time(event.when)) {
      key("delay", "0  # this makes the tests of time strict, as in SBML");
      is_queued_ = true;
    }
    if (event.priority && can_wait) key("priority", formula(*event.priority));
    if (event.is_cancellable && can_wait) key("cancellable", "true");
    if (!kept.empty()) key("keep", "");
    indent(kept);
    key("do", "|");
    indent(statements);
    is_queued_ = is_queued_ || has_key;
  }

  Lines finish() {
    if (is_queued_ || scenario_.events.size() < 2) return lines_;
    lines_.insert(lines_.begin() + 1,
                  {"    delay: 0  # this makes all events fire one at a time, as in SBML", lines_[0].source});
    return lines_;
  }

 private:
  /// A plain event of ours takes t > c for t >= c, and fires again if it moves its own deadline into the past.
  bool needs_strict_time(const Math& when) const {
    const bool is_fixed_date = when.is(AST_RELATIONAL_GEQ) && when.args.size() == 2 &&
                               when.args[0].kind == Math::Kind::Time && !scenario_.varies(when.args[1]);
    return scenario_.reads_time(when) && !is_fixed_date;
  }

  void indent(const Lines& lines) {
    for (const Line& line : lines) lines_.push_back({"      " + line.text, line.source});
  }

  bool reads_any(const Math& math, const std::set<std::string>& names) const {
    return std::ranges::any_of(scenario_.reached_by(math),
                               [&](const Variable* read) { return names.contains(read->name); });
  }

  /// A concentration becomes an amount with the size from before the event, even if the event sets that too.
  Lines body(const Scenario::Event& event, bool keeps_values, Lines& kept) {
    Lines before;
    Lines stores;
    std::set<std::string> assigned;
    const auto hold = [&](const Math& value, const std::string& name, unsigned line, Lines& in, const char* sign) {
      const std::string local = scenario_.fresh_name(name);
      in.push_back({local + sign + formula(value), line});
      return Math{.kind = Math::Kind::Argument, .name = local};
    };
    for (const auto& [target, line, value, factor] : event.assignments) {
      const std::string name = event.name + "_" + target;
      Math amount = (keeps_values && scenario_.varies(value) ? hold(value, name, line, kept, ": ") : value) * factor;
      if (scenario_.is_scaled && scenario_.at(target).is_counted) amount = rounded(amount);
      if (reads_any(amount, assigned)) amount = hold(amount, name, line, before, " = ");
      stores.push_back({target + " = " + formula(amount), line});
      assigned.insert(target);
    }
    for (const auto& [name, size] : scenario_.concentrations) {
      if (!reads_any(named(size), assigned)) continue;
      const Math old = hold(named(size), event.name + "_" + size, event.line, before, " = ");
      stores.push_back({name + " = " + formula(named(name) * old / named(size)), event.line});
    }
    before.insert(before.end(), stores.begin(), stores.end());
    return before;
  }

  Scenario& scenario_;
  Lines lines_;
  bool is_queued_ = false;  ///< Some key makes the events fire one at a time.
};

}  // namespace

Lines event_lines(Scenario& scenario) {
  EventWriter writer(scenario);
  for (const Scenario::Event& event : scenario.events) writer.add(event);
  return writer.finish();
}

}  // namespace mcsim::sbml
