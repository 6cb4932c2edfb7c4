#include "engine/study/fit/measure.hpp"

#include <cstddef>

namespace mcsim::fitting {
namespace {

/// The gaps and the errors are scaled by the slope at the total, and the base takes up the rest.
void put_on_scales(const Problem& problem, Measured& measured) {
  const Vector totals = measured.total(problem.step_order()).value;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const std::optional<LogScale>& scale = problem.sources()[i].scale;
    if (!scale) continue;
    const double slope = scale->slope_at(totals[i]), gaps = totals[i] - measured.levels[0].value[i];
    for (Noisy& level : measured.levels) {
      level.value[i] *= slope;
      for (Vector& error : level.errors) error[i] *= slope;
    }
    measured.levels[0].value[i] = scale->of(totals[i]) - slope * gaps;
  }
}

}  // namespace

Noisy Measured::total(double step_order) const {
  Noisy sum;
  for (std::size_t i = 0; i < levels.size(); ++i)
    add_scaled(sum, i > 0 && i + 1 == levels.size() ? 1 + weight_of_further_gaps(step_order) : 1, levels[i]);
  return sum;
}

void add_scaled(Measured& sum, double factor, const Measured& x) {
  sum.levels.resize(x.levels.size());
  for (std::size_t i = 0; i < x.levels.size(); ++i) add_scaled(sum.levels[i], factor, x.levels[i]);
}

std::optional<Measured> measure(const Problem& problem, Readings& readings, Probe probe, const Sample& sample) {
  Measured measured;
  for (std::size_t i = 0; i <= sample.pairs.size(); ++i) {
    probe.is_pair = i > 0;
    probe.level = sample.base + static_cast<int>(i) - (i > 0 ? 1 : 0);
    probe.paths = i > 0 ? sample.pairs[i - 1] : sample.paths;
    const Reading* reading = readings.find(probe);
    if (reading == nullptr) continue;
    if (!reading->failure.empty()) return Measured{.failure = reading->failure};
    measured.levels.push_back(reading->numbers);
    measured.steps_per_path.push_back(static_cast<double>(reading->steps) / static_cast<double>(probe.paths));
  }
  if (measured.levels.size() <= sample.pairs.size()) return {};
  if (probe.kind == Probe::Kind::Values) put_on_scales(problem, measured);
  return measured;
}

}  // namespace mcsim::fitting
