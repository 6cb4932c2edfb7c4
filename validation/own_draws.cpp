// The engine against the reference on its own draws, as two samples of what should be one law.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "validation/own_estimators.hpp"
#include "validation/validate.hpp"
#include "validation/weighted_draws.hpp"

namespace mcsim::validation {
namespace {

constexpr double kMostSampledPaths = 500'000, kMostSampledValues = 2'000'000;

class TwoRuns {
 public:
  TwoRuns(const EngineRun& engine, const Model& model, const ReferenceTotals& reference, const Pilot& pilot,
          double alpha)
      : engine_(engine), model_(model), reference_(reference), pilot_(pilot), checks_("own draws") {
    double tests = 1 + 4.0 * static_cast<double>(reference.columns.size()) + count_estimators(engine);
    for (const auto& bins : reference.tallies) tests += static_cast<double>(bins.size());
    alpha_ = alpha / tests;
    for (std::size_t i = 0; i < reference.columns.size(); ++i) samples_.push_back(reference.sample(i));
  }

  Checks compare(double work) {
    compare_shares("failed paths", "", engine_.result.failed_paths, reference_.failed_paths, 0,
                   *std::ranges::max_element(pilot_.recounted));
    for (const EngineColumn& column : engine_.columns()) compare_column(column);
    for (std::size_t i = 0; i < engine_.result.tallies.size(); ++i) compare_tally(static_cast<int>(i));
    compare_estimators({engine_, model_, reference_, samples_, pilot_, work, alpha_}, checks_);
    return checks_.finish();
  }

 private:
  /// Says nothing if both shares are the usual one.
  void compare_shares(const std::string& subject, const std::string& part, double engine_hits, double reference_hits,
                      double usual, double rounding) {
    const auto n = static_cast<double>(engine_.result.paths), m = static_cast<double>(reference_.paths);
    const double share = (engine_hits + reference_hits) / (n + m);
    if (share == usual) return;
    const double worth = engine_.worth_of_a_path();
    const Margins margins = difference_margins(share_margins(engine_hits * worth, n * worth, alpha_),
                                               share_margins(reference_hits, m, alpha_));
    checks_.add(subject, part,
                {engine_hits / n, reference_hits / m, widened(margins, kRoundingFactor * rounding), 0,
                 std::min(share, 1 - share)});
  }

  void compare_column(const EngineColumn& output) {
    const std::string name = base_name(output.layout), part = part_name(output.layout, output.index);
    const int column = output.place();
    Summary ours = summary_of(output.estimate), theirs = reference_.columns[column].summary();
    compare_shares(name + ": share counted", part, ours.count, theirs.count, 1, pilot_.recounted[column]);
    if (ours.count < 2 || theirs.count < 2)
      return checks_.add_unjudged(name + ": mean", Verdict::Weak, "too few paths");

    const Summary larger = ours.count >= theirs.count ? ours : theirs;
    const double degrees = std::max(mean_degrees(ours), mean_degrees(theirs));
    const double square_degrees = std::max(variance_degrees(ours), variance_degrees(theirs));
    share_range(ours, theirs);
    RunningSums sums;
    for (const double shift : pilot_.shifts[column]) sums.add(shift);
    const Summary shifts = sums.summary_among(std::max<std::size_t>(pilot_.shifts[column].size(), 2));
    const double size = std::max(std::abs(ours.min), std::abs(ours.max));
    const double of_solver = pilot_.leeway > 0 ? kRoundingFactor * shifts.mean : 0;
    if (ours.max - ours.min <= 1e-12 * size + of_solver) {
      const double margin = pilot_.leeway > 0 ? of_solver + output.step_margin(alpha_) : 0;
      return checks_.add(name + ": mean", part, {ours.mean, theirs.mean, {margin, margin}, 1e-12 * size, size / 10});
    }

    const double last_bits = 0x1p-50 * size;
    const Margins mean =
        difference_margins(output.margins(ours, degrees, alpha_), mean_margins(theirs, degrees, alpha_));
    const bool is_constant = ours.variance == 0 && theirs.variance == 0;
    checks_.add(name + ": mean", part,
                {ours.mean, theirs.mean, widened(is_constant ? Margins{} : mean, kRoundingFactor * shifts.mean),
                 last_bits, is_constant ? 1e-6 * size : gross_bias(larger)});
    if (is_constant) return;

    const std::vector<double>&our_sample = engine_.samples[column], &their_sample = samples_[column];
    ours.count *= engine_.worth_of_a_path();
    const Margins sd =
        difference_margins(output.with_step_error(sd_margins(ours, our_sample, square_degrees, alpha_), alpha_),
                           sd_margins(theirs, their_sample, square_degrees, alpha_));
    const double rms_shift = std::hypot(shifts.mean, shifts.sd());
    checks_.add(name + ": sd", part,
                {ours.sd(), theirs.sd(), widened(sd, kRoundingFactor * rms_shift), last_bits, larger.sd()});
    if (our_sample.empty() || their_sample.empty()) return;
    compare_distributions(name + ": cdf gap", part, column);
  }

