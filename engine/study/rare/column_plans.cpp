#include "engine/study/rare/column_plans.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/estimate/tails.hpp"
#include "engine/stats/histogram_edges.hpp"
#include "models/estimators/experiment.hpp"
#include "rng/math.hpp"

namespace mcsim::rare {
namespace {

/// The values of one column in rising order, each with its weight.
using Pilot = std::vector<std::pair<double, double>>;

double just_above(double x) { return std::nextafter(x, rng::infinity()); }

void sort_distinct(std::vector<double>& values) {
  std::erase_if(values, [](double x) { return !std::isfinite(x); });
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// Gives the value that has this share of the weight at or above it.
double value_with_tail(const Pilot& pilot, double share) {
  double wanted = 0;
  for (const auto& [value, weight] : pilot) wanted += share * weight;
  std::size_t i = pilot.size() - 1;
  while (i > 0 && (wanted -= pilot[i].second) > 0) --i;
  return pilot[i].first;
}

/// The ranks are evenly spaced in their log-odds, so that bins are as fine in the tails as the pilot allows. Beyond
/// it they widen steadily. A value that the pilot has twice gets a bin to itself.
std::vector<double> fine_edges(const std::vector<double>& values, int count, bool is_whole) {
  const auto size = static_cast<double>(values.size());
  const double range = values.back() - values.front(), reach = rng::log(size + 1);
  std::vector<double> edges;
  for (int i = 0; i <= count; ++i) {
    const double odds = rng::exp(reach * (2.0 * i / count - 1));
    const auto rank = static_cast<std::size_t>(size * odds / (1 + odds));
    const double value = edges.emplace_back(values[std::min(rank, values.size() - 1)]);
    if (std::ranges::upper_bound(values, value) - std::ranges::lower_bound(values, value) > 1)
      edges.push_back(just_above(value));
  }
  const int outer = count / 8;
  const double unit = range > 0 ? range : std::max(rng::abs(values[0]), 1.0);
  for (int i = 0; i < outer; ++i) {
    const double distance = unit * rng::pow(10.0, 6.0 * i / outer - 3);
    edges.insert(edges.end(), {values.front() - distance, values.back() + distance});
  }
  if (!is_whole) return edges;
  for (double& edge : edges) edge = rng::ceil(edge);
  for (int i = 0; i <= range && range <= 2 * count; ++i) edges.push_back(values.front() + i);
  return edges;
}

/// Each element has a sum for each of these, so they are few, and close only near the quantiles.
std::vector<double> edges_of_contributions(const Pilot& pilot, const Requests& requests,
                                           const std::vector<double>& edges) {
  std::vector<double> chosen;
  for (const double p : requests.tail_means) {
    for (const double times : {1e9, 30.0, 4.0, 2.0, 1.4, 1.18, 1.0, 0.85, 0.7, 0.5, 0.25}) {
      // Where the pilot has had enough paths in the tail, those far below it need not be split at all.
      if (times > 30 &&
          pilot[pilot.size() - std::min<std::size_t>(pilot.size(), 3)].first > value_with_tail(pilot, 1 - p))
        continue;
      const auto above = std::ranges::upper_bound(edges, value_with_tail(pilot, std::min(times * (1 - p), 1.0)));
      chosen.push_back(times * (1 - p) >= 1 || above == edges.begin() ? edges.front() : above[-1]);
      if (above != edges.end() && (times == 1 || *above == just_above(chosen.back()))) chosen.push_back(*above);
    }
  }
  sort_distinct(chosen);
  return chosen;
}

WeightedColumn plan_column(const Pilot& pilot, const OutputLayout& output, int bins, bool is_centred) {
  constexpr std::size_t kFewDistinct = 8;
  WeightedColumn column;
  if (pilot.empty()) return column;
  if (is_centred) column.centre = value_with_tail(pilot, 0.5);
  const Requests& requests = output.requests;
  if (!requests.has_tails()) return column;

  std::vector<double> values;
  values.reserve(pilot.size());
  for (const auto& [value, weight] : pilot) values.push_back(value);
  std::vector<double> distinct = values;
  sort_distinct(distinct);
  const bool are_whole =
      std::ranges::all_of(distinct, [](double x) { return x == rng::floor(x) && rng::abs(x) < 1e12; });
  column.is_whole = are_whole && distinct.size() >= kFewDistinct;
  column.edges = fine_edges(values, bins, column.is_whole);
  if (const auto& histogram = requests.histogram) {
    HistogramShape shape{.bins = histogram->bins};
    if (histogram->range) shape = {histogram->range->first, histogram->range->second, histogram->bins};
    column.histogram_edges = histogram_edges(shape, values, are_whole);
    for (const double top : tops_of_histogram(column.histogram_edges)) column.edges.push_back(just_above(top));
  }
  sort_distinct(column.edges);
  if (output.parts > 0) column.contribution_edges = edges_of_contributions(pilot, requests, column.edges);
  return column;
}

}  // namespace

Task<std::vector<WeightedColumn>> plan_columns(Errand& errand, const Model& model, double steps_a_unit) {
  constexpr double kMostSteps = 2e7, kMostValues = 1 << 24;
  constexpr int kBinsInAll = 1 << 15;
  const ExperimentOptions options{.partner = 0, .keeps_random_draws = true};
  const Experiment experiment = design_experiment(model, lower(model), options);
  std::vector<int> sampled = experiment.weight;
  int binned = 0;
  for (const ColumnPlan& column : experiment.columns) {
    if (column.bins || (model.rare && column.weighted)) sampled.push_back(column.shown()[0]);
    binned += column.bins ? 1 : 0;
  }
  std::vector<WeightedColumn> columns(experiment.columns.size());
  if (sampled.size() == experiment.weight.size()) co_return columns;

  const double wanted = binned == 0 ? 256 : model.rare ? 1 << 13 : 1 << 16;
  const double units =
      std::max(std::min({wanted, kMostSteps / steps_a_unit, kMostValues / static_cast<double>(sampled.size())}), 256.0);
  const learning::Trial trial(experiment.model.program, steps_a_unit, sampled);
  const Totals totals = co_await errand.run(trial, static_cast<std::uint64_t>(units), std::vector<double>());
  const learning::Recorded& recorded = totals.samples.columns;
  std::size_t next = experiment.weight.size();
  for (const OutputLayout& output : experiment.model.outputs) {
    for (int index = output.first_column; index < output.first_column + output.columns(); ++index) {
      if (!experiment.columns[index].bins && !model.rare) continue;
      const std::vector<double>& values = recorded[next++];
      Pilot pilot;
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isnan(values[i])) pilot.emplace_back(values[i] + 0.0, experiment.weight.empty() ? 1 : recorded[0][i]);
      }
      std::ranges::sort(pilot);
      columns[index] =
          plan_column(pilot, output, std::clamp(kBinsInAll / std::max(binned, 1), 64, 1024), model.rare.has_value());
    }
  }
  co_return columns;
}

}  // namespace mcsim::rare
