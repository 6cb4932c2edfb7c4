#include "models/estimators/refusals.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcsim::estimators {
namespace {

void check_multilevel(const Model& model, const ExperimentOptions& options) {
  const Position& at = model.run.multilevel_at;
  if (model.run.method == Method::Ode) throw InputError(at, "multilevel refines fixed steps, and ode adapts its own");
  if (model.sde.empty()) throw InputError(at, "multilevel refines the steps of an sde, and this model has none");
  if (options.step_bias) {
    throw InputError(at, "multilevel has no one step for --step-bias to halve", "its table of levels shows the bias");
  }
}

void check_step_bias(const Model& model) {
  const Method method = model.run.method;
  if (steps_by_firings(model) && (method == Method::Default || method == Method::Ssa)) {
    throw InputError(model.at, "ssa is exact, so there is no step bias to measure");
  }
  if (model.sde.empty() && !model.step && model.reactions.empty()) {
    throw InputError(model.at, "this model takes no steps, so there is no step bias to measure");
  }
  const bool has_own_steps = has_equations(model) || (!model.reactions.empty() && model.run.refines());
  if (!has_own_steps &&
      (!model.time || !(model.time->end || model.time->dt || (model.time->points && !model.time->steps)))) {
    throw InputError(model.time ? model.time->at : model.at,
                     "time is discrete here, so there is no step bias to measure",
                     "give time an end or a dt to make it continuous");
  }
}

/// Where a unit is several runs, the failure of one would drop the others, which did not fail.
void check_skipping(const Model& model, const ExperimentOptions& options) {
  const auto refuse_if = [](bool present, const Position& at, std::string_view what, std::string_view reason) {
    if (!present) return;
    throw InputError(at, fmt::format("on_failure: skip cannot be used with {}: {}", what, reason),
                     "keep the paths from failing, or leave out one of the two");
  };
  refuse_if(model.run.sampling == Sampling::Antithetic, model.run.sampling_at, "antithetic sampling",
            "a failed path would take its sound partner with it, and bias the mean further");
  refuse_if(options.step_bias, model.at, "--step-bias",
            "a path that fails on one grid would be left out of the other too");
  if (model.sensitivities.empty()) return;
  refuse_if(true, model.sensitivities.front().of.front().at, "sensitivities",
            "which paths fail depends on the parameters, and the derivatives would miss that");
}

void check_weights(const Model& model, const ExperimentOptions& options) {
  const Position& at = model.rare ? model.rare->output.at : model.weight->at;
  const auto refuse_if = [&](bool present, std::string_view what) {
    if (!present) return;
    throw InputError(at, fmt::format("'{}' cannot go with {}", model.rare ? "rare" : "weight", what),
                     "leave out one of the two");
  };
  const auto has_control = [](const Output& output) { return !output.controls.empty(); };
  refuse_if(!model.sensitivities.empty(), "sensitivities");
  refuse_if(has_regressions(model), "decisions or conditional means");
  refuse_if(std::ranges::any_of(model.outputs, has_control), "a control");
  refuse_if(options.step_bias, "--step-bias");
  if (!model.rare) return;
  refuse_if(model.weight.has_value(), "a 'weight' of your own");
  refuse_if(model.run.sampling != Sampling::Random, "any sampling but random");
  refuse_if(model.run.multilevel, "multilevel");
  refuse_if(model.run.skip_failures, "on_failure: skip");
}

}  // namespace

void refuse_unsound(const Model& model, const ExperimentOptions& options) {
  if (is_weighted(model)) check_weights(model, options);
  for (const Output& output : model.outputs) {
    if (output.contributions && !model.sensitivities.empty())
      throw InputError(output.contributions->at, "'contributions' cannot go with sensitivities", "use two runs");
  }
  if (model.run.multilevel) check_multilevel(model, options);
  if (options.step_bias) check_step_bias(model);
  if (model.run.skip_failures) check_skipping(model, options);
  for (const Output& output : model.outputs) {
    if (!output.precision || model.run.sampling != Sampling::LatinHypercube) continue;
    throw InputError(output.precision->at,
                     "a Latin hypercube is laid out for a fixed number of paths, so it cannot run to a precision",
                     "use sampling: sobol");
  }
}

}  // namespace mcsim::estimators
