#include "validation/reference/node.hpp"

namespace mcsim::reference {

void walk(const Node& node, const std::function<bool(const Node&)>& visit) {
  std::set<const Node*> seen{&node};
  for (std::vector<const Node*> waiting{&node}; !waiting.empty();) {
    const Node& next = *waiting.back();
    waiting.pop_back();
    if (!visit(next)) continue;
    for (const Node* argument : next.args) {
      if (argument->let < 0 || seen.insert(argument).second) waiting.push_back(argument);
    }
  }
}

bool mentions(const Node& node, const std::set<int>& slots) {
  bool found = false;
  walk(node, [&](const Node& part) {
    found = found || (part.kind == Node::Kind::Variable && slots.contains(part.id));
    return !found;
  });
  return found;
}

Value apply_builtin(const Node& node, std::span<const Value> arguments) {
  if (node.distribution) return node.distribution->function_at(static_cast<Distribution::Function>(node.id), arguments);
  if (!node.reduces_items || !arguments[0].is_matrix()) return node.builtin(arguments);
  const Value& items = arguments[0];
  return tabulate(items.item(0), [&](std::size_t j) {
    const Value column =
        tabulate(Value(Vector(items.length())), [&](std::size_t i) { return items[i * items.columns() + j]; });
    return node.builtin({&column, 1}).number();
  });
}

}  // namespace mcsim::reference
