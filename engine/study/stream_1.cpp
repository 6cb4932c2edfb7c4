#include "engine/study/stream_1.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "engine/store/stored_file.hpp"
#include "engine/study/sweep/sweep_points.hpp"
#include "models/distributions/distributions.hpp"
#include "models/estimators/experiment.hpp"
#include "models/ir/quantile_table.hpp"
#include "models/lower/language/branch_marks.hpp"
#include "models/lower/lower.hpp"
#include "models/lower/time/watching.hpp"

namespace mcsim {
namespace {

/// It errs towards yes. Whole steps of discrete time were always exact.
bool treats_time_otherwise(const Model& model) {
  Names names(model);
  const auto reads_t = [&](const Expr& expr) { return reads_time(names, expr); };
  const bool waits =
      std::ranges::any_of(model.events, [&](const Event& event) { return event.when && reads_t(*event.when); });
  const bool is_continuous = model.time && (model.time->end || model.time->dt);
  if (model.reactions.empty() && !is_continuous) return waits || (model.time && model.time->points);

  bool rounds = false;
  const auto look = [&](const Statements& body) {
    for_each_stmt(body, [&](const Stmt& s) { rounds = rounds || std::ranges::any_of(s.exprs, reads_t); });
  };
  if (model.step) look(*model.step);
  for (const Event& event : model.events) {
    if (model.reactions.empty()) look(event.body);
  }
  const auto watches_time = [&](const Output& output) {
    return (output.value.kind != Expr::Kind::Name && reads_t(output.value)) || (output.given && reads_t(*output.given));
  };
  return waits || rounds || std::ranges::any_of(model.outputs, watches_time) || lower(model).has_times_between_dates;
}

/// Stream 1 took `measure: pearson` for the copula's parameter, and a Spearman's rho for that of untied values.
bool measures_otherwise(const Model& model, const Correlation& entry) {
  return entry.measure == Measure::Pearson ||
         (entry.measure == Measure::Spearman && std::ranges::any_of(model.inputs, [&](const Definition& input) {
            return is_discrete_distribution(input.value.name) && std::ranges::count(entry.of, input.name, &Named::name);
          }));
}

/// Stream 1 added up such a network in a binary tree.
bool was_large_network(const Model& model) {
  const bool is_light =
      std::ranges::all_of(model.reactions, [](const Reaction& r) { return r.mass_action.has_value(); });
  return model.reactions.size() > (is_light ? 200 : 64);
}

/// Stream 1 also had no tables for quantiles, and no sums for a network of middling size. It errs towards yes.
bool rounds_otherwise(const Model& model) try {
  // A sweep's model need not be valid at values that no point has.
  const LoweredModel lowered = lower(model.sweep ? SweepPoints(model, {}).model_at(0) : model,
                                     {.by_quantile = model.run.sampling != Sampling::Random});
  bool found = was_large_network(model) || std::ranges::any_of(lowered.program.origins, [](const ir::Origin& x) {
                 return is_reaction_choice(x, ChoicePart::Share);
               });
  ir::for_each_path_statement(lowered.program, [&](const ir::Statement& s) { found = found || ir::is_tabled(s.op); });
  return found;
} catch (const InputError&) {
  return true;
}

/// Stream 1 left the bias in a difference, took every tangent forwards, and differentiated nothing but means.
bool differentiates_otherwise(const Model& model) try {
  constexpr std::size_t kSurelyForwards = 5;
  if (model.sensitivities.empty()) return false;
  const Model first = model.sweep ? SweepPoints(model, {}).model_at(0) : model;
  const Experiment experiment = design_experiment(first, lower(first), {.paths = 1024});
  return experiment.runs_per_path > 1 || model.sensitivities.size() > kSurelyForwards || !model.derived.empty() ||
         std::ranges::any_of(experiment.model.outputs, &Requests::has_tails, &OutputLayout::requests);
} catch (const InputError&) {
  return true;
}

}  // namespace

bool read_as_stream_1(Model& model) {
  model.is_of_stream_1 = true;
  bool is_measured_otherwise = false;
  for (Correlation& entry : model.correlations) {
    is_measured_otherwise = is_measured_otherwise || measures_otherwise(model, entry);
    if (entry.measure == Measure::Pearson) entry.measure = Measure::Unsaid;
  }
  if (!has_scheme(model)) {
    return model.is_of_stream_1 = is_measured_otherwise || !model.tallies.empty() || treats_time_otherwise(model) ||
                                  rounds_otherwise(model) || differentiates_otherwise(model);
  }
  model.run.refine = false;
  if (model.time) model.time->watch = Watch::Unsaid;
  return true;
}

bool allow_for_checkpoint_of_stream_1(Model& model, RunOptions& options) {
  std::error_code error;
  if (!options.checkpoint || !std::filesystem::is_regular_file(*options.checkpoint, error)) return false;
  const StoredFile file = read_stored(*options.checkpoint);
  if (file.stream != 1 || !read_as_stream_1(model)) return false;
  const bool asks_for_more = options.paths > file.paths;
  // These would give nothing for other paths than the stored ones.
  if (model.sweep || model.run.sampling == Sampling::LatinHypercube) options.paths = file.paths;
  options.on_notice(fmt::format(
      "'{}' was written by mcsim 0.1, which {}. It gives the result that it holds, and cannot be extended; give "
      "--checkpoint another file to run the model anew",
      file.path,
      model.tallies.empty() ? "treated this model's steps, times, correlations, sensitivities, quantile functions or "
                              "many reactions otherwise"
                            : "lost the weights of a tally that are under about 1e-17 of its largest"));
  return asks_for_more && options.paths == file.paths;
}

}  // namespace mcsim
