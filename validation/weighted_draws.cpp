#include "validation/weighted_draws.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "validation/derived.hpp"
#include "validation/levels.hpp"
#include "validation/own_estimators.hpp"
#include "validation/reference/resolver.hpp"

namespace mcsim::validation {
namespace {

constexpr double kLeastInTail = 20;
constexpr std::size_t kComparedBins = 8;

const char* reason_for_few(const EngineRun& engine) {
  return engine.result.rare ? "the reference's plain paths cannot see so rare an event" : "too few paths count for it";
}

Margins margins_of(const Summary& terms, double alpha) { return score_margins(terms, mean_degrees(terms), alpha); }

class WeightedRuns {
 public:
  WeightedRuns(const EngineRun& engine, const Model& model, const ReferenceTotals& reference, const Pilot& pilot,
               double alpha)
      : engine_(engine), model_(model), reference_(reference), pilot_(pilot), checks_("own draws") {
    double tests = count_estimators(engine);
    for (const EngineColumn& column : engine.columns()) tests += column.details.histogram ? 2 + kComparedBins : 2;
    for (const auto& bins : reference.tallies) tests += static_cast<double>(bins.size());
    alpha_ = alpha / tests;
  }

  Checks compare() {
    for (const EngineColumn& column : engine_.columns()) compare_column(column);
    for (const Derived& entry : model_.derived) compare_derived(entry);
    for (std::size_t i = 0; i < engine_.result.tallies.size(); ++i) compare_tally(i);
    return checks_.finish();
  }

 private:
  void leave(const std::string& subject) { checks_.add_unjudged(subject, Verdict::Weak, reason_for_few(engine_)); }

  /// A small sample tends to miss the great weights. If the run's have the same law, its error is thus a floor.
  Summary floored(Summary terms, const Estimate& ours) const {
    if (model_.weight && ours.standard_error > 0)
      terms.variance = std::max(terms.variance, square_of(ours.standard_error) * static_cast<double>(ours.count));
    return terms;
  }

  double rounding_of(const EngineColumn& column, double value) const {
    const std::vector<double>& shifts = pilot_.shifts[column.place()];
    return 1e-12 * std::abs(value) + (shifts.empty() ? 0 : kRoundingFactor * shifts[shifts.size() * 99 / 100]);
  }

  void compare_column(const EngineColumn& column) {
    const std::string name = base_name(column.layout), part = part_name(column.layout, column.index);
    const WeightedSample sample(model_, engine_.lowered, reference_.rows, column.place());
    // A ratio has no value if the paths that count have no weight.
    if (sample.values().count < 2 || column.estimate.count < 2 || std::isnan(sample.mean().mean))
      return leave(name + ": mean");
    compare_mean(name + ": mean", part, column, sample);
    if (model_.weight) compare_sd(name + ": sd", part, column, sample);
    compare_levels(name, part, column, sample);
    compare_contributions(engine_, column, sample, alpha_, checks_);
    if (column.details.histogram) compare_histogram(name + ": histogram", column, *column.details.histogram, sample);
  }

  void compare_mean(const std::string& subject, const std::string& part, const EngineColumn& column,
                    const WeightedSample& sample) {
    const Estimate& ours = column.estimate;
    Summary theirs = floored(sample.mean(), ours), seen = summary_of(ours);
    const bool is_unseen = !(theirs.max > theirs.min) && ours.standard_error != 0;
    const double degrees = is_unseen ? theirs.count - 1 : mean_degrees(theirs);
    // The reference could have met any value that the run did.
    share_range(theirs, seen);
    const Margins margins =
        difference_margins(column.margins(seen, degrees, alpha_), mean_margins(theirs, degrees, alpha_));
    const double rounding = rounding_of(column, theirs.mean);
    const double gap = std::abs(ours.mean - theirs.mean);
    if (is_unseen && gap <= (ours.mean > theirs.mean ? margins.below : margins.above) + rounding) return leave(subject);
    checks_.add(subject, part, {ours.mean, theirs.mean, margins, rounding, column.gross_bias()});
  }

