#include "models/sbml/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "models/sbml/laws.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim::sbml {
namespace {

using Numbers = std::vector<double>;

double of_one(ASTNodeType_t op, double x) {
  // clang-format off
  switch (op) {
    case AST_MINUS: return -x;
    case AST_FUNCTION_ROOT: return std::sqrt(x);
    case AST_FUNCTION_LOG: return std::log10(x);
    case AST_FUNCTION_LN: return std::log(x);
    case AST_FUNCTION_EXP: return std::exp(x);
    case AST_FUNCTION_ABS: return std::abs(x);
    case AST_FUNCTION_FLOOR: return std::floor(x);
    case AST_FUNCTION_CEILING: return std::ceil(x);
    case AST_FUNCTION_FACTORIAL: return std::round(std::abs(std::tgamma(x + 1)));
    case AST_FUNCTION_SIN: return std::sin(x);
    case AST_FUNCTION_COS: return std::cos(x);
    case AST_FUNCTION_TAN: return std::tan(x);
    case AST_FUNCTION_SEC: return 1 / std::cos(x);
    case AST_FUNCTION_CSC: return 1 / std::sin(x);
    case AST_FUNCTION_COT: return 1 / std::tan(x);
    case AST_FUNCTION_SINH: return std::sinh(x);
    case AST_FUNCTION_COSH: return std::cosh(x);
    case AST_FUNCTION_TANH: return std::tanh(x);
    case AST_FUNCTION_SECH: return 1 / std::cosh(x);
    case AST_FUNCTION_CSCH: return 1 / std::sinh(x);
    case AST_FUNCTION_COTH: return 1 / std::tanh(x);
    case AST_FUNCTION_ARCSIN: return std::asin(x);
    case AST_FUNCTION_ARCCOS: return std::acos(x);
    case AST_FUNCTION_ARCTAN: return std::atan(x);
    case AST_FUNCTION_ARCSEC: return std::acos(1 / x);
    case AST_FUNCTION_ARCCSC: return std::asin(1 / x);
    case AST_FUNCTION_ARCCOT: return std::atan(1 / x);
    case AST_FUNCTION_ARCSINH: return std::asinh(x);
    case AST_FUNCTION_ARCCOSH: return std::acosh(x);
    case AST_FUNCTION_ARCTANH: return std::atanh(x);
    case AST_FUNCTION_ARCSECH: return std::acosh(1 / x);
    case AST_FUNCTION_ARCCSCH: return std::asinh(1 / x);
    case AST_FUNCTION_ARCCOTH: return std::atanh(1 / x);
    default: return x == 0 ? 1 : 0;  // not
  }
  // clang-format on
}

double of_two(ASTNodeType_t op, double x, double y) {
  // clang-format off
  switch (op) {
    case AST_MINUS: return x - y;
    case AST_DIVIDE: return x / y;
    case AST_FUNCTION_ROOT: return x == 3 ? std::cbrt(y) : std::pow(y, 1 / x);
    case AST_FUNCTION_LOG: return std::log2(y) / std::log2(x);
    case AST_FUNCTION_QUOTIENT: return std::trunc(x / y);
    case AST_FUNCTION_REM: return std::fmod(x, y);
    case AST_LOGICAL_IMPLIES: return x == 0 || y != 0 ? 1 : 0;
    default: return std::pow(x, y);
  }
  // clang-format on
}

template <class Relation>
double chain(const Numbers& x, Relation holds) {
  return std::adjacent_find(x.begin(), x.end(), std::not_fn(holds)) == x.end() ? 1 : 0;
}

double of_any(ASTNodeType_t op, const Numbers& x) {
  const auto trues = static_cast<std::size_t>(std::ranges::count_if(x, [](double one) { return one != 0; }));
  // clang-format off
  switch (op) {
    case AST_CONSTANT_E: return std::numbers::e;
    case AST_CONSTANT_PI: return std::numbers::pi;
    case AST_CONSTANT_TRUE: return 1;
    case AST_CONSTANT_FALSE: return 0;
    case AST_NAME_AVOGADRO: return 6.02214179e23;
    case AST_PLUS: return std::accumulate(x.begin(), x.end(), 0.0);
    case AST_TIMES: return std::accumulate(x.begin(), x.end(), 1.0, std::multiplies());
    case AST_FUNCTION_MIN: return std::ranges::min(x);
    case AST_FUNCTION_MAX: return std::ranges::max(x);
    case AST_LOGICAL_AND: return trues == x.size() ? 1 : 0;
    case AST_LOGICAL_OR: return trues > 0 ? 1 : 0;
    case AST_LOGICAL_XOR: return static_cast<double>(trues % 2);
    case AST_RELATIONAL_EQ: return chain(x, std::equal_to());
    case AST_RELATIONAL_NEQ: return chain(x, std::not_equal_to());
    case AST_RELATIONAL_LT: return chain(x, std::less());
    case AST_RELATIONAL_LEQ: return chain(x, std::less_equal());
    case AST_RELATIONAL_GT: return chain(x, std::greater());
    case AST_RELATIONAL_GEQ: return chain(x, std::greater_equal());
    case AST_FUNCTION_PIECEWISE:
      for (std::size_t i = 0; i < x.size(); i += 2) {
        if (i + 1 == x.size() || x[i + 1] != 0) return x[i];
      }
      return std::nan("");
    default: return x.size() == 1 ? of_one(op, x[0]) : of_two(op, x[0], x[1]);
  }
  // clang-format on
}

double typical_draw(const std::string& name, const Numbers& x) {
  const Law& law = *find_law(name, x.size());
  const double size = std::abs(x[0]) + std::abs(x[law.count - 1]);
  return law.is_discrete ? std::ceil(size) : (size > 0 ? size : 1) * std::numbers::inv_sqrtpi;
}

class Evaluator {
 public:
  Evaluator(const Scenario& scenario, const Point& point) : scenario_(scenario), point_(point) {}

  struct Frame {
    const Variable* function = nullptr;
    Numbers arguments;
  };

  double value(const Math& math, const Frame& frame, int depth) {
    if (--nodes_left_ < 0 || depth > kMaxExpressionDepth) {
      throw std::length_error("the functions are too large to be written out");
    }
    Numbers x;
    x.reserve(math.args.size());
    for (const Math& arg : math.args) x.push_back(value(arg, frame, depth + 1));
    switch (math.kind) {
      case Math::Kind::Number:
        return math.number;
      case Math::Kind::Time:
        return point_.time;
      case Math::Kind::Round:
        return std::nearbyint(x[0]);
      case Math::Kind::Draw:
        return typical_draw(math.name, x);
      case Math::Kind::Operator:
        return of_any(math.op, x);
      case Math::Kind::Argument: {
        const std::vector<std::string>& names = frame.function->arguments;
        return frame.arguments[std::ranges::find(names, math.name) - names.begin()];
      }
      case Math::Kind::Call: {
        const Variable& function = scenario_.at(math.name);
        return value(function.value.value(), {&function, x}, depth + 1);
      }
      default: {
        const auto given = point_.values.find(math.name);
        return given == point_.values.end() ? scenario_.at(math.name).start : given->second;
      }
    }
  }

 private:
  const Scenario& scenario_;
  const Point& point_;
  int nodes_left_ = 5'000'000;
};

}  // namespace

double evaluate(const Math& math, const Scenario& scenario, const Point& point) {
  return Evaluator(scenario, point).value(math, {}, 0);
}

}  // namespace mcsim::sbml