  void compare_distributions(const std::string& subject, const std::string& part, int column) {
    const std::vector<double>&ours = engine_.samples[column], &theirs = samples_[column];
    // Small shifts blur the values, so that an atom is not split by its last bit. Large ones move probability.
    const std::vector<double>& shifts = pilot_.shifts[column];
    const double low = ours[ours.size() / 100], high = ours[ours.size() * 99 / 100];
    const double blur = std::max({shifts.empty() ? 0 : kRoundingFactor * shifts[shifts.size() * 9 / 10],
                                  1e-9 * (high - low), 0x1p-48 * std::abs(high), 1e-300});
    const auto large = static_cast<double>(shifts.end() - std::ranges::upper_bound(shifts, blur));
    const double limit = distribution_gap_limit(ours.size(), theirs.size(), alpha_) +
                         kRoundingFactor * large / std::max<double>(shifts.size(), 1);
    const bool is_blurred_away = blur > (ours.back() - ours.front()) / 10;
    checks_.add(subject, part, {distribution_gap(ours, theirs, blur), 0, {limit, limit}, 0, is_blurred_away ? 0 : 0.5});
  }

  // The engine reports no extremes for a bin. The reference's serve if it scored there often enough; else one path's
  // score is at most about the standard error times the paths.
  void compare_tally(int index) {
    const TallyResult& tally = engine_.result.tallies[index];
    const auto n = static_cast<double>(engine_.result.paths - engine_.result.failed_paths);
    const std::uint64_t m = reference_.paths - reference_.failed_paths;
    if (n < 64 || m < 64) return checks_.add_unjudged(tally.layout.name + ": bins", Verdict::Weak, "too few paths");
    double largest = 0;
    for (const double mean : tally.mean) largest = std::max(largest, std::abs(mean));
    for (int bin = 0; bin < static_cast<int>(tally.mean.size()); ++bin) {
      Summary theirs = reference_.tallies[index][bin].summary_among(m);
      // An empty bin's error is a bound and not a spread, and the margins below allow for rare scores themselves.
      const bool is_empty = tally.mean[bin] == 0 && (theirs.variance == 0 || std::isnan(tally.standard_error[bin]));
      const double mean = tally.mean[bin], error = is_empty ? 0 : tally.standard_error[bin];
      Summary ours = {n, mean, square_of(error) * n, mean, mean};
      const double degrees = mean_degrees(theirs), scale = gross_bias(theirs);
      if (degrees < kBatchDegrees) (mean < 0 ? ours.min : ours.max) += std::copysign(error * n, mean);
      share_range(ours, theirs);
      const double batch_degrees = std::min(kBatchDegrees, std::max(degrees, mean_degrees(ours)));
      Margins margins = difference_margins(mean_margins(ours, batch_degrees, alpha_),
                                           mean_margins(theirs, std::max(degrees, batch_degrees), alpha_));
      if (error <= 1e-12 * std::abs(mean) && theirs.variance == 0) margins = {};
      const auto shift = pilot_.bin_shifts.find({index, bin});
      const double rounding = shift == pilot_.bin_shifts.end() ? 0 : kRoundingFactor * shift->second;
      const bool is_outside = bin + 1 == static_cast<int>(tally.mean.size());
      checks_.add(tally.layout.name + ": bins", is_outside ? "outside" : fmt::format("bin {}", bin),
                  {mean, theirs.mean, widened(margins, rounding), 1e-12 * largest, std::max(scale, 1e-9 * largest)});
    }
  }

  const EngineRun& engine_;
  const Model& model_;
  const ReferenceTotals& reference_;
  const Pilot& pilot_;
  std::vector<std::vector<double>> samples_;  ///< the reference's
  double alpha_ = 0;
  CheckList checks_;
};

}  // namespace

Checks check_own_draws(EngineRun& engine, const Model& reference_model, const ValidateOptions& options) {
  const auto unjudged = [](const std::string& reason) {
    return Checks{{.kind = "own draws", .subject = "outputs", .verdict = Verdict::Weak, .note = reason}};
  };
  const ReferenceModel model(reference_model, engine.lowered);
  const bool leaps = has_scheme(reference_model) && model.script->steps_by_firings() &&
                     model.script->network.value().method != Method::Langevin;
  if (leaps && model.script->reads_step_index) return unjudged("step_index counts leaps, and the reference takes none");
  Pilot pilot;
  try {
    pilot = run_pilot(reference_model, engine.lowered, engine.result.seed, options.work / 40);
  } catch (const reference::Interrupted&) {
    return unjudged("a path is too long for the reference");
  }
  if (!pilot.doubt.empty() && engine.result.failed_paths == 0) return unjudged(pilot.doubt);
  const double columns = engine.lowered.program.columns;
  const double most_sampled = std::min(kMostSampledPaths, kMostSampledValues / columns);
  // Plain paths see less of a rare event than the run's do, so they are not held to its count.
  double paths = std::min(engine.result.rare ? most_sampled : static_cast<double>(engine.result.paths),
                          options.work / pilot.work_per_path);
  if (engine.has_weights) paths = std::min(paths, most_sampled);
  if (model.script->solver && engine.lowered.program.sites.empty())
    paths = std::min<double>(engine.result.paths, 2);  // All paths are one.
  if (paths < 2) return unjudged("too few paths");
  const auto sampled = static_cast<std::uint64_t>(std::min(paths, most_sampled));

  // A rare failure is the model's, and the two need only agree on how rare it is.
  const ReferenceTotals reference =
      simulate(model, {.paths = static_cast<std::uint64_t>(paths),
                       .seed = engine.result.seed,
                       .threads = options.run.threads.value_or(engine.lowered.run.threads),
                       .skip_failures = true,
                       .sampled_paths = sampled});
  if (engine.has_weights) return compare_weighted(engine, reference_model, reference, pilot, options.alpha);
  // Single paths of a refined run keep the bias that its estimates have lost.
  if (!leaps || !engine.result.is_refined) engine.take_samples(sampled);
  return TwoRuns(engine, reference_model, reference, pilot, options.alpha).compare(options.work);
}

}  // namespace mcsim::validation