  /// The run gives no error for its sd. Its terms have the law of the reference's, so it takes that one's, to scale.
  void compare_sd(const std::string& subject, const std::string& part, const EngineColumn& column,
                  const WeightedSample& sample) {
    const Summary theirs = sample.variance(), values = sample.values();
    if (!(values.max > values.min) || !(theirs.mean > 0)) return;
    Summary ours = theirs;
    ours.count = static_cast<double>(column.estimate.count) * engine_.worth_of_a_path();
    const double degrees = mean_degrees(theirs) / 4, sd = column.estimate.sd, their_sd = std::sqrt(theirs.mean);
    const Margins squares =
        difference_margins(score_margins(ours, degrees, alpha_), score_margins(theirs, degrees, alpha_));
    const Margins margins = {squares.below / (sd + their_sd), squares.above / (sd + their_sd)};
    checks_.add(subject, part,
                {sd, their_sd, column.with_step_error(margins, alpha_), rounding_of(column, their_sd), their_sd});
  }

  void compare_levels(const std::string& name, const std::string& part, const EngineColumn& column,
                      const WeightedSample& sample) {
    const auto add = [&](const std::string& subject, double ours, double theirs, const Margins& margins) {
      checks_.add(
          subject, part,
          {ours, theirs, margins, rounding_of(column, theirs), gross_level_bias(theirs, summary_of(column.estimate))});
    };
    for (const LevelEstimate& ours : column.details.quantiles) {
      const std::string subject = fmt::format("{}: quantile {}", name, ours.p);
      if (sample.paths_beyond(ours.p) < kLeastInTail) {
        leave(subject);
        continue;
      }
      const LevelEstimate theirs = sample.quantile(ours.p, alpha_);
      const Margins a = quantile_margins(ours), b = quantile_margins(theirs);
      add(subject, ours.value, theirs.value, {a.below + b.above, a.above + b.below});
    }
    for (const bool is_upper : {true, false}) {
      for (const LevelEstimate& ours : is_upper ? column.details.tail_means : column.details.lower_tail_means) {
        const std::string subject = fmt::format("{}: {}tail mean {}", name, is_upper ? "" : "lower ", ours.p);
        if (sample.paths_beyond(ours.p) < kLeastInTail) {
          leave(subject);
          continue;
        }
        const Summary theirs = sample.tail_mean(ours.p, is_upper);
        add(subject, ours.value, theirs.mean,
            difference_margins(engine_.margins_of(ours.value, ours.ci, alpha_), margins_of(theirs, alpha_)));
      }
    }
  }

  void compare_bin(const std::string& subject, std::size_t bin, const Estimate& ours, const Summary& theirs) {
    constexpr double kLeastScores = 10;
    if (ours.mean == 0 && theirs.mean == 0) return;
    const bool is_constant = theirs.mean != 0 && !(theirs.max > theirs.min);
    if (!is_constant && mean_degrees(theirs) < kLeastScores) return leave(subject);
    const Margins margins =
        difference_margins(weighted_margins(ours, alpha_), margins_of(floored(theirs, ours), alpha_));
    checks_.add(subject, fmt::format("bin {}", bin),
                {ours.mean, theirs.mean, margins, 1e-9 * std::abs(theirs.mean),
                 is_constant ? std::abs(theirs.mean) : gross_bias(theirs)});
  }

  /// Each bin takes a pass over the sample, so a few stand for all. The last has its upper edge too.
  void compare_histogram(const std::string& subject, const EngineColumn& column, const HistogramResult& histogram,
                         const WeightedSample& sample) {
    const std::size_t bins = histogram.counts.size(), stride = (bins + kComparedBins - 1) / kComparedBins;
    const auto count = static_cast<double>(column.estimate.count);
    for (std::size_t i = 0; i < bins; i += stride) {
      const double edge = histogram.edges[i + 1],
                   top = i + 1 < bins ? edge : std::nextafter(edge, reference::kInfinity);
      const Estimate ours = {
          column.estimate.count, histogram.counts[i] / count, histogram.standard_errors[i] / count, {}, kMissing, 0, 1,
          kBatchDegrees};
      compare_bin(subject, i, ours, sample.share(histogram.edges[i], top));
    }
  }

  void compare_tally(std::size_t index) {
    const TallyResult& tally = engine_.result.tallies[index];
    for (std::size_t bin = 0; bin < tally.mean.size(); ++bin) {
      compare_bin(tally.layout.name + ": bins", bin, estimate_of_bin(engine_.result, tally, bin),
                  reference_.tallies[index][bin].summary_among(reference_.paths - reference_.failed_paths));
    }
  }

