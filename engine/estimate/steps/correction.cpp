#include "engine/estimate/steps/correction.hpp"

#include <algorithm>

#include "engine/estimate/weighted_results.hpp"
#include "engine/result/statistics.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// A doubt that is only noise is taken away, but for this many variances.
constexpr double kClearance = 3;

class Corrector {
 public:
  Corrector(Result& result, double order, std::span<const MeasuredLevel> levels)
      : result_(result), order_(order), levels_(levels), z_(-rng::norm_ppf((1 - result.confidence) / 2)) {}

  // The estimates are visited in the order of LevelGaps::gaps.
  void correct(const LoweredModel& plain, int base, bool shows_levels) {
    for_each_column([&](OutputResult& output, int i) {
      if (shows_levels) list_levels(output, i, plain.dt / static_cast<double>(1 << base));
      const StepCorrection of_mean = correct_mean(output.estimates[i]);
      correct_sd(output.estimates[i]);
      if (output.details.empty()) return;
      output.details[i].remaining_bias = of_mean.unsettled;
      for (SensitivityEstimate& sensitivity : output.details[i].sensitivities) correct_mean(sensitivity.estimate);
    });
    for (DerivedResult& derived : result_.derived) correct_mean(derived.estimate);
    for (const StatisticView<Result>& statistic : statistics_of(result_)) {
      for (SensitivityEstimate& sensitivity : statistic.sensitivities) correct_mean(sensitivity.estimate);
    }
    for_each_column([&](OutputResult& output, int i) {
      if (output.details.empty()) return;
      Details& details = output.details[i];
      for (auto* list : {&details.quantiles, &details.tail_means, &details.lower_tail_means}) {
        for (LevelEstimate& estimate : *list) correct_tail(estimate);
      }
      if (details.histogram) correct_histogram(*details.histogram, output, i);
    });
    for (TallyResult& tally : result_.tallies) correct_tally(tally);
  }

 private:
  template <class Visit>
  void for_each_column(const Visit& visit) {
    for (OutputResult& output : result_.outputs) {
      for (int i = 0; i < std::ssize(output.estimates); ++i) visit(output, i);
    }
  }

  std::vector<Gap> next_gaps() {
    std::vector<Gap> gaps;
    gaps.reserve(levels_.size());
    for (const MeasuredLevel& level : levels_) gaps.push_back(level.gaps.gaps[next_]);
    ++next_;
    return gaps;
  }

  /// What the levels could not measure is taken to be as large as the sampling error.
  static double step_error_of(const StepCorrection& correction, double sampling_error) {
    const double error = rng::hypot(correction.noise, correction.unsettled);
    return correction.is_measured || rng::is_nan(sampling_error) ? error : rng::hypot(error, sampling_error);
  }

  void move(double& value, std::array<double, 2>& ci, double change, double step_error) const {
    if (change == 0 && step_error == 0) return;
    ci = {value + change - rng::hypot(value - ci[0], z_ * step_error),
          value + change + rng::hypot(ci[1] - value, z_ * step_error)};
    value += change;
  }

  StepCorrection correct_mean(Estimate& e) {
    const std::vector<Gap> gaps = next_gaps();
    const StepCorrection correction = add_up_gaps(gaps, order_, kClearance);
    e.step_error = step_error_of(correction, e.standard_error);
    // An event that is too rare for the levels to have met may be off by a good part of its whole effect.
    constexpr double kShareOfRareEffect = 0.25;
    if (!gaps.empty() && e.sd > 0 && std::ranges::none_of(gaps, [](const Gap& gap) { return gap.spread > 0; })) {
      e.step_error = rng::hypot(e.step_error, kShareOfRareEffect * e.sd * (e.sd / (e.max - e.min)));
    }
    move(e.mean, e.ci, correction.change, e.step_error);
    if (e.min == e.max && std::ranges::none_of(gaps, &Gap::spread)) e.min = e.max = e.mean;
    if (e.step_error > 0) e.standard_error = rng::hypot(e.standard_error, e.step_error);
    // A chance stays between 0 and 1, unless finer grids show that the values are not only those two.
    if (e.step_error > 0 && e.is_binary && e.ci[1] > 0 && e.ci[0] < 1) {
      for (double* x : {&e.mean, e.ci.data(), &e.ci[1]}) *x = std::clamp(*x, 0.0, 1.0);
    }
    return correction;
  }

