// A run's means against those of the continuous model, as the reference finds them on shorter and shorter steps.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/estimators/derived.hpp"
#include "validation/forms.hpp"
#include "validation/ladder.hpp"
#include "validation/reference/step_errors.hpp"
#include "validation/validate.hpp"

namespace mcsim::validation {
namespace {

constexpr std::uint64_t kLeastPaths = 32;
/// If errors fall as the step to the power 1/4 or more, the limit is off by less than this many times its doubt.
constexpr double kDoubtFactor = 3;

double error_of(const Summary& values) { return values.sd() / std::sqrt(values.count); }

double widest(const Margins& margins) { return std::max(margins.below, margins.above); }

void stretch(Summary& values, double low, double high) {
  values.min = std::fmin(values.min, low);
  values.max = std::fmax(values.max, high);
}

Margins margins_of(const EngineColumn& column, double alpha) {
  const Summary values = summary_of(column.estimate);
  if (!(values.max > values.min) && !column.has_weights) return widened({}, column.step_margin(alpha));
  return column.margins(values, mean_degrees(values), alpha);
}

/// For a constant, a bias of a tenth of it is gross.
double scale_of(const EngineColumn& column) {
  const double gross = column.gross_bias();
  return gross > 0 ? gross : std::abs(column.estimate.mean) / 10;
}

/// The continuous model's mean, by the reference.
struct Limit {
  double mean = 0;
  Margins margins;
};

class StepCheck {
 public:
  StepCheck(const EngineRun& engine, const EngineRun* bare, const Model& model, const ValidateOptions& options)
      : model_(model),
        lowered_(lower(bare_form(model))),
        columns_(engine.columns()),
        bare_columns_(bare ? bare->columns() : std::vector<EngineColumn>()),
        job_{.seed = engine.result.seed,
             .threads = options.run.threads.value_or(engine.lowered.run.threads),
             .interrupt = options.run.interrupt},
        most_paths_(std::clamp<std::uint64_t>(1'000'000 / columns_.size(), kLeastPaths,
                                              std::max(engine.result.paths, kLeastPaths))),
        work_(2 * options.work),
        alpha_(options.alpha / 2 / static_cast<double>(columns_.size())) {}

  /// Starts on the model's own steps, and splits them for as long as that leaves less doubt and enough paths.
  Checks run() {
    constexpr int kMostSplits = 256;
    for (int splits = 1;; splits *= 4) {
      const Ladder ladder(model_, lowered_, splits);
      const Climb first = climb(ladder, 4);
      const double affordable = work_ / (first.work / 4);
      if (affordable < static_cast<double>(kLeastPaths) / 2) throw reference::Interrupted();
      const auto paths = std::clamp(static_cast<std::uint64_t>(affordable), kLeastPaths, most_paths_);
      const bool may_split = splits < kMostSplits && affordable >= 8 * kLeastPaths;
      const bool is_free =
          affordable >= 4 * static_cast<double>(most_paths_) && !reference::has_exact_steps(*ladder.finest().script);
      if (may_split && (is_free || !has_settled(ladder, climb(ladder, std::max(paths / 8, kLeastPaths)), paths)))
        continue;
      const Climb whole = climb(ladder, paths);
      if (!may_split || whole.blow_ups == 0) return compare(ladder, whole, 16 * splits);
    }
  }

 private:
  Climb climb(const Ladder& ladder, std::uint64_t paths) const {
    ReferenceJob job = job_;
    job.paths = paths;
    return ladder.climb(job, work_);
  }

  static bool can_leap(const Ladder& ladder, int column) {
    const ReferenceModel& model = ladder.finest();
    return std::ranges::any_of(model.script->readings, [&](const reference::Reading& reading) {
      return std::ranges::count(model.columns.first[reading.output], column - reading.place) > 0 &&
             reference::can_leap(*model.script, reading);
    });
  }

  /// Takes the narrower of the reference's own estimate, and the engine's of the bare form plus the reference's gap.
  Limit limit_of(const Ladder& ladder, std::size_t index, Extrapolation found) const {
    Summary range = summary_of(columns_[index].estimate);
    stretch(range, found.finest.min, found.finest.max);
    stretch(found.limit, range.min, range.max);
    const double degrees = std::max(mean_degrees(found.limit), std::min(mean_degrees(range), found.limit.count - 1));
    const Limit direct = {found.limit.mean, score_margins(found.limit, degrees, alpha_)};
    if (!found.gap || bare_columns_.empty()) return direct;

    const EngineColumn& bare = bare_columns_[index];
    Summary& gap = *found.gap;
    // A few paths that were not met may differ by all that the values span.
    if (found.is_gap_sparse || can_leap(ladder, bare.place())) {
      stretch(range, bare.estimate.min, bare.estimate.max);
      stretch(gap, range.min - range.max, range.max - range.min);
    }
    const Margins a = margins_of(bare, alpha_), b = score_margins(gap, mean_degrees(gap), alpha_);
    const Limit bridged = {bare.estimate.mean + gap.mean, {std::hypot(a.below, b.below), std::hypot(a.above, b.above)}};
    return widest(bridged.margins) < widest(direct.margins) ? bridged : direct;
  }

