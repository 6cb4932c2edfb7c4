#include "models/sbml/triggers.hpp"

#include <algorithm>
#include <optional>

#include "models/sbml/evaluate.hpp"

namespace mcsim::sbml {
namespace {

Math negation(Math test) { return operation(AST_LOGICAL_NOT, {std::move(test)}); }
Math both(Math a, Math b) { return operation(AST_LOGICAL_AND, {std::move(a), std::move(b)}); }
Math either(Math a, Math b) { return operation(AST_LOGICAL_OR, {std::move(a), std::move(b)}); }

/// A comparison of `side`, which reads the time, with `bound`, which does not.
struct Deadline {
  Math side, bound;
  bool is_mirrored = false;  ///< The relation holds from the bound to the side.
};

class TriggerWriter {
 public:
  explicit TriggerWriter(const Scenario& scenario) : scenario_(scenario) {}

  /// Tells whether t then stands only alone in comparisons.
  bool rewrite(Math& trigger) {
    is_timed_ = true;
    parts_left_ = kMostParts;
    trigger = test(trigger);
    return is_timed_;
  }

 private:
  static constexpr int kMostParts = 1000;

  Math test(const Math& math) {
    if (!scenario_.reads_time(math)) return math;
    if (--parts_left_ < 0) return untimed(math);
    if (const std::optional<Math> inside = scenario_.opened(math)) return test(*inside);
    if (!math.is_logical()) return untimed(math);
    std::vector<Math> parts;
    for (std::size_t i = math.is_comparison() ? 1 : 0; i < math.args.size(); ++i) {
      parts.push_back(math.is_comparison() ? compare(math.op, math.args[i - 1], math.args[i]) : test(math.args[i]));
    }
    if (math.is_comparison()) return parts.size() == 1 ? parts[0] : operation(AST_LOGICAL_AND, parts);
    if (!math.is(AST_LOGICAL_XOR)) return operation(math.op, parts);
    if (parts.size() != 2) return untimed(math);
    return either(both(parts[0], negation(parts[1])), both(negation(parts[0]), parts[1]));
  }

  Math untimed(const Math& math) {
    is_timed_ = false;
    return math;
  }

  Math compare(ASTNodeType_t op, const Math& left, const Math& right) {
    Math written = operation(op, {left, right});
    if (!scenario_.reads_time(written)) return written;
    Deadline deadline = scenario_.reads_time(left) ? Deadline{left, right} : Deadline{right, left, true};
    while (deadline.side.kind != Math::Kind::Time) {
      if (!peel(deadline)) return untimed(written);
    }
    if (scenario_.reads_time(deadline.bound)) return untimed(written);
    return deadline.is_mirrored ? operation(op, {deadline.bound, deadline.side})
                                : operation(op, {deadline.side, deadline.bound});
  }

  /// Moves the side's outermost operation to the bound, if that is a sum or a constant multiple.
  bool peel(Deadline& deadline) {
    if (--parts_left_ < 0) return false;
    if (std::optional<Math> inside = scenario_.opened(deadline.side)) {
      deadline.side = std::move(*inside);
      return true;
    }
    const Math side = deadline.side;
    const auto reads_time = [&](const Math& arg) { return scenario_.reads_time(arg); };
    if (std::ranges::count_if(side.args, reads_time) != 1) return false;
    const auto place = std::ranges::find_if(side.args, reads_time) - side.args.begin();
    std::vector<Math> others = side.args;
    others.erase(others.begin() + place);
    const Math rest = others.size() == 1 ? others[0] : operation(side.is(AST_TIMES) ? AST_TIMES : AST_PLUS, others);
    Math& bound = deadline.bound;
    if (side.is(AST_PLUS)) {
      bound = bound - rest;
    } else if (side.is(AST_MINUS)) {
      const bool is_subtracted = place + 1 == std::ssize(side.args);
      bound = is_subtracted ? rest - bound : bound + rest;
      deadline.is_mirrored = deadline.is_mirrored != is_subtracted;
    } else if (side.is(AST_TIMES) || (side.is(AST_DIVIDE) && place == 0)) {
      if (scenario_.varies(rest) || !(evaluate(rest, scenario_) > 0)) return false;
      bound = side.is(AST_TIMES) ? bound / rest : bound * rest;
    } else {
      return false;
    }
    deadline.side = side.args[place];
    return true;
  }

  const Scenario& scenario_;
  bool is_timed_ = true;
  int parts_left_ = 0;
};

}  // namespace

void time_triggers(Scenario& scenario, Report& report) {
  TriggerWriter writer(scenario);
  for (Scenario::Event& event : scenario.events) {
    if (writer.rewrite(event.when) || scenario.reactions.empty()) continue;
    report.add(Piece::NotInFirings, event.line, "a trigger cannot be solved for the time at which it turns true");
  }
}

}  // namespace mcsim::sbml
