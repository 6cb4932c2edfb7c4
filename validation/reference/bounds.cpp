#include "validation/reference/bounds.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim::reference {
namespace {

Bounds hull(const Bounds& a, const Bounds& b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Bounds combined(Operator op, const Bounds& a, const Bounds& b) {
  if (op == Operator::Add) return {a.low + b.low, a.high + b.high};
  if (op == Operator::Subtract) return {a.low - b.high, a.high - b.low};
  if (op == Operator::Divide && b.low * b.high > 0) return combined(Operator::Multiply, a, {1 / b.high, 1 / b.low});
  if (op != Operator::Multiply) return {};
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

/// Inputs are shared, so the budget keeps a long chain of them from taking exponential time.
Bounds bounds_within(const Node& node, const Script& script, int& budget) {
  using Kind = Node::Kind;
  const auto of = [&](const Node* inner) { return bounds_within(*inner, script, budget); };
  if (--budget < 0) return {};
  switch (node.kind) {
    case Kind::Constant: {
      Bounds bounds = {kInfinity, -kInfinity};
      for (const double x : node.value.elements()) bounds = hull(bounds, {x, x});
      return bounds;
    }
    case Kind::Compare:
    case Kind::Not:
      return {0, 1};
    case Kind::And:
      return hull({0, 0}, of(node.args[1]));
    case Kind::Or:
      return hull(of(node.args[0]), of(node.args[1]));
    case Kind::Draw:
      return node.distribution->name() == "bernoulli" ? Bounds{0, 1} : Bounds{};
    case Kind::PathFunction:
      return script.watches[node.id].kind == Watch::Kind::Ever ? Bounds{0, 1} : Bounds{};
    case Kind::Variable: {
      const auto variable = std::ranges::find(script.variables, node.id, &Variable::slot);
      return variable == script.variables.end() || variable->is_state ? Bounds{} : of(variable->start);
    }
    case Kind::Negate:
      return combined(Operator::Subtract, {0, 0}, of(node.args[0]));
    case Kind::Binary:
      return combined(node.ops[0], of(node.args[0]), of(node.args[1]));
    case Kind::Conditional:
      return hull(of(node.args[1]), of(node.args[2]));
    default:
      return {};
  }
}

}  // namespace

Bounds bounds_of(const Node& node, const Script& script) {
  int budget = 1000;
  const Bounds bounds = bounds_within(node, script, budget);
  return bounds.low <= bounds.high ? bounds : Bounds{};
}

}  // namespace mcsim::reference
