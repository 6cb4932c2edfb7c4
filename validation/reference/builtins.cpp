#include "validation/reference/builtins.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>

#include "validation/reference/matrices.hpp"
#include "validation/reference/special.hpp"

namespace mcsim::reference {
namespace {

using Args = std::span<const Value>;

template <double (*f)(double)>
Value unary(Args x) {
  return elementwise(x[0], f);
}

/// f(f(x0, x1), x2) and so on, elementwise.
template <double (*f)(double, double)>
Value chained(Args x) {
  Value result = x[0];
  for (const Value& next : x.subspan(1)) result = elementwise(result, next, f);
  return result;
}

template <class F>
double reduced(const Value& x, double start, const F& f) {
  for (const double element : x.elements()) start = f(start, element);
  return start;
}

double sign_of(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
double positive_part(double x) { return greatest(x, 0); }
double normal_cdf(double x) { return normal_tail(x, Side::Below); }
double normal_ppf(double p) { return normal_quantile(p, Side::Below); }
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);  // std::lgamma writes to a global
}

double sum_of(const Value& x) { return reduced(x, 0, std::plus<>()); }
double norm_of(const Value& x) { return std::sqrt(sum_of(operate(Operator::Multiply, x, x))); }
double count_true(const Value& x) { return static_cast<double>(std::ranges::count_if(x.elements(), is_true)); }
std::size_t size_from(const Value& x) { return std::max(0L, std::lround(x.number())); }

Value logarithm(Args x) {
  const Value natural = unary<std::log>(x);
  return x.size() == 1 ? natural : operate(Operator::Divide, natural, unary<std::log>(x.subspan(1)));
}

template <double (*pick)(double, double)>
Value extreme(Args x) {
  if (x.size() > 1) return chained<pick>(x);
  if (x[0].size() == 0) throw PathFailure("there is no least or greatest of no values");
  return reduced(x[0], x[0][0], pick);
}

template <Operator better>
Value place_of_extreme(Args x) {
  if (x[0].size() == 0) throw PathFailure("there is no least or greatest of no values");
  std::size_t best = 0;
  for (std::size_t i = 1; i < x[0].size(); ++i) {
    if (operate(better, x[0][i], x[0][best]) != 0) best = i;
  }
  return static_cast<double>(best);
}

Value cross_product(Args x) {
  return tabulate(x[0], [&](std::size_t i) { return x[0][i + 1] * x[1][i + 2] - x[0][i + 2] * x[1][i + 1]; });
}

Value sorted(Args x) {
  Value result = x[0];
  std::ranges::sort(result.writable(), [](double a, double b) { return operate(Operator::Less, a, b) != 0; });
  return result;
}

Value running_sums(Args x) {
  double sum = 0;
  return elementwise(x[0], [&](double element) { return sum += element; });
}

Value running_products(Args x) {
  double product = 1;
  return elementwise(x[0], [&](double element) { return product *= element; });
}

Value differences(Args x) {
  return tabulate(Value(Vector(x[0].size() - 1)), [&](std::size_t i) { return x[0][i + 1] - x[0][i]; });
}

Value sorting_order(Args x) {
  Vector order(x[0].size());
  std::iota(order.begin(), order.end(), 0.0);
  std::ranges::stable_sort(order, [&](double i, double j) {
    return operate(Operator::Less, x[0][std::lround(i)], x[0][std::lround(j)]) != 0;
  });
  return Value(std::move(order));
}

Value sample_sd(Args x) {
  const auto count = static_cast<double>(x[0].size());
  return norm_of(operate(Operator::Subtract, x[0], sum_of(x[0]) / count)) / std::sqrt(count - 1);
}

Value outer_product(Args x) {
  const std::size_t columns = x[1].size();
  return tabulate(Value(Vector(x[0].size() * columns), columns),
                  [&](std::size_t i) { return x[0][i / columns] * x[1][i]; });
}

double normal_density(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi); }

Value day_number(Args x) {
  return tabulate(wider(wider(x[0], x[1]), x[2]), [&](std::size_t i) {
    const auto part = [&](int k, double most) {
      return static_cast<int>(checked_index(x[k][i], std::lround(most) + 1));
    };
    const auto date = std::chrono::year(part(0, 9999)) / part(1, 12) / part(2, 31);
    return date.ok() && x[0][i] >= 1000 ? static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count())
                                        : std::nan("");
  });
}

