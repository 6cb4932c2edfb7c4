#include "engine/estimate/summarise.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/estimate/derived_levels.hpp"
#include "engine/estimate/intervals/allowances.hpp"
#include "engine/estimate/means.hpp"
#include "engine/estimate/slopes.hpp"
#include "engine/estimate/tails.hpp"
#include "engine/estimate/warnings.hpp"
#include "engine/estimate/weighted_results.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

// If the bias is c dt^order, halving the step takes 1 - 2^-order of it away.
StepBias step_bias_of(const Estimate& gap, double order) {
  const double share = 1 - rng::pow(2.0, order > 0 ? -order : -1);
  return {gap, 0 - gap.mean / share, gap.standard_error / share};
}

class Summariser {
 public:
  Summariser(const Model& model, const RunPlan& plan, const RunTotals& totals, const Specimen& specimen)
      : model_(model), plan_(plan), totals_(totals), means_(plan, totals) {
    // The paths of such a file cannot be run again, and it keeps the intervals that it had.
    // Steered paths have been to the branches that plain ones would miss.
    if (!model.is_of_stream_1 && !model.rare) allowances_.emplace(plan, totals, means_, specimen);
  }

  Result result() {
    const LoweredModel& lowered = plan_.experiment.model;
    const Totals counts = totals_.counts();
    Result result{.name = model_.name,
                  .paths = counts.paths * plan_.numbering.paths_per_unit,
                  .failed_paths = counts.failed_paths * plan_.numbering.paths_per_unit,
                  .confidence = lowered.run.confidence,
                  .parameters = lowered.parameters,
                  .warnings = lowered.warnings,
                  .execution = {.steps = counts.steps},
                  .sampling = model_.run.sampling,
                  .replicates = plan_.experiment.replicates};
    result.is_refined = model_.run.refines() || model_.run.multilevel || !has_scheme(model_);
    for (const OutputLayout& layout : lowered.outputs) result.outputs.push_back(output(layout));
    for (const DerivedPlan& derived : plan_.experiment.derived) {
      if (!derived.slope) result.derived.push_back({derived.name, derived_value(derived)});
    }
    if (allowances_ && !model_.sensitivities.empty()) add_slopes(plan_, totals_, means_, *allowances_, result);
    for (std::size_t i = 0; i < lowered.tallies.size(); ++i) {
      TallyEstimate bins = estimate_tally_of(plan_, totals_, i);
      allow_for_empty_bins(bins);
      if (allowances_) allowances_->widen(bins);
      result.tallies.push_back({lowered.tallies[i], std::move(bins.mean), std::move(bins.standard_error)});
    }
    if (model_.rare) result.rare = {model_.rare->output.name};
    warn_of_missing_numbers(result);
    warn_of_weak_estimates(result, plan_, [&](const Quantity& quantity) {
      return allowances_ ? allowances_->complaint(quantity) : std::string();
    });
    warn_of_columns(result, [&](std::size_t output, std::size_t column) {
      const auto complaint = control_complaints_.find(lowered.outputs[output].first_column + static_cast<int>(column));
      return complaint == control_complaints_.end() ? "" : complaint->second;
    });
    if (is_weighted(model_)) show_own_spreads(plan_, means_, result);
    if (model_.rare) add_rare_result(model_, plan_, result);
    return result;
  }

 private:
  Estimate derived_value(const DerivedPlan& derived) {
    if (!derived.levels.empty())
      return estimate_with_levels(plan_, totals_, derived, means_, allowances_ ? &*allowances_ : nullptr);
    Estimate estimate = means_.of(derived, allowances_.has_value());
    if (allowances_) allowances_->widen(estimate, derived);
    return estimate;
  }

  OutputResult output(const OutputLayout& layout) {
    OutputResult output{layout.name, layout.times};
    const ColumnPlan& first = plan_.experiment.columns[layout.first_column];
    const bool has_details =
        has_gain(first) || layout.requests.has_tails() || !first.sensitivities.empty() || first.refinement_gap;
    for (int i = 0; i < layout.columns(); ++i) {
      const OutputMean mean = means_.of(layout, i);
      output.estimates.push_back(mean.estimate);
      if (has_details) output.details.push_back(details(layout, i, mean));
      if (allowances_) {
        const ColumnPlan& column = plan_.experiment.columns[layout.first_column + i];
        if (!column.weighted || !column.weighted->is_conditional)
          allowances_->widen(output.estimates.back(), column.value, !column.controls.empty());
        if (has_details) widen(output.details.back(), column);
      }
      if (mean.is_all_control) {
        control_complaints_[layout.first_column + i] =
            "it follows its control exactly on every path, so its error bar only allows for one path that does not";
      }
      if (!mean.stray_control) continue;
      const auto& [place, stray] = *mean.stray_control;
      control_complaints_[layout.first_column + i] = fmt::format(
          "its control{} averages {:.8g} +- {:.2g}, far from the stated mean of {:.8g}; a wrong mean biases the "
          "estimate",
          layout.controls.size() > 1 ? fmt::format(" {}", place + 1) : "", stray.mean, stray.standard_error,
          layout.controls[place][i].mean);
    }
    return output;
  }

