#include "models/lower/outputs/requests.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/outputs/derived_calls.hpp"

namespace mcsim {
namespace {

std::vector<double> probabilities(Lowering& lowering, const std::optional<Expr>& list) {
  if (!list) return {};
  std::vector<double> levels = constant_list(*list, lowering, "a probability");
  constexpr std::size_t kMostLevels = 10'000;
  if (levels.size() > kMostLevels) {
    throw InputError(list->at, fmt::format("this lists {} probabilities; the limit is {}", levels.size(), kMostLevels));
  }
  for (const double p : levels) checked_probability(p, list->at);
  return levels;
}

Requests::Histogram lower_histogram(Lowering& lowering, const HistogramRequest& request) {
  constexpr double kMostBins = 100'000;
  Requests::Histogram histogram;
  if (request.bins) histogram.bins = static_cast<int>(constant_whole(*request.bins, lowering, "bins", 1, kMostBins));
  if (!request.range) return histogram;
  const std::vector<double> ends = constant_list(*request.range, lowering, "a range");
  if (ends.size() != 2 || !(ends[0] < ends[1]) || !std::isfinite(ends[1] - ends[0])) {
    throw InputError(request.range->at, "a histogram's range is [low, high], with low below high");
  }
  histogram.range = {ends[0], ends[1]};
  return histogram;
}

std::optional<double> target(Lowering& lowering, const std::optional<Expr>& expr) {
  if (!expr) return {};
  const double value = constant_number(*expr, lowering, "a precision");
  if (value <= 0) throw InputError(expr->at, fmt::format("a precision must be above 0, not {}", value));
  return value;
}

}  // namespace

double checked_probability(double p, const Position& at) {
  if (p > 0 && p < 1) return p;
  throw InputError(at, fmt::format("a probability lies between 0 and 1, and this is {}", p),
                   p > 1 ? "write 0.95 for 95%" : "the result has the least and the greatest value anyway");
}

Requests lower_requests(Lowering& lowering, const Output& output) {
  Requests requests{probabilities(lowering, output.quantiles), probabilities(lowering, output.tail_means),
                    probabilities(lowering, output.lower_tail_means)};
  if (output.histogram) requests.histogram = lower_histogram(lowering, *output.histogram);
  for (const Expr* call : level_calls(lowering.model, output.name)) {
    requests.derived_levels.push_back(probabilities(lowering, call->args[1]));
  }
  if (output.precision) {
    requests.absolute_precision = target(lowering, output.precision->absolute);
    requests.relative_precision = target(lowering, output.precision->relative);
    requests.is_precision_of_tails = output.precision->is_of_tails;
  }
  return requests;
}

}  // namespace mcsim
