#include "models/lower/lower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <type_traits>

#include "base/enum_names.hpp"
#include "models/ir/tabulate.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/learning/learnt.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/ode/choice.hpp"
#include "models/lower/outputs/outputs.hpp"
#include "models/lower/path.hpp"
#include "models/lower/sde/schemes.hpp"
#include "models/read/keys.hpp"

namespace mcsim {
namespace {

/// Evaluates a key of `run` within the bounds of its row. There is no value if it has no bounds or is not given.
template <class Row>
std::optional<double> bounded_number(const Row& row, Lowering& lowering) {
  if constexpr (std::is_same_v<decltype(row.member), std::optional<Expr> RunSection::*>) {
    const std::optional<Expr>& expr = lowering.model.run.*row.member;
    if (const std::optional<WholeBounds>& bounds = row.options.bounds; expr && bounds) {
      return constant_whole(*expr, lowering, row.name, bounds->least, bounds->has_most() ? bounds->most : 1e300);
    }
  }
  return std::nullopt;
}

RunNumbers lower_run_numbers(Lowering& lowering) {
  const RunSection& run = lowering.model.run;
  RunNumbers numbers;
  if (const auto& learnt = lowering.model.learnt; learnt && learnt->default_paths > 0)
    numbers.paths = learnt->default_paths;
  // max_steps goes first, since it also limits the loops that the other numbers may need. Splitting uses up none of it.
  const double splits = lowering.options.refinement;
  for_each_row<RunSection>([&](const auto& row) {
    if (row.name != "max_steps") return;
    numbers.max_steps = lowering.work.set_limit(bounded_number(row, lowering).value_or(numbers.max_steps) * splits);
  });
  for_each_row<RunSection>([&](const auto& row) {
    const std::optional<double> number = row.name == "max_steps" ? std::nullopt : bounded_number(row, lowering);
    if (!number) return;
    if (row.name == "paths") numbers.paths = static_cast<std::uint64_t>(*number);
    if (row.name == "threads") numbers.threads = static_cast<int>(*number);
    if (row.name == "replicates") numbers.replicates = static_cast<int>(*number);
    if (row.name == "training_paths") numbers.training_paths = static_cast<std::uint64_t>(*number);
    if (row.name == "dual_paths") numbers.dual_paths = static_cast<std::uint64_t>(*number);
  });
  if (run.seed) numbers.seed = *run.seed;
  if (run.seed_expression) {
    numbers.seed = static_cast<std::uint64_t>(constant_whole(*run.seed_expression, lowering, "seed", 0, 0x1p53));
  }
  if (run.confidence) numbers.confidence = constant_number(*run.confidence, lowering, "confidence");
  if (!(numbers.confidence > 0 && numbers.confidence < 1)) {
    throw InputError(run.confidence->at,
                     fmt::format("confidence lies between 0 and 1, and this is {}", numbers.confidence),
                     "write 0.95 for 95%");
  }
  return numbers;
}

ParameterValue parameter_value(Lowering& lowering, const Parameter& entry, const Tensor& value) {
  ir::Builder& builder = lowering.builder;
  const std::size_t observed = builder.observations().size();
  ParameterValue parameter{entry.name, value.shape().extents()};
  if (entry.value.data) parameter.hash = entry.value.data->hash;
  // Where a hash stands for the values, only a derivative can need them.
  if (parameter.hash.empty() || !lowering.model.sensitivities.empty()) parameter.values = value.values(builder);
  builder.observations().resize(observed);  // these values are only reported
  if (value.shape().size() > kShort) {
    parameter.array = static_cast<int>(value.shared_array(builder));
  } else {
    for_each_element(builder, value.shape(), [&](ir::Value row, ir::Value column) {
      parameter.temps.push_back(value.at(row, column).operand().temp);
    });
  }
  return parameter;
}

bool is_for_reactions(Method method) { return method >= Method::Ssa; }

/// Lists the methods for reactions, or those for an sde, as in "a, b or c".
std::string methods_for(bool reactions) {
  std::string list;
  for (const std::string& name : names_of<Method>()) {
    const Method method = *value_named<Method>(name);
    if (method == Method::Ode || is_for_reactions(method) == reactions) list += (list.empty() ? "" : ", ") + name;
  }
  return list.replace(list.rfind(", "), 2, " or ");
}

void check_method(const Model& model) {
  const Method method = model.run.method;
  if (model.run.tolerance && !uses_solver(model)) {
    throw InputError(model.run.tolerance->at, "'tolerance' is that of the ode solver, which this run does not use",
                     "add method: ode; or for the error of an estimate, give its output a precision");
  }
  if (method == Method::Default || (method == Method::Ode && !model.reactions.empty())) return;
  if (method > Method::Ssa && !model.sde.empty() && !model.reactions.empty()) {
    throw InputError(model.run.method_at, "reactions beside an sde fire one by one, so they take no leaps",
                     "leave the method out, or name the sde's scheme");
  }
  const bool for_reactions = is_for_reactions(method);
  if (for_reactions ? !model.reactions.empty() : !model.sde.empty()) return;
  throw InputError(model.run.method_at,
                   fmt::format("this method is for a model with {}", for_reactions ? "reactions" : "an sde section"),
                   fmt::format("an sde takes {}, and reactions take {}", methods_for(false), methods_for(true)));
}

std::vector<std::string> idle_sections(Lowering& lowering) {
  const Model& model = lowering.model;
  std::vector<std::string> warnings = lowering.tallies.warnings();
  if (!is_dynamic(model) && (model.time || !model.state.empty())) {
    warnings.emplace_back("the model has no sde or step, so no time passes and its state keeps its starting values");
  }
  const NoiseNames used = find_noises(lowering);
  for (const Noise& noise : model.noise) {
    if (std::ranges::count(used.brownian, noise.name) + std::ranges::count(used.jumps, noise.name) > 0) continue;
    warnings.push_back(fmt::format("no equation uses the noise '{}'", noise.name));
  }
  return warnings;
}

/// Gives nothing if it has had to change the plan.
std::optional<LoweredModel> try_lowering(const Model& model, const LowerOptions& options, PathPlan& plan) {
  Lowering lowering(model, options, plan);
  lowering.uses_solver = uses_solver(model);
  if (lowering.uses_solver) lowering.plan.cuts_steps = plan.cuts_steps = true;
  const ir::Builder::At at(lowering.builder, model.at);
  LoweredModel lowered;
  lowered.run = lower_run_numbers(lowering);
  for (std::size_t i = 0; i < model.parameters.size(); ++i) {
    const Tensor value = lowering.globals.parameter(static_cast<int>(i));
    lowered.parameters.push_back(parameter_value(lowering, model.parameters[i], value));
  }
  for (std::size_t i = 0; i < model.tables.size(); ++i) lowering.tables.prepare(static_cast<int>(i));
  lowering.tallies.prepare();
  lowered.outputs = lower_path(lowering);
  if (options.record_inputs) lowered.input_columns = record_inputs(lowering);
  lowering.names.check_definitions();
  if (std::exchange(plan, lowering.plan) != lowering.plan) return {};

  if (lowering.grid) {
    lowered.dt = lowering.grid->nominal_dt() / options.refinement;
    lowered.has_times_between_dates = !plan.extra_times.empty();
  }
  lowered.occasions = lowering.occasions;
  lowered.weight_column = lowering.weight_column;
  lowered.progress_follows_path = lowering.progress_follows_path;
  lowered.cuts_steps = plan.cuts_steps;
  lowered.uses_solver = lowering.uses_solver;
  lowered.has_equal_paths =
      lowered.uses_solver && lowering.builder.program().sites.empty() && model.run.sampling == Sampling::Random;
  if (lowered.has_equal_paths && !model.run.paths) lowered.run.paths = 2;
  lowered.has_tested_noise = lowering.must_test_noise && !model.has_passed_noise_test;
  lowered.step_order = lowering.step_order;
  lowered.tallies = lowering.tallies.layouts();
  lowered.warnings = idle_sections(lowering);
  lowered.warnings.insert(lowered.warnings.end(), lowering.warnings.begin(), lowering.warnings.end());
  lowered.warnings.insert(lowered.warnings.end(), model.notices.begin(), model.notices.end());
  lowered.input_correlations = [pairs = std::move(lowering.unmeasured_pairs)] { return pearson_correlations(pairs); };
  lowering.builder.finish_setup();
  lowered.observations = std::move(lowering.builder.observations());
  lowered.program = std::move(lowering.builder.program());
  ir::choose_tabled_functions(lowered.program);
  return lowered;
}

LoweredModel lower_on_full_grid(const Model& model, const LowerOptions& options, PathPlan plan) {
  while (true) {
    if (std::optional<LoweredModel> lowered = try_lowering(model, options, plan)) return std::move(*lowered);
  }
}

/// Whether the noise commutes may depend on the parameters and the state, so some paths are tried.
void require_commutative_noise(const Model& model) {
  constexpr int kMostPaths = 256;
  constexpr double kMostSteps = 20'000;
  ir::Program probe = lower_on_full_grid(model, {}, {.commutativity_probe = true}).program;
  ir::Evaluator evaluator(probe);
  evaluator.run_setup();
  probe.steps = {.number = std::min(evaluator.value(probe.steps), kMostSteps)};
  double steps = 0;
  for (int path = 0; path < kMostPaths && steps < kMostSteps; ++path) {
    const ir::PathResult result = evaluator.run_path(0, path);
    steps += static_cast<double>(result.steps);
    const std::optional<ir::Failure>& failure = result.failure;
    if (!failure || !failure->message.starts_with(kNotCommutative)) continue;
    throw InputError(model.run.method_at, "milstein needs commutative noise, and this model's is not",
                     "one increment's factor depends on a state that another increment moves; use weak2 or euler");
  }
}

}  // namespace

LoweredModel lower(const Model& model, const LowerOptions& options) {
  check_method(model);
  LoweredModel lowered = lower_on_full_grid(model, options, {});
  if (lowered.has_tested_noise) require_commutative_noise(model);
  return lowered;
}

}  // namespace mcsim
