#include "validation/reference/shapes.hpp"

#include <algorithm>
#include <cmath>

namespace mcsim::reference {

Value Shapes::of(const Node& node) {
  if (const auto known = known_.find(&node); known != known_.end()) return known->second;
  Value shape;
  try {
    shape = infer(node);
  } catch (const PathFailure&) {
    shape = 1;  // from a reduction of made-up values, which gives a number
  }
  return known_[&node] = shape;
}

/// Of what the statements of that kind, Return or Yield, give.
Value Shapes::widest(const Node& statement, Node::Kind kind) {
  if (statement.kind == kind) return of(*statement.args[0]);
  Value shape = 1;
  for (const Node* inner : statement.args) {
    if (inner->kind >= Node::Kind::Block) shape = wider(shape, widest(*inner, kind));
  }
  return shape;
}

Value Shapes::infer(const Node& node) {
  using Kind = Node::Kind;
  std::vector<Value> x;
  Value shape = 1;
  for (const Node* argument : node.args) {
    if (argument->kind < Kind::Block) shape = wider(shape, x.emplace_back(of(*argument)));
  }
  switch (node.kind) {
    case Kind::Constant:
      return node.value;
    case Kind::Variable:
      return sources_.contains(node.id) ? of(*sources_[node.id]) : 1;
    case Kind::Binary:
      return operate(node.ops[0], x[0], x[1]);
    case Kind::Builtin:
      return apply_builtin(node, x);
    case Kind::List:
      return stack(x);
    case Kind::Index:
      return x.size() == 2 && x[0].is_matrix() ? x[0].item(0) : 1;
    case Kind::For:
      return x[0].is_matrix() ? x[0].item(0) : 1;
    case Kind::Range: {
      constexpr double kLongestVector = 10'000;  // a longer range can only be reduced
      const double span = x.size() > 1 ? x[1].number() - x[0].number() : x[0].number();
      const double count = std::ceil(span / (x.size() > 2 ? x[2].number() : 1));
      return Value(Vector(count >= 1 && count <= kLongestVector ? std::lround(count) : 1));
    }
    case Kind::Comprehension:
      return stack(std::vector(of(*node.args[0]->args[0]).length(), widest(node, Kind::Yield)));
    case Kind::Call:
      return widest(node, Kind::Return);
    case Kind::Draw:
      return elementwise(node.distribution->is_elementwise() ? shape : node.distribution->whole_shape(x),
                         [](double) { return 1; });
    case Kind::PathFunction:
      return node.value;
    default:
      return shape;
  }
}

}  // namespace mcsim::reference
