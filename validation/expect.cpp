// A run against the values that its file expects.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/estimate/weighted_results.hpp"
#include "validation/levels.hpp"
#include "validation/validate.hpp"

namespace mcsim::validation {
namespace {

bool has_spread(const Summary& values) { return values.max - values.min > 1e-13 * std::abs(values.mean); }

/// An output that never varied may be an event that has not happened yet. This is how far its mean and sd may be from
/// what was seen.
struct Unseen {
  Margins mean, sd;
};

/// How far below and above the usual value a hit may lie: as the expected mean and sd imply, else as the expression
/// allows. If that sets no bound, a 0 may hide a payoff of any size, a 1 is a condition, and the rest are constants.
Margins reach_of_a_hit(double usual, const Expected& expected, const reference::Bounds& bounds) {
  const bool is_bounded = std::isfinite(bounds.high - bounds.low);
  if (!is_bounded && usual != 0 && usual != 1) return {};
  const double gap = expected.mean.value_or(usual) - usual;
  if (gap != 0 && expected.sd.value_or(0) > 0 && bounds.low < bounds.high) {
    const double hit = gap + *expected.sd * *expected.sd / gap;
    return {std::max(0.0, -hit), std::max(0.0, hit)};
  }
  if (!is_bounded && usual == 1) return {1, 0};
  return {std::max(0.0, usual - bounds.low), std::max(0.0, bounds.high - usual)};
}

Unseen unseen_event(double trials, const Margins& reach, double alpha) {
  const double share = share_margins(0, trials, alpha).above;
  return {{reach.below * share, reach.above * share}, {0, std::max(reach.below, reach.above) * std::sqrt(share)}};
}

class ExpectedColumn {
 public:
  ExpectedColumn(CheckList& checks, const EngineRun& engine, const EngineColumn& column, double alpha)
      : checks_(checks),
        engine_(engine),
        column_(column),
        expected_(column.layout.expected[column.index]),
        values_(summary_of(column.estimate)),
        alpha_(alpha) {
    const bool is_random = !engine.lowered.program.sites.empty();
    is_constant_ = !has_spread(values_) && (values_.count > 1 || !is_random);
    if (column.has_weights && column.estimate.standard_error > 0) is_constant_ = false;
    if (!is_constant_ || !is_random) return;
    const Margins reach = reach_of_a_hit(values_.mean, expected_, engine.bounds[column.place()]);
    unseen_ = unseen_event(values_.count * engine.worth_of_a_path(), reach, alpha);
  }

  void check() {
    if (expected_.mean) check_mean(*expected_.mean);
    if (expected_.sd) check_sd(*expected_.sd);
    for (const auto& [p, known] : expected_.quantiles) check_quantile(p, known);
    for (const auto& [p, known] : expected_.tail_means) check_tail_mean(p, known);
    for (const auto& [key, known] : expected_.sensitivities) check_sensitivity(key, known);
  }

 private:
  std::string subject(const std::string& statistic) const { return base_name(column_.layout) + ": " + statistic; }

  void leave(const std::string& statistic, Verdict verdict, const std::string& reason) {
    checks_.add_unjudged(subject(statistic), verdict, reason);
  }

  void add(const std::string& statistic, Comparison comparison) {
    if (values_.count == 0) return leave(statistic, Verdict::Weak, "no path was counted");
    comparison.tolerance += expected_.tolerance + (is_constant_ ? 1e-12 : 0x1p-52) * std::abs(values_.mean);
    comparison.tolerance += engine_.solver_tolerance * std::abs(values_.mean);
    if (is_constant_) comparison.tolerance += column_.step_margin(alpha_);
    const double gap = comparison.expected - comparison.observed;
    if (is_constant_ && std::abs(gap) <= comparison.tolerance) {
      comparison.scale = reference::kInfinity;
    } else if (is_constant_ && std::isinf(gap > 0 ? comparison.margins.above : comparison.margins.below)) {
      return leave(statistic, Verdict::Weak, "every path gave 0, and a rare payoff could be of any size");
    }
    checks_.add(subject(statistic), part_name(column_.layout, column_.index), comparison);
  }

  void check_mean(double known) {
    Margins margins = is_constant_ ? unseen_.mean : column_.margins(values_, mean_degrees(values_), alpha_);
    if (column_.side_of_optimum != 0) {
      double& margin = column_.side_of_optimum > 0 ? margins.above : margins.below;
      margin = margin_to_optimum(margin, column_.details.dual.value_or(Dual()));
      if (std::isinf(margin) && column_.side_of_optimum * (known - values_.mean) > 0)
        return leave("mean", Verdict::Weak, "a better rule might reach it, and there is no dual bound");
    }
    add("mean", {values_.mean, known, margins, 0, column_.gross_bias()});
  }

  /// The optimum may lie as far out as the dual bound, and its error. `own` is the margin of the rule's mean.
  double margin_to_optimum(double own, const Dual& dual) const {
    const double printed = std::abs(column_.estimate.ci[column_.side_of_optimum > 0 ? 1 : 0] - dual.mean);
    if (std::isnan(printed)) return reference::kInfinity;
    return std::abs(dual.mean - values_.mean) + std::max(own, engine_.stretch_to(alpha_) * printed);
  }

  void check_sd(double known) {
    if (column_.has_weights)
      return leave("sd", Verdict::Skipped, "under weights it has no error bar; expect it of a derived sd()");
    const double sd = values_.count > 1 ? values_.sd() : 0;
    Summary values = values_;
    values.count *= engine_.worth_of_a_path();
    const Margins margins =
        is_constant_ ? unseen_.sd
                     : sd_margins(values, engine_.samples[column_.place()], variance_degrees(values), alpha_);
    add("sd", {sd, known, is_constant_ ? margins : column_.with_step_error(margins, alpha_), 0, sd});
  }

