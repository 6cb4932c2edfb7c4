#include "engine/study/fit/batch_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "engine/estimate/tails.hpp"
#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

/// It is an estimate from all batches, and how much lower it would be without each of them.
struct Jackknifed {
  double value = 0;
  Vector drops = Vector(kFitBatches);
};

class BatchReader {
 public:
  BatchReader(const RunPlan& plan, const RunTotals& totals)
      : plan_(plan), experiment_(plan.experiment), totals_(totals) {}

  /// `offset` leads from the columns of the values to those of some derivative. A pair gives its finer grid less its
  /// coarser.
  Jackknifed read(const Source& source, int offset) const {
    Jackknifed result = on_grid(source, offset, experiment_.is_pair);
    if (!experiment_.is_pair) return result;
    const Jackknifed coarse = on_grid(source, offset, false);
    result.value -= coarse.value;
    add_scaled(result.drops, -1, coarse.drops);
    return result;
  }

 private:
  Jackknifed on_grid(const Source& source, int offset, bool is_finer) const {
    if (source.kind == Source::Kind::Mean) {
      const std::vector<OutputLayout>& outputs = experiment_.model.outputs;
      const OutputLayout& output = outputs[source.entry + (is_finer ? outputs.size() / 2 : 0)];
      return mean_of(experiment_.columns[output.first_column + source.element].value, offset);
    }
    const std::vector<DerivedPlan>& plans = experiment_.derived;
    return derived_of(std::ranges::find(plans, source.name, &DerivedPlan::name)[is_finer ? std::ssize(plans) / 2 : 0]);
  }

  // The batches' means are taken from the first one's, so that batches which agree give no error at all.
  Jackknifed mean_of(const Quantity& quantity, int offset) const {
    Vector counts(kFitBatches), means(kFitBatches);
    double count = 0, first = kMissing, sum = 0;
    for (std::size_t b = 0; b < kFitBatches; ++b) {
      const std::vector<Moments>& columns = totals_.groups[b].columns;
      if (columns.empty()) continue;
      for (const int column : quantity) {
        if (columns[column + offset].count != columns[column].count) return {kMissing};
        counts[b] += static_cast<double>(columns[column].count);
        means[b] += columns[column + offset].sum.value();
      }
      if (counts[b] == 0) continue;
      means[b] /= counts[b];
      if (count == 0) first = means[b];
      count += counts[b];
      sum += counts[b] * (means[b] - first);
    }
    Jackknifed mean{first + sum / count};
    for (std::size_t b = 0; b < kFitBatches; ++b) {
      if (counts[b] < count) mean.drops[b] = counts[b] * (means[b] - mean.value) / (count - counts[b]);
    }
    return mean;
  }

  Jackknifed level_of(const DerivedPlan::Level& level) const {
    const GroupedEstimate grouped = grouped_level(plan_, totals_, level);
    Jackknifed result{grouped.value};
    if (grouped.shares.size() == kFitBatches)
      add_scaled(result.drops, kFitBatches / (kFitBatches - 1.0), grouped.shares);
    return result;
  }

  Jackknifed derived_of(const DerivedPlan& plan) const {
    std::vector<Jackknifed> terms;
    for (const Quantity& quantity : plan.quantities) terms.push_back(mean_of(quantity, 0));
    for (const DerivedPlan::Level& level : plan.levels) terms.push_back(level_of(level));
    Vector values(terms.size());
    std::ranges::transform(terms, values.begin(), &Jackknifed::value);
    Jackknifed result{plan.value(values)};
    for (std::size_t b = 0; b < kFitBatches; ++b) {
      for (std::size_t i = 0; i < terms.size(); ++i) values[i] = terms[i].value - terms[i].drops[b];
      result.drops[b] = result.value - plan.value(values);
    }
    return result;
  }

  const RunPlan& plan_;
  const Experiment& experiment_;
  const RunTotals& totals_;
};

/// Constants have no noise, so a very short difference gives their slopes.
Vector slopes_of_constants(const Problem& problem, const Vector& x, std::size_t j) {
  const Unknown& unknown = problem.unknowns()[j];
  const double step = 0x1p-18 * unknown.scale_at(x[j]);
  Vector below = x, above = x, slopes;
  below[j] = std::max(x[j] - step, unknown.low);
  above[j] = std::min(x[j] + step, unknown.high);
  Vector change = problem.constants_at(above);
  add_scaled(change, -1, problem.constants_at(below));
  add_scaled(slopes, 1 / (above[j] - below[j]), change);
  return slopes;
}

}  // namespace

Reading read_batches(const Problem& problem, const Probe& probe, const RunPlan& plan, const RunTotals& totals) {
  const bool has_tangents = probe.kind == Probe::Kind::Tangents;
  const int own_columns = plan.experiment.model.program.columns / static_cast<int>(probe.x.size() + 1);
  const double shrinking = rng::sqrt(1 - 1.0 / kFitBatches);
  const BatchReader reader(plan, totals);
  Reading reading{.numbers = {.errors = Matrix(kFitBatches)}, .steps = totals.counts().steps};
  for (std::size_t j = 0; j < (has_tangents ? probe.x.size() : 1); ++j) {
    const Vector constants = probe.is_pair  ? Vector(problem.sources().size())
                             : has_tangents ? slopes_of_constants(problem, probe.x, j)
                                            : problem.constants_at(probe.x);
    for (std::size_t i = 0; i < constants.size(); ++i) {
      const Source& source = problem.sources()[i];
      const int offset = has_tangents ? static_cast<int>(j + 1) * own_columns : 0;
      const auto [value, drops] =
          source.kind == Source::Kind::Constant ? Jackknifed{constants[i]} : reader.read(source, offset);
      if (!(rng::abs(value) + dot(drops, drops) < rng::infinity()))
        return {.failure = fmt::format("'{}' has no value on {} paths", source.name, probe.paths)};
      reading.numbers.value.push_back(value);
      for (std::size_t b = 0; b < kFitBatches; ++b) reading.numbers.errors[b].push_back(shrinking * drops[b]);
    }
  }
  return reading;
}

}  // namespace mcsim::fitting