  void compare_derived(const Derived& entry) {
    try {
      for (const DerivedResult& theirs : jackknife_derived(model_, engine_.lowered, entry, reference_.rows))
        compare_derived(theirs);
    } catch (const InputError& error) {
      checks_.add_unjudged(entry.name + ": derived", Verdict::Skipped, first_line(error.what()));
    }
  }

  void compare_derived(const DerivedResult& theirs) {
    constexpr double kLeastDegrees = 2;
    const std::string subject = theirs.name + ": derived";
    const DerivedResult* ours = reference::find_entry(engine_.result.derived, theirs.name);
    if (ours == nullptr) return checks_.add_unjudged(subject, Verdict::Failed, "the run does not give it");
    const Estimate &a = ours->estimate, &b = theirs.estimate;
    if (b.degrees_of_freedom == 0 && !are_weights_normalised(engine_.lowered, reference_.rows))
      return checks_.add_unjudged(subject, Verdict::Weak, "a variance needs weights that average 1");
    if (!std::isfinite(a.mean + b.mean + a.standard_error + b.standard_error) || b.degrees_of_freedom < kLeastDegrees)
      return leave(subject);
    const auto paths = static_cast<double>(b.count);
    const double spread = floored({paths, b.mean, square_of(b.standard_error) * paths}, a).sd();
    const double margin =
        std::hypot(critical_value(std::min(a.degrees_of_freedom, kBatchDegrees), alpha_) * a.standard_error,
                   critical_value(b.degrees_of_freedom, alpha_) * spread / std::sqrt(paths));
    checks_.add(subject, "", {a.mean, b.mean, {margin, margin}, 1e-9 * std::abs(b.mean), spread});
  }

  const EngineRun& engine_;
  const Model& model_;
  const ReferenceTotals& reference_;
  const Pilot& pilot_;
  double alpha_ = 0;
  CheckList checks_;
};

}  // namespace

Checks compare_weighted(const EngineRun& engine, const Model& model, const ReferenceTotals& reference,
                        const Pilot& pilot, double alpha) {
  return WeightedRuns(engine, model, reference, pilot, alpha).compare();
}

void compare_contributions(const EngineRun& engine, const EngineColumn& column, const WeightedSample& sample,
                           double alpha, CheckList& checks) {
  for (const LevelEstimate& tail : column.details.tail_means) {
    if (column.layout.parts == 0) return;
    const std::string subject = fmt::format("{}: contributions {}", base_name(column.layout), tail.p);
    if (sample.paths_beyond(tail.p) < kLeastInTail) {
      checks.add_unjudged(subject, Verdict::Weak, reason_for_few(engine));
      continue;
    }
    const std::vector<Summary> all = sample.contributions(tail.p);
    if (all.size() != tail.contributions.size()) {
      checks.add_unjudged(subject, Verdict::Failed, "the run does not give them");
      continue;
    }
    double size = 0;
    for (const Summary& terms : all) size += std::abs(terms.mean) / static_cast<double>(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Contribution& ours = tail.contributions[i];
      // An element that is seldom other than 0 in the tail may have been missed.
      const Summary& theirs = all[i];
      if (!(theirs.max > theirs.min) && ours.ci[1] - ours.ci[0] > 1e-9 * size) {
        checks.add_unjudged(subject, Verdict::Weak, reason_for_few(engine));
        continue;
      }
      const Margins margins =
          difference_margins(engine.margins_of(ours.value, ours.ci, alpha), margins_of(theirs, alpha));
      checks.add(subject, fmt::format("element {}", i),
                 {ours.value, theirs.mean, margins, 1e-9 * size, std::max(std::abs(theirs.mean), size)});
    }
  }
}

Estimate estimate_of_bin(const Result& result, const TallyResult& tally, std::size_t bin) {
  const double mean = tally.mean[bin];
  return {result.paths - result.failed_paths,
          mean,
          tally.standard_error[bin],
          {},
          kMissing,
          std::min(mean, 0.0),
          std::max(mean, 0.0),
          kBatchDegrees};
}

}  // namespace mcsim::validation