  void widen(Details& details, const ColumnPlan& column) const {
    if (column.weighted) return;
    allowances_->widen_tail_means(details, column.value);
    if (details.histogram) allowances_->widen(*details.histogram, column.value);
    for (std::size_t i = 0; i < column.sensitivities.size(); ++i) {
      allowances_->widen(details.sensitivities[i].estimate, column.sensitivities[i]);
    }
  }

  /// A node of a table that no path met may be met as seldom as any other event, and then add as much as its kin do.
  void bound_silent_elements(const ColumnPlan& column, std::vector<SensitivityEstimate>& estimates) const {
    std::map<int, double> largest;
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      double& own = largest[column.sensitivities[i].family];
      own = std::max({own, -estimates[i].estimate.min, estimates[i].estimate.max});
    }
    const double unseen = -rng::log((1 - plan_.experiment.model.run.confidence) / 2);
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      Estimate& e = estimates[i].estimate;
      const int family = column.sensitivities[i].family;
      const double half = unseen * largest[family] / static_cast<double>(e.count);
      if (family >= 0 && half > 0 && is_all_zero(e) && rng::is_nan(e.ci[0])) e.ci = {-half, half};
    }
  }

  bool has_gain(const ColumnPlan& column) const {
    return !column.controls.empty() || plan_.numbering.paths_per_row() > 1;
  }

  Details details(const OutputLayout& layout, int index, const OutputMean& mean) {
    const ColumnPlan& column = plan_.experiment.columns[layout.first_column + index];
    const Estimate& e = mean.estimate;
    Details details;
    if (has_gain(column) && !column.weighted) {
      const double ratio = e.sd / e.standard_error;
      details.gain = ratio * ratio / static_cast<double>(e.count);
    }
    if (column.controls.size() == 1) details.control_coefficient = mean.control_coefficients[0];
    if (column.controls.size() > 1) details.control_coefficients = mean.control_coefficients;
    estimate_tails(plan_, totals_, layout, index, model_.is_of_stream_1, details);
    const bool is_certain = plan_.column_pilots[layout.first_column + index].is_certain;
    for (const ColumnPlan::Derivative& derivative : column.sensitivities) {
      details.sensitivities.push_back({derivative.key, derivative.method, means_.of(derivative, e, is_certain)});
    }
    bound_silent_elements(column, details.sensitivities);
    if (column.refinement_gap) {
      details.step_bias = step_bias_of(means_.of_change(*column.refinement_gap), plan_.experiment.model.step_order);
    }
    return details;
  }

  const Model& model_;
  const RunPlan& plan_;
  const RunTotals& totals_;
  Means means_;
  std::optional<Allowances> allowances_;
  std::map<int, std::string> control_complaints_;  // by column
};

}  // namespace

TallyEstimate estimate_tally_of(const RunPlan& plan, const RunTotals& totals, std::size_t index) {
  const int size = plan.experiment.model.program.tally_sizes[index];
  const double scale = totals.tally_scales[index];
  const Totals counts = totals.counts();
  const std::uint64_t counted = (counts.paths - counts.failed_paths) * plan.numbering.paths_per_unit;
  const TallySums no_weights;
  const auto sums_of = [&](const Totals& group) { return group.tallies.empty() ? &no_weights : &group.tallies[index]; };
  if (plan.numbering.replicates == 0) {
    return estimate_tally(std::array{sums_of(totals.groups[0])}, size, scale, tally_batch_sizes(counts.paths), counted);
  }
  std::vector<const TallySums*> batches;
  std::vector<std::uint64_t> sizes;
  for (const Totals& replicate : totals.groups) {
    batches.push_back(sums_of(replicate));
    sizes.push_back(replicate.paths);
  }
  return estimate_tally(batches, size, scale, sizes, counted);
}

Result summarise(const Model& model, const RunPlan& plan, const RunTotals& totals, const Specimen& specimen) {
  return Summariser(model, plan, totals, specimen).result();
}

}  // namespace mcsim