  /// Judges from a pilot whether, with that many paths, the doubt about each limit would be under its noise.
  bool has_settled(const Ladder& ladder, const Climb& pilot, std::uint64_t paths) const {
    const double shrinkage = std::sqrt(static_cast<double>(pilot.paths) / static_cast<double>(paths));
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const auto found = ladder.extrapolate(pilot, columns_[i].place());
      if (!found) continue;
      const double noise =
          std::max(widest(margins_of(columns_[i], alpha_)), shrinkage * widest(limit_of(ladder, i, *found).margins));
      const double doubt = std::abs(found->doubt.mean) - 2 * error_of(found->doubt);
      const double rounding = rounding_of(found->finest);
      if (kDoubtFactor * doubt > noise + rounding || found->doubt.sd() > 2 * found->finest.sd() + rounding)
        return false;
    }
    return pilot.blow_ups == 0;
  }

  /// It also covers the hair by which a piece's times are moved.
  static double rounding_of(const Summary& values) { return 1e-7 * std::max(-values.min, values.max); }

  Checks compare(const Ladder& ladder, const Climb& climb, int splits) const {
    CheckList checks("steps");
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const EngineColumn& column = columns_[i];
      const std::string subject = base_name(column.layout) + ": mean";
      if (model_.weight && estimators::entry_of(model_, column.layout).given) {
        checks.add_unjudged(subject, Verdict::Skipped, "with 'weight' and 'given' it is a ratio");
        continue;
      }
      const auto found = ladder.extrapolate(climb, column.place());
      if (!found || column.estimate.count == 0 || climb.blow_ups > 0) {
        checks.add_unjudged(subject, Verdict::Weak,
                            climb.blow_ups > 0 ? "paths fail on the reference's longer steps" : "too few paths");
        continue;
      }
      const Limit limit = limit_of(ladder, i, *found);
      const double doubt = kDoubtFactor * (std::abs(found->doubt.mean) + error_of(found->doubt));
      const Margins margins = widened(difference_margins(margins_of(column, alpha_), limit.margins), doubt);
      checks.add(subject, part_name(column.layout, column.index),
                 {column.estimate.mean, limit.mean, margins, rounding_of(found->finest), scale_of(column)});
    }
    Checks all = checks.finish();
    for (Check& check : all) {
      check.note +=
          fmt::format("{}{} paths, on steps split in up to {}", check.note.empty() ? "" : "; ", climb.paths, splits);
    }
    return all;
  }

  const Model& model_;
  LoweredModel lowered_;  ///< This is of the bare form.
  std::vector<EngineColumn> columns_, bare_columns_;
  ReferenceJob job_;
  std::uint64_t most_paths_;
  double work_, alpha_;
};

}  // namespace

Checks check_steps(const EngineRun& engine, const EngineRun* bare, const Model& reference_model,
                   const ValidateOptions& options) {
  Check unjudged = {.kind = "steps", .subject = "outputs"};
  try {
    return StepCheck(engine, bare, reference_model, options).run();
  } catch (const reference::Interrupted&) {
    unjudged.verdict = Verdict::Weak;
    unjudged.note = "a path has too many steps for the reference to shorten them";
  } catch (const InputError& error) {
    unjudged.note = first_line(error.what());
  }
  return {unjudged};
}

Checks check_against_run(const EngineRun& engine, const EngineRun& other, const std::string& how, double alpha) {
  const std::vector<EngineColumn> ours = engine.columns(), theirs = other.columns();
  alpha /= static_cast<double>(ours.size());
  CheckList checks("steps");
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const std::string subject = base_name(ours[i].layout) + ": mean " + how;
    Summary a = summary_of(ours[i].estimate), b = summary_of(theirs[i].estimate);
    if (a.count == 0 || b.count == 0) {
      checks.add_unjudged(subject, Verdict::Weak, "too few paths");
      continue;
    }
    const double degrees = std::max(mean_degrees(a), mean_degrees(b)), scale = scale_of(theirs[i]);
    const bool are_constant = a.min == a.max && b.min == b.max && !ours[i].has_weights;
    share_range(a, b);
    const Margins margins =
        are_constant ? widened({}, theirs[i].step_margin(alpha))
                     : difference_margins(ours[i].margins(a, degrees, alpha), theirs[i].margins(b, degrees, alpha));
    checks.add(subject, part_name(ours[i].layout, ours[i].index),
               {a.mean, b.mean, margins, 1e-7 * std::abs(b.mean), scale});
  }
  return checks.finish();
}

}  // namespace mcsim::validation
