#include "validation/reference/switches.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace mcsim::reference {
namespace {

Vector sides_at(Interpreter& in, std::span<const Node* const> nodes, double t) {
  Vector sides;
  in.set_time(t);
  for (const Node* node : nodes) in.find_sides(*node, sides);
  return sides;
}

}  // namespace

double next_switch(Interpreter& in, std::span<const Node* const> nodes, double from, double to) {
  if (nodes.empty() || from >= to) return to;
  const Vector first = sides_at(in, nodes, from);
  const auto has_switched = [&](double t) {
    return !std::ranges::equal(first, sides_at(in, nodes, t),
                               [](double a, double b) { return !(std::abs(a - b) > 0.75); });
  };
  if (!has_switched(to)) return to;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = std::midpoint(from, to);
    if (middle == from || middle == to) break;
    (has_switched(middle) ? to : from) = middle;
  }
  return to;
}

void for_each_stretch(const Script& script, Interpreter& in, const Node& node, double from, double to, double parts,
                      const std::function<void(double, double, double)>& visit) {
  const double start = script.grid.first().t, span = (std::isinf(script.grid.end()) ? to : script.grid.end()) - start;
  const double hair = 0x1p-46 * (std::abs(start) + span);
  const std::array nodes = {&node};
  for (double left = from; left < to;) {
    double right = std::min(to, left + std::max(span / parts, hair));
    if (node.has(kSwitch)) right = next_switch(in, nodes, left + hair, right);
    visit(left, right, std::min(hair, (right - left) / 2));
    left = right;
  }
}

}  // namespace mcsim::reference
