#include "models/sbml/math.hpp"

namespace mcsim::sbml {

Math operator*(const Math& a, const Math& b) {
  if (a.is_number(1) || b.is_number(1)) return a.is_number(1) ? b : a;
  if (a.is_number(0) || b.is_number(0)) return number(0);
  Math product = operation(AST_TIMES, {a});
  for (const Math& factor : b.is(AST_TIMES) ? b.args : std::vector{b}) product.args.push_back(factor);
  return product;
}

Math operator/(const Math& a, const Math& b) {
  return b.is_number(1) || a.is_number(0) ? a : operation(AST_DIVIDE, {a, b});
}

Math operator+(const Math& a, const Math& b) {
  if (a.is_number(0) || b.is_number(0)) return a.is_number(0) ? b : a;
  Math sum = a.is(AST_PLUS) ? a : operation(AST_PLUS, {a});
  sum.args.push_back(b);
  return sum;
}

Math operator-(const Math& a, const Math& b) {
  if (b.is_number(0)) return a;
  if (!a.is_number(0)) return operation(AST_MINUS, {a, b});
  if (b.kind == Math::Kind::Number) return number(-b.number);
  return b.is(AST_MINUS) && b.args.size() == 1 ? b.args[0] : operation(AST_MINUS, {b});
}

}  // namespace mcsim::sbml