Value zeros(Args x) {
  const std::size_t columns = x.size() > 1 ? size_from(x[1]) : 0;
  return Value(Vector(size_from(x[0]) * std::max<std::size_t>(columns, 1)), columns);
}

Value linspace(Args x) {
  const double first = x[0].number(), last = x[1].number();
  Vector points(size_from(x[2]), first);
  const double gaps = static_cast<double>(points.size()) - 1;
  for (std::size_t i = 1; i < points.size(); ++i) points[i] = first + static_cast<double>(i) * ((last - first) / gaps);
  if (points.size() > 1) points.back() = last;
  return Value(std::move(points));
}

constexpr std::pair<std::string_view, Builtin> kBuiltins[] = {
    {"exp", unary<std::exp>},
    {"expm1", unary<std::expm1>},
    {"log", logarithm},
    {"log1p", unary<std::log1p>},
    {"log10", unary<std::log10>},
    {"log2", unary<std::log2>},
    {"sqrt", unary<std::sqrt>},
    {"cbrt", unary<std::cbrt>},
    {"pow", chained<std::pow>},
    {"sin", unary<std::sin>},
    {"cos", unary<std::cos>},
    {"tan", unary<std::tan>},
    {"asin", unary<std::asin>},
    {"acos", unary<std::acos>},
    {"atan", unary<std::atan>},
    {"atan2", chained<std::atan2>},
    {"sinh", unary<std::sinh>},
    {"cosh", unary<std::cosh>},
    {"tanh", unary<std::tanh>},
    {"erf", unary<std::erf>},
    {"erfc", unary<std::erfc>},
    {"lgamma", unary<log_gamma>},
    {"norm_cdf", unary<normal_cdf>},
    {"norm_ppf", unary<normal_ppf>},
    {"abs", unary<std::fabs>},
    {"sign", unary<sign_of>},
    {"floor", unary<std::floor>},
    {"ceil", unary<std::ceil>},
    {"round", unary<std::nearbyint>},
    {"min", extreme<least>},
    {"max", extreme<greatest>},
    {"clamp", [](Args x) { return elementwise(elementwise(x[0], x[1], greatest), x[2], least); }},
    {"pos", unary<positive_part>},
    {"hypot", chained<std::hypot>},
    {"dot", [](Args x) { return operate(Operator::MatMul, x[0], x[1]); }},
    {"cross", cross_product},
    {"norm", [](Args x) -> Value { return norm_of(x[0]); }},
    {"normalize", [](Args x) { return operate(Operator::Divide, x[0], norm_of(x[0])); }},
    {"sum", [](Args x) -> Value { return sum_of(x[0]); }},
    {"prod", [](Args x) -> Value { return reduced(x[0], 1, std::multiplies<>()); }},
    {"mean", [](Args x) -> Value { return sum_of(x[0]) / static_cast<double>(x[0].size()); }},
    {"argmin", place_of_extreme<Operator::Less>},
    {"argmax", place_of_extreme<Operator::Greater>},
    {"any", [](Args x) -> Value { return count_true(x[0]) > 0; }},
    {"all", [](Args x) -> Value { return count_true(x[0]) == static_cast<double>(x[0].size()); }},
    {"sort", sorted},
    {"cumsum", running_sums},
    {"cumprod", running_products},
    {"diff", differences},
    {"argsort", sorting_order},
    {"sd", sample_sd},
    {"outer", outer_product},
    {"transpose", [](Args x) { return transposed(x[0]); }},
    {"solve", [](Args x) { return solved(x[0], x[1]); }},
    {"inv", [](Args x) { return inverted(x[0]); }},
    {"cholesky", [](Args x) { return lower_factor(x[0]); }},
    {"norm_pdf", unary<normal_density>},
    {"date", day_number},
    {kSliceCall, sliced},
    {"len", [](Args x) -> Value { return static_cast<double>(x[0].length()); }},
    {"zeros", zeros},
    {"linspace", linspace},
};

}  // namespace

Builtin find_builtin(std::string_view name) {
  for (const auto& [spelling, builtin] : kBuiltins) {
    if (spelling == name) return builtin;
  }
  return nullptr;
}

}  // namespace mcsim::reference