  void check_quantile(double p, double known) {
    const std::string statistic = fmt::format("quantile {}", p);
    const LevelEstimate* quantile = find_level(column_.details.quantiles, p);
    if (!quantile) return leave(statistic, Verdict::Skipped, "the run gives none");
    const bool is_random = !engine_.lowered.program.sites.empty();
    add(statistic,
        {quantile->value, known, is_random || quantile->step_error > 0 ? quantile_margins(*quantile) : Margins{},
         1e-12 * std::abs(known), gross_level_bias(known, values_)});
  }

  void check_tail_mean(double p, double known) {
    const std::string statistic = fmt::format("tail mean {}", p);
    const LevelEstimate* tail = find_level(column_.details.tail_means, p);
    if (!tail) return leave(statistic, Verdict::Skipped, "the run gives none");
    if (is_constant_) return add(statistic, {tail->value, known, {unseen_.mean.below, unseen_.mean.above / (1 - p)}});
    if (column_.has_weights) {
      return add(statistic, {tail->value, known, engine_.margins_of(tail->value, tail->ci, alpha_),
                             1e-12 * std::abs(known), gross_level_bias(known, values_)});
    }
    const auto terms = tail_summary(*tail, true, column_.details, values_, engine_.result.confidence);
    if (!terms) return leave(statistic, Verdict::Weak, "too few paths in the tail");
    add(statistic, {tail->value, known, score_margins(*terms, mean_degrees(*terms), alpha_), 1e-12 * std::abs(known),
                    gross_level_bias(known, values_)});
  }

  void check_sensitivity(const std::string& key, double known) {
    const std::string statistic = "sensitivity to " + key;
    const auto& all = column_.details.sensitivities;
    const auto found = std::ranges::find(all, key, &SensitivityEstimate::key);
    if (found == all.end()) return leave(statistic, Verdict::Skipped, "the run gives none; list it in 'sensitivities'");
    const Summary slopes = summary_of(found->estimate);
    const bool is_pathwise = found->method == "pathwise";
    const double error = (is_pathwise ? 1e-9 : kDifferenceError) * std::abs(known);
    if (!(found->estimate.standard_error > 0) && slopes.mean == 0 && known != 0 && (is_constant_ || !is_pathwise) &&
        !engine_.lowered.program.sites.empty()) {
      return leave(statistic, Verdict::Weak, "no path moved with the parameter");
    }
    const bool is_exact = !has_spread(slopes) && !(found->estimate.standard_error > error);
    const Margins margins =
        is_exact ? Margins{} : reported_margins(found->estimate, slopes, mean_degrees(slopes), alpha_);
    add(statistic, {slopes.mean, known, margins, error, gross_slope_bias(slopes, known)});
  }

  CheckList& checks_;
  const EngineRun& engine_;
  const EngineColumn& column_;
  const Expected& expected_;
  Summary values_;
  double alpha_;
  bool is_constant_ = false;
  Unseen unseen_;
};

/// The run's own interval may be the wider, and an end that is a NaN is open.
void check_derived(const EngineRun& engine, const ExpectedDerived& known, double alpha, CheckList& checks) {
  const auto& [name, e, slopes] = engine.result.derived[known.place];
  const std::string subject = known.entry + ": derived";
  if (!std::isfinite(e.mean + e.standard_error))
    return checks.add_unjudged(subject, Verdict::Weak, "it has no value or no error bar");
  const double margin = critical_value(std::max(e.degrees_of_freedom, 1.0), alpha) * e.standard_error;
  const double stretch = engine.stretch_to(alpha);
  const auto at_least = [&](double printed) {
    return std::isnan(printed) ? reference::kInfinity : std::max(margin, stretch * printed);
  };
  const double spread = e.standard_error * std::sqrt(static_cast<double>(e.count));
  checks.add(subject, name == known.entry ? "" : name,
             {e.mean,
              known.mean,
              {at_least(e.mean - e.ci[0]), at_least(e.ci[1] - e.mean)},
              known.tolerance + (1e-12 + engine.solver_tolerance) * std::abs(known.mean),
              spread > 0 ? spread : reference::kInfinity});
}

}  // namespace

Checks check_expectations(const EngineRun& engine, double alpha) {
  std::size_t tests = engine.expected_derived.size();
  for (const OutputLayout& layout : engine.lowered.outputs) {
    for (const Expected& known : layout.expected) {
      tests += known.mean.has_value() + known.sd.has_value() + known.tail_means.size() + known.sensitivities.size();
    }
  }
  const double each = alpha / static_cast<double>(std::max<std::size_t>(tests, 1));
  CheckList checks("expect");
  if (engine.result.status == Status::NotConverged) {
    const std::string complaint = rare_complaint(engine.result);
    checks.add_unjudged(
        "precision", Verdict::Failed,
        complaint.empty() ? fmt::format("the target was not reached in {} paths", engine.result.paths) : complaint);
  } else if (engine.result.missed_precision) {
    checks.add_unjudged("precision", Verdict::Weak, "time_limit came before the target was reached");
  }
  for (const EngineColumn& column : engine.columns()) {
    if (!column.layout.expected.empty()) ExpectedColumn(checks, engine, column, each).check();
  }
  for (const ExpectedDerived& known : engine.expected_derived) check_derived(engine, known, each, checks);
  return checks.finish();
}

}  // namespace mcsim::validation
