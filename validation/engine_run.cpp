#include "validation/engine_run.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/study/learning/learning_run.hpp"
#include "models/ir/evaluator.hpp"
#include "validation/check.hpp"
#include "validation/differences.hpp"
#include "validation/reference.hpp"
#include "validation/reference/resolver.hpp"

namespace mcsim::validation {
namespace {

std::optional<Expr> list_of(const std::set<double>& numbers, const Position& at) {
  Expr list = {.kind = Expr::Kind::List, .at = at};
  for (const double number : numbers) list.args.push_back({.at = at, .number = number});
  return numbers.empty() ? std::nullopt : std::optional(list);
}

struct WantedLevels {
  explicit WantedLevels(const OutputLayout& layout)
      : quantiles(layout.requests.quantiles.begin(), layout.requests.quantiles.end()),
        tail_means(layout.requests.tail_means.begin(), layout.requests.tail_means.end()) {
    for (const Expected& expected : layout.expected) {
      for (const auto& known : expected.quantiles) quantiles.insert(known.first);
      for (const auto& known : expected.tail_means) tail_means.insert(known.first);
    }
    quantiles.insert(tail_means.begin(), tail_means.end());
    quantiles.insert(layout.requests.lower_tail_means.begin(), layout.requests.lower_tail_means.end());
  }
  std::set<double> quantiles, tail_means;
};

double quantiles_in(const LoweredModel& lowered) {
  double count = 0;
  for (const OutputLayout& layout : lowered.outputs) {
    count += static_cast<double>(WantedLevels(layout).quantiles.size()) * layout.columns();
  }
  return count;
}

void request_expected(Model& model, const LoweredModel& lowered, double quantile_alpha) {
  std::set<std::string> keys;
  if (!model.sensitivities.empty()) {
    const MovedModels listed(model, {});
    for (const Request& request : listed.requests()) keys.insert(request.key);
  }
  for (const OutputLayout& layout : lowered.outputs) {
    const auto output = std::ranges::find_if(model.outputs, [&](const Output& candidate) {
      return candidate.name == layout.name || candidate.name == base_name(layout);
    });
    if (output == model.outputs.end()) continue;
    const WantedLevels wanted(layout);
    output->quantiles = list_of(wanted.quantiles, output->at);
    output->tail_means = list_of(wanted.tail_means, output->at);
    if (layout.expected.empty()) continue;
    for (const auto& known : layout.expected[0].sensitivities) {
      if (keys.insert(known.first).second)
        model.sensitivities.push_back({parameters_in(known.first, layout.expected[0].at)});
    }
  }
  if (const double count = quantiles_in(lowered); count > 0) {
    model.run.confidence = Expr{.at = model.at, .number = 1 - std::max(quantile_alpha / count, 1e-15)};
  }
}

}  // namespace

double count_quantiles(const Model& model) { return quantiles_in(lower(model)); }

EngineRun::EngineRun(const Model& model, const RunOptions& options, double quantile_alpha) : lowered(lower(model)) {
  Model asked = model;
  request_expected(asked, lowered, quantile_alpha);
  sensitivities = asked.sensitivities;
  RunOptions chosen = options;
  if (backend_of(model, options) == kReferenceBackend) chosen.simulator = run_reference;
  result = chosen.simulator && !has_regressions(asked) ? run_reference(asked, options) : run(asked, chosen);
  // A result does not hold what its run has learnt, but learning again gives the same bits. What it has learnt about
  // weights holds for this form of the model alone.
  if (has_regressions(model) && result.status != Status::Interrupted) {
    Model taught = model;
    taught.learnt = learnt = with_learning(asked, chosen).learnt;
    if (needs_learning(model)) lowered = lower(taught);
  }
  has_weights = model.weight || result.rare;
  minimises = !model.decisions.empty() && model.decisions[0].minimize;
  for (const Derived& entry : model.derived) {
    if (!entry.expect || !entry.expect->mean) continue;
    const reference::Value means = reference::evaluate_constant(model, *entry.expect->mean);
    const reference::Value tolerances = reference::evaluate_constant(model, entry.expect->tolerance.value_or(Expr{}));
    for (std::size_t i = 0, element = 0; i < result.derived.size(); ++i) {
      const std::string& name = result.derived[i].name;
      if (name != entry.name && (!name.starts_with(entry.name + "[") || reference::find_entry(model.derived, name)))
        continue;
      expected_derived.push_back({entry.name, i, means[element], tolerances[element]});
      ++element;
    }
  }
  samples.resize(lowered.program.columns);
  bounds.resize(lowered.program.columns);
  const ReferenceModel text(model, lowered);
  if (const auto& solver = text.script->solver) solver_tolerance = solver->tolerance;
  for (const reference::Reading& reading : text.script->readings) {
    const reference::Bounds of_all = reference::bounds_of(*reading.value, *text.script);
    for (const int first : text.columns.first[reading.output]) bounds[first + reading.place] = of_all;
  }
}

void EngineRun::take_samples(std::uint64_t paths) {
  samples.assign(lowered.program.columns, {});
  ir::Evaluator evaluator(lowered.program);
  for (std::uint64_t path = 0; path < std::min(paths, result.paths); ++path) {
    const ir::PathResult replayed = evaluator.run_path(result.seed, path);
    for (std::size_t i = 0; i < samples.size() && !replayed.failure; ++i) {
      if (!std::isnan(replayed.columns[i])) samples[i].push_back(replayed.columns[i]);
    }
  }
  for (std::vector<double>& sample : samples) std::ranges::sort(sample);
}

double EngineRun::stretch_to(double alpha) const {
  return std::max(
      critical_value(reference::kInfinity, alpha) / critical_value(reference::kInfinity, 1 - result.confidence), 1.0);
}

Margins EngineRun::margins_of(double value, const std::array<double, 2>& ci, double alpha) const {
  const double stretch =
      std::max(critical_value(kBatchDegrees, alpha) / critical_value(kBatchDegrees, 1 - result.confidence), 1.0);
  const auto margin = [&](double end) {
    return std::isnan(end) ? reference::kInfinity : stretch * std::abs(end - value);
  };
  return {margin(ci[0]), margin(ci[1])};
}

std::vector<EngineColumn> EngineRun::columns() const {
  static const Details none;
  std::vector<EngineColumn> all;
  for (std::size_t i = 0; i < lowered.outputs.size(); ++i) {
    const OutputResult& output = result.outputs[i];
    for (int k = 0; k < lowered.outputs[i].columns(); ++k) {
      const Details& details = output.details.empty() ? none : output.details[k];
      const bool is_plain = result.sampling == Sampling::Random && lowered.outputs[i].controls.empty() &&
                            !(output.estimates[k].step_error > 0) && !(output.estimates[k].regression_error > 0);
      const int side_of_optimum = !details.dual ? 0 : minimises ? -1 : 1;
      all.push_back({lowered.outputs[i], k, output.estimates[k], details, is_plain && !has_weights, side_of_optimum,
                     has_weights});
    }
  }
  return all;
}

// Weights that do not add up to 1 can take a mean out of the values' range.
double EngineColumn::gross_bias() const {
  const double gross = validation::gross_bias(summary_of(estimate));
  return has_weights && !(gross > 0) ? std::abs(estimate.mean) / 10 : gross;
}

Margins EngineColumn::margins(const Summary& values, double degrees, double alpha) const {
  const Margins own = has_weights ? weighted_margins(estimate, alpha)
                      : is_plain  ? mean_margins(values, degrees, alpha)
                                  : reported_margins(estimate, values, degrees, alpha);
  if (!(estimate.standard_error > 0)) return own;
  // The run's interval may allow for what its sample lacks, and an end that is a NaN is open.
  const auto at_least = [](double margin, double printed) {
    return std::isnan(printed) ? reference::kInfinity : std::max(margin, printed);
  };
  // The end towards the optimum is that of the dual bound, which says nothing of the rule's own mean.
  return {side_of_optimum < 0 ? own.below : at_least(own.below, estimate.mean - estimate.ci[0]),
          side_of_optimum > 0 ? own.above : at_least(own.above, estimate.ci[1] - estimate.mean)};
}

double EngineColumn::step_margin(double alpha) const {
  const double degrees = estimate.degrees_of_freedom >= 1 ? estimate.degrees_of_freedom : reference::kInfinity;
  return estimate.step_error > 0 ? critical_value(degrees, alpha) * estimate.step_error : 0;
}

// The run gives no step error for the sd. It is taken to be the mean's, times the ratio of their sampling errors if
// that is above 1.
Margins EngineColumn::with_step_error(const Margins& of_sd, double alpha) const {
  if (!(estimate.step_error > 0)) return of_sd;
  const double ratio = estimate.sd > 0 ? estimate.step_error * std::sqrt(estimate.count) / estimate.sd : 0;
  const auto total = [&](double margin) { return std::hypot(margin, std::fmax(step_margin(alpha), ratio * margin)); };
  return {total(of_sd.below), total(of_sd.above)};
}

}  // namespace mcsim::validation