  void correct_sd(Estimate& e) {
    const std::size_t column = next_column_++;
    if (levels_.empty() || !(e.sd > 0)) return;
    if (e.is_binary) {
      const auto count = static_cast<double>(e.count);
      e.sd = rng::sqrt(std::max(e.mean * (1 - e.mean), 0.0) * count / (count - 1));
      return;
    }
    double sd = e.sd + weight_of_further_gaps(order_) * levels_.back().gaps.sd_changes[column];
    for (const MeasuredLevel& level : levels_) sd += level.gaps.sd_changes[column];
    if (sd > 0) e.sd = sd;
  }

  void correct_tail(LevelEstimate& e) {
    const StepCorrection correction = add_up_gaps(next_gaps(), order_, kClearance);
    e.step_error = step_error_of(correction, (e.ci[1] - e.ci[0]) / (2 * z_));
    move_contributions(e, correction.change, z_ * e.step_error);
    move(e.value, e.ci, correction.change, e.step_error);
  }

  void correct_tally(TallyResult& tally) {
    for (std::size_t bin = 0; bin < tally.mean.size(); ++bin) {
      const StepCorrection correction = add_up_gaps(next_gaps(), order_, kClearance);
      const double error = tally.step_error.emplace_back(step_error_of(correction, tally.standard_error[bin]));
      tally.mean[bin] += correction.change;
      if (error > 0) tally.standard_error[bin] = rng::hypot(tally.standard_error[bin], error);
    }
  }

  // The levels are not sized for a histogram, whose narrow bins they would often make noisier than its steps do. So its
  // corrections count only by the share of their spread that is not noise (James and Stein, 1961).
  void correct_histogram(HistogramResult& histogram, const OutputResult& output, int column) const {
    if (levels_.empty() || histogram.counts.empty()) return;
    std::vector<std::vector<Gap>> of_bins(histogram.counts.size() + 2);
    for (const MeasuredLevel& level : levels_) {
      const std::vector<Gap> gaps =
          measure_histogram_gaps(level.plan, level.totals, &output - result_.outputs.data(), column, histogram.edges);
      for (std::size_t bin = 0; bin < gaps.size(); ++bin) of_bins[bin].push_back(gaps[bin]);
    }
    std::vector<StepCorrection> corrections;
    double spread = 0, noise = 0;
    for (const std::vector<Gap>& gaps : of_bins) {
      const StepCorrection& correction = corrections.emplace_back(add_up_gaps(gaps, order_, kClearance));
      spread += correction.change * correction.change;
      noise += correction.noise * correction.noise;
    }
    const double by_chance = noise * (1 + 2 * rng::sqrt(2 / static_cast<double>(of_bins.size())));
    const double trust = spread > by_chance ? 1 - noise / spread : 0;
    const auto count = static_cast<double>(output.estimates[column].count);
    for (std::size_t bin = 0; bin < corrections.size(); ++bin) {
      const bool is_inner = bin > 0 && bin + 1 < corrections.size();
      double& inside = is_inner ? histogram.counts[bin - 1] : bin == 0 ? histogram.below : histogram.above;
      inside = std::max(inside + trust * count * corrections[bin].change, 0.0);
      if (!histogram.is_weighted) inside = rng::round(inside);
      if (!is_inner) continue;
      double& error = histogram.standard_errors[bin - 1];
      error = rng::hypot(error, count * rng::sqrt(trust) * step_error_of(corrections[bin], kMissing));
    }
  }

  /// This goes before the mean is corrected.
  void list_levels(OutputResult& output, int column, double dt) const {
    output.details.resize(output.estimates.size());
    std::vector<LevelTerm>& terms = output.details[column].levels = {{dt, output.estimates[column]}};
    for (const MeasuredLevel& level : levels_) {
      const Gap& gap = level.gaps.gaps[next_];
      const double sd = gap.error * rng::sqrt(static_cast<double>(level.gaps.paths));
      const std::array ci = {gap.change - z_ * gap.error, gap.change + z_ * gap.error};
      terms.push_back({terms.back().dt / 2, {level.gaps.paths, gap.change, gap.error, ci, sd, kMissing, kMissing}});
    }
  }

  Result& result_;
  double order_;
  std::span<const MeasuredLevel> levels_;
  double z_;
  std::size_t next_ = 0, next_column_ = 0;
};

}  // namespace

void correct_for_steps(Result& result, const Model& model, const LoweredModel& plain, int base,
                       std::span<const MeasuredLevel> levels) {
  if (!has_scheme(model) || !result.is_refined) return;
  Corrector(result, plain.step_order, levels).correct(plain, base, model.run.multilevel);

  Execution& execution = result.execution;
  const std::uint64_t own_steps = execution.steps;
  execution.steps >>= base;
  execution.private_steps = own_steps - execution.steps;
  for (const MeasuredLevel& level : levels) execution.private_steps += level.totals.counts().steps;
}

}  // namespace mcsim
