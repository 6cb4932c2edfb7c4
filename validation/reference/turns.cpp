#include "validation/reference/turns.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace mcsim::reference {

using Turn = Node::Turn;

void snap(const Node& node, std::span<Value> operands, double slack) {
  Value& first = operands[0];
  if (node.kind == Node::Kind::Compare) {
    first = elementwise(first, operands[1], [=](double a, double b) { return std::abs(a - b) < slack ? b : a; });
  } else if (node.turn == Turn::Remainder) {
    first = elementwise(first, operands[1],
                        [=](double a, double b) { return std::abs(std::remainder(a, b)) < slack ? 0 : a; });
  } else if (node.turn == Turn::Floor || node.turn == Turn::Quotient || node.turn == Turn::Ceil) {
    first = operate(node.turn == Turn::Ceil ? Operator::Subtract : Operator::Add, first, slack);
  } else if (node.turn == Turn::Knot) {
    const auto knots = node.lookup->x.elements();
    first = elementwise(first, [&](double a) {
      const auto knot = std::ranges::lower_bound(knots, a);
      return knot != knots.end() && *knot - a < slack ? *knot : a;
    });
  }
}

void note_sides(const Node& node, std::span<const Value> operands, Vector& sides) {
  const auto order = [](double a, double b) { return a > b ? 1.0 : a < b ? -1.0 : 0.0; };
  const auto knots_passed = [](const Value& knots, double x) {
    return static_cast<double>(std::ranges::upper_bound(knots.elements(), x) - knots.elements().begin());
  };
  for (std::size_t i = 0; i < wider(operands.front(), operands.back()).size(); ++i) {
    const double a = operands[0][i];
    switch (node.turn) {
      case Turn::Floor:
        sides.push_back(std::floor(a));
        break;
      case Turn::Ceil:
        sides.push_back(std::ceil(a));
        break;
      case Turn::Round:
        sides.push_back(std::round(a));
        break;
      case Turn::Remainder:
      case Turn::Quotient:
        sides.push_back(operate(Operator::FloorDivide, a, operands[1][i]));
        break;
      case Turn::Wave:
        sides.push_back(a);
        break;
      case Turn::Knot:
        sides.push_back(knots_passed(node.lookup->x, a));
        if (operands.size() > 1) sides.push_back(knots_passed(node.lookup->y, operands[1][i]));
        break;
      default:
        if (operands.size() == 1) sides.push_back(order(a, 0));
        for (const Value& other : operands.subspan(1)) sides.push_back(order(a, other[i]));
    }
  }
}

}  // namespace mcsim::reference
