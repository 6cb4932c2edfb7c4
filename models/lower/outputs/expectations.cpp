#include "models/lower/outputs/expectations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/outputs/requests.hpp"

namespace mcsim {

std::vector<double> for_each_column(Lowering& lowering, const Expr& expr, Shape shape, int times, double least) {
  const Tensor given = lower_constant(expr, lowering);
  const Shape wanted = times == 0 ? shape : shape.rank == 0 ? Shape::vector(times) : Shape::matrix(times, shape.size());
  if (!given.is_scalar() && given.shape() != wanted) {
    throw InputError(
        expr.at,
        fmt::format("to match the output this must be {}, and it is {}", describe(wanted), describe(given.shape())),
        wanted.rank == 2 && times > 0 ? "give a list for each time" : "");
  }
  const std::vector<double> values = given.values(lowering.builder);
  std::vector<double> columns;
  for (std::size_t element = 0; element < static_cast<std::size_t>(shape.size()); ++element) {
    for (std::size_t time = 0; time < static_cast<std::size_t>(std::max(times, 1)); ++time) {
      const double value = columns.emplace_back(values[given.is_scalar() ? 0 : time * shape.size() + element]);
      if (std::isfinite(value) && value >= least) continue;
      throw InputError(expr.at,
                       fmt::format("this must be finite{}, not {}", least == 0 ? " and at least 0" : "", value));
    }
  }
  return columns;
}

std::vector<Expected> lower_expectation(Lowering& lowering, const Output& output, Shape shape, int times) {
  if (!output.expect) return {};
  const Expectation& expect = *output.expect;
  std::vector<Expected> columns(static_cast<std::size_t>(shape.size()) * std::max(times, 1), Expected{expect.at});
  const auto fill = [&](const std::optional<Expr>& expr, double least,
                        const std::function<void(Expected&, double)>& set) {
    if (!expr) return;
    const std::vector<double> values = for_each_column(lowering, *expr, shape, times, least);
    for (std::size_t i = 0; i < columns.size(); ++i) set(columns[i], values[i]);
  };
  const auto fill_levels = [&](const KnownLevels& levels, std::vector<std::pair<double, double>> Expected::*list) {
    for (const auto& [level, known] : levels) {
      const double p = checked_probability(constant_number(level, lowering, "a probability"), level.at);
      fill(known, -HUGE_VAL, [&](Expected& column, double value) { (column.*list).emplace_back(p, value); });
    }
  };
  fill(expect.mean, -HUGE_VAL, [](Expected& column, double value) { column.mean = value; });
  fill(expect.sd, 0, [](Expected& column, double value) { column.sd = value; });
  fill(expect.tolerance, 0, [](Expected& column, double value) { column.tolerance = value; });
  fill_levels(expect.quantiles, &Expected::quantiles);
  fill_levels(expect.tail_means, &Expected::tail_means);
  for (const Definition& known : expect.sensitivities) {
    fill(known.value, -HUGE_VAL,
         [&](Expected& column, double value) { column.sensitivities.emplace_back(known.name, value); });
  }
  return columns;
}

}  // namespace mcsim
