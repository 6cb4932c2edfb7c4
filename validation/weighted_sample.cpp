#include "validation/weighted_sample.hpp"

#include <algorithm>
#include <cmath>

#include "models/estimators/derived.hpp"
#include "validation/reference/law.hpp"

namespace mcsim::validation {
namespace {

Summary shifted(Summary terms, double by) {
  terms.mean += by;
  terms.min += by;
  terms.max += by;
  return terms;
}

}  // namespace

WeightedSample::WeightedSample(const Model& model, const LoweredModel& lowered, std::span<const double> rows,
                               int column)
    : rows_(rows), width_(lowered.program.columns) {
  for (const OutputLayout& layout : lowered.outputs) {
    if (column < layout.first_column || column >= layout.first_column + layout.columns()) continue;
    first_part_ = layout.first_part;
    parts_ = layout.parts;
    is_conditional_ = estimators::entry_of(model, layout).given.has_value();
  }
  for (std::size_t row = 0; row * width_ < rows.size(); ++row) {
    const std::span<const double> path = rows.subspan(row * width_, width_);
    if (!std::isnan(path[column]))
      points_.push_back({path[column], lowered.weight_column < 0 ? 1 : path[lowered.weight_column], row});
  }
  std::ranges::stable_sort(points_, {}, &Point::value);
}

WeightedSample WeightedSample::without(std::size_t remainder, std::size_t divisor) const {
  WeightedSample rest = *this;
  std::erase_if(rest.points_, [&](const Point& point) { return point.row % divisor == remainder; });
  return rest;
}

long double WeightedSample::whole() const {
  if (!is_conditional_) return static_cast<long double>(points_.size());
  long double sum = 0;
  for (const Point& point : points_) sum += point.weight;
  return sum;
}

// A ratio's terms are those of its linear approximation.
Summary WeightedSample::average(const std::function<double(const Point&)>& term) const {
  RunningSums sums;
  for (const Point& point : points_) sums.add(point.weight * term(point));
  if (!is_conditional_) return sums.summary();
  const auto mean_weight = static_cast<double>(whole() / static_cast<long double>(points_.size()));
  if (!(mean_weight > 0)) return {static_cast<double>(points_.size()), kMissing, kMissing, kMissing, kMissing};
  const double ratio = sums.summary().mean / mean_weight;
  RunningSums deviations;
  for (const Point& point : points_) deviations.add(point.weight * (term(point) - ratio) / mean_weight);
  return shifted(deviations.summary(), ratio);
}

Summary WeightedSample::values() const {
  RunningSums sums;
  for (const Point& point : points_) sums.add(point.value);
  return sums.summary();
}

Summary WeightedSample::mean() const {
  return average([](const Point& point) { return point.value; });
}

// It is E[w y^2] - m^2, with the square of the mean m replaced by its tangent.
Summary WeightedSample::variance() const {
  const double m = mean().mean;
  if (is_conditional_) return average([&](const Point& point) { return (point.value - m) * (point.value - m); });
  RunningSums sums;
  for (const Point& point : points_)
    sums.add(point.weight * (point.value - m) * (point.value - m) + (1 - point.weight) * m * m);
  return sums.summary();
}

Summary WeightedSample::share(double low, double high) const {
  return average([&](const Point& point) { return point.value >= low && point.value < high ? 1.0 : 0.0; });
}

// A quantile is the least value with the chance p at or below it, so the two directions differ where a sum is exact.
double WeightedSample::cut(double chance, bool from_above) const {
  const long double wanted = chance * whole() * (from_above ? 1 + 1e-12L : 1 - 1e-12L);
  long double sum = 0;
  for (std::size_t i = 0; i < points_.size() && chance > 0; ++i) {
    const Point& point = points_[from_above ? points_.size() - 1 - i : i];
    sum += point.weight;
    if (sum > wanted) return point.value;
  }
  return kMissing;
}

double WeightedSample::quantile(double p) const { return cut(std::min(p, 1 - p), p > 0.5); }

LevelEstimate WeightedSample::quantile(double p, double alpha) const {
  const bool is_upper = p > 0.5;
  const double q = quantile(p), chance = std::min(p, 1 - p);
  if (std::isnan(q) || points_.size() < 2) return {p, q, {kMissing, kMissing}};
  // The tail may have all of the ties at the quantile, or none.
  double doubt = 0;
  for (const double edge : {q, std::nextafter(q, reference::kInfinity)}) {
    const Summary tail = is_upper ? share(edge, reference::kInfinity) : share(-reference::kInfinity, edge);
    const Margins own = mean_margins(tail, mean_degrees(tail), alpha);
    doubt = std::max({doubt, own.below, own.above});
  }
  const double outer = cut(chance - doubt, is_upper), inner = cut(chance + doubt, is_upper);
  return {p, q, {is_upper ? inner : outer, is_upper ? outer : inner}};
}

double WeightedSample::paths_beyond(double p) const {
  const double q = quantile(p);
  long double sum = 0, squares = 0;
  for (const Point& point : points_) {
    if (!(p > 0.5 ? point.value >= q : point.value <= q)) continue;
    sum += point.weight;
    squares += square_of(point.weight);
  }
  return squares > 0 ? static_cast<double>(std::min(p, 1 - p) * whole() * sum / squares) : 0;
}

Summary WeightedSample::tail_mean(double p, bool is_upper) const {
  const double q = quantile(p);
  return shifted(average([&](const Point& point) {
                   return is_upper ? std::max(point.value - q, 0.0) / (1 - p) : std::min(point.value - q, 0.0) / p;
                 }),
                 q);
}

// One more path in the tail pushes out one at the quantile, so each counts by how it differs from those near there.
std::vector<Summary> WeightedSample::contributions(double p) const {
  const double q = quantile(p), chance = 1 - p, above = std::nextafter(q, reference::kInfinity);
  if (parts_ == 0 || std::isnan(q)) return {};
  const double tie_share = (chance - share(above, reference::kInfinity).mean) / share(q, above).mean;
  const double low = std::fmin(cut(1.2 * chance, true), q), high = std::fmax(cut(0.8 * chance, true), q);
  std::vector<Summary> all;
  for (std::size_t i = 0; i < parts_; ++i) {
    const auto part = [&](const Point& point) { return rows_[point.row * width_ + first_part_ + i]; };
    long double sum = 0, weight = 0;
    for (const Point& point : points_) {
      if (point.value < low || point.value > high) continue;
      sum += point.weight * part(point);
      weight += point.weight;
    }
    const auto usual = static_cast<double>(sum / weight);
    const auto excess = [&](const Point& point) {
      return point.value < q ? 0 : (point.value > q ? 1 : tie_share) * (part(point) - usual) / chance;
    };
    all.push_back(shifted(average(excess), usual));
  }
  return all;
}

bool are_weights_normalised(const LoweredModel& lowered, std::span<const double> rows) {
  constexpr double kAlpha = 1e-3;
  if (lowered.weight_column < 0) return true;
  RunningSums sums;
  for (std::size_t i = lowered.weight_column; i < rows.size(); i += lowered.program.columns) sums.add(rows[i]);
  const Summary weights = sums.summary();
  const Margins margins = mean_margins(weights, mean_degrees(weights), kAlpha);
  return weights.mean - margins.below <= 1 && 1 <= weights.mean + margins.above;
}

}  // namespace mcsim::validation
