#include "engine/study/sweep/point_compiler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "engine/estimate/precision.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/estimate/tally_scales.hpp"
#include "engine/run/run_context.hpp"
#include "models/ir/optimise.hpp"

namespace mcsim {

using Bits = std::vector<std::uint64_t>;

struct CompiledPoint {
  /// An element of a swept parameter: the result of its Parameter statement, in each of the two programs.
  struct Binding {
    int lowered = -1, optimised = -1;
  };

  Model model;
  RunPlan plan;
  std::uint64_t seed = 0;
  std::uint32_t rows = 0;
  std::vector<double> tally_scales;
  ir::Program optimised;

  // The rest is empty unless other points may use this one's program.
  std::vector<std::vector<int>> swept_shapes;
  std::vector<Binding> bindings;
  std::vector<Bits> observed;  ///< for each observation of the lowering
  /// The points that lower otherwise, by the first observation in which they differ and what it finds there.
  std::map<std::pair<std::size_t, Bits>, std::shared_ptr<CompiledPoint>> others;

  const LoweredModel& lowered() const { return plan.experiment.model; }
};

namespace {

/// Larger points fill a card by themselves.
constexpr std::uint64_t kMostSmallPaths = 1 << 22;
/// Of a program's temporaries and array elements, since thousands of points are held at a time.
constexpr std::size_t kMostSmallValues = 50'000;
constexpr std::size_t kMostProgramsKept = 256;

/// Estimators, sketches, tallies and Milstein's test of the noise all try paths, or read setup, behind the lowering.
bool only_lowering_sees_values(const CompiledPoint& point, const RunOptions& options) {
  const Model& model = point.model;
  return model.sensitivities.empty() && model.derived.empty() && model.run.sampling == Sampling::Random &&
         model.run.method != Method::Milstein && !options.step_bias && point.plan.folds.sketches.empty() &&
         point.tally_scales.empty();
}

Bits observe(ir::Evaluator& setup, const ir::Observation& observation) {
  setup.run_setup_until(observation.statements);
  if (observation.temp >= 0) return {std::bit_cast<std::uint64_t>(setup.value({observation.temp}))};
  Bits bits;
  for (const double x : setup.array(observation.array)) bits.push_back(std::bit_cast<std::uint64_t>(x));
  return bits;
}

/// Optimises the program, and finds the swept parameters in it. Each gets an origin of its own, which the optimiser
/// keeps where it does not keep the numbers of temporaries.
void optimise_with_bindings(CompiledPoint& point, const std::vector<std::string>& swept) {
  ir::Program marked = point.lowered().program;
  const int first_mark = static_cast<int>(marked.origins.size());
  std::vector<ParameterValue> parameters;
  parameters.reserve(swept.size());
  for (const std::string& name : swept)
    parameters.push_back(*std::ranges::find(point.lowered().parameters, name, &ParameterValue::name));
  if (std::ranges::all_of(parameters, [](const ParameterValue& p) { return p.array < 0; })) {
    for (const ParameterValue& parameter : parameters) {
      point.swept_shapes.push_back(parameter.shape);
      for (const int temp : parameter.temps) {
        int& origin = std::ranges::find(marked.setup, temp, &ir::Statement::result)->origin;
        marked.origins.push_back(marked.origins[origin]);
        origin = first_mark + static_cast<int>(point.bindings.size());
        point.bindings.push_back({temp});
      }
    }
  }
  point.optimised = ir::optimise(marked);
  for (const ir::Statement& s : point.optimised.setup) {
    const auto mark = static_cast<std::size_t>(s.origin - first_mark);
    if (s.op == ir::Op::Parameter && mark < point.bindings.size()) point.bindings[mark].optimised = s.result;
  }
  ir::Evaluator setup(point.lowered().program);
  for (const ir::Observation& observation : point.lowered().observations)
    point.observed.push_back(observe(setup, observation));
}

bool can_take(const CompiledPoint& point, const std::vector<ParameterValue>& swept) {
  const auto is_missing = [](const ParameterValue& value) {
    return std::ranges::any_of(value.values, [](double x) { return std::isnan(x); });
  };
  return std::ranges::equal(point.swept_shapes, swept, {}, {}, &ParameterValue::shape) &&
         std::ranges::none_of(swept, is_missing);
}

ir::Evaluator bound_setup(const CompiledPoint& point, const std::vector<ParameterValue>& swept, bool optimised) {
  ir::Evaluator setup(optimised ? point.optimised : point.lowered().program);
  auto binding = point.bindings.begin();
  for (const ParameterValue& parameter : swept) {
    for (const double x : parameter.values) {
      setup.bind(optimised ? binding->optimised : binding->lowered, x);
      ++binding;
    }
  }
  return setup;
}

/// Setup runs no further than that, since the statements after it may count on the old value.
std::optional<std::pair<std::size_t, Bits>> first_difference(const CompiledPoint& point, ir::Evaluator& setup) {
  for (std::size_t i = 0; i < point.observed.size(); ++i) {
    Bits bits = observe(setup, point.lowered().observations[i]);
    if (bits != point.observed[i]) return std::pair(i, std::move(bits));
  }
  return {};
}

std::vector<ParameterValue> parameters_in(const LoweredModel& lowered, ir::Evaluator& setup) {
  setup.run_setup();
  std::vector<ParameterValue> parameters = lowered.parameters;
  for (ParameterValue& parameter : parameters) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      parameter.values[i] = parameter.array < 0 ? setup.value({parameter.temps[i]}) : setup.array(parameter.array)[i];
    }
  }
  return parameters;
}

}  // namespace

ReadyPoint::ReadyPoint(std::shared_ptr<const CompiledPoint> code, ir::Evaluator setup,
                       std::vector<ParameterValue> parameters)
    : code_(std::move(code)), setup_(std::move(setup)), parameters_(std::move(parameters)) {
  setup_.run_setup();
}

Job ReadyPoint::job() const {
  return {code_->optimised, setup_, code_->seed, code_->tally_scales, false, code_->plan.folds};
}

std::uint32_t ReadyPoint::paths() const { return code_->rows; }

RunState ReadyPoint::state(Totals totals) const {
  const RunPlan& plan = code_->plan;
  return {0,
          totals.paths * plan.numbering.paths_per_unit,
          0,
          layout_of(plan),
          plan.column_pilots,
          {{std::move(totals)}, code_->tally_scales}};
}

Result ReadyPoint::result(Totals totals) const {
  RunTotals all{.tally_scales = code_->tally_scales};
  all.groups.push_back(std::move(totals));
  Result result = summarise(code_->model, code_->plan, all);
  result.seed = code_->seed;
  result.parameters = parameters_;
  return result;
}

bool has_small_points(const RunContext& context) {
  if (context.model.run.multilevel) return false;
  const LoweredModel& plain = context.plain;
  std::size_t values = plain.program.temps.size();
  for (const ir::Array& array : plain.program.arrays) values += array.size;
  const bool has_pairs = context.numbering.paths_per_unit > 1;
  const auto needs_rounds = [&](const OutputLayout& output) {
    return asks_for_precision(output.requests) || (has_pairs && needs_sketch(output.requests));
  };
  return context.numbering.replicates == 0 && context.paths == context.paths_asked &&
         context.paths <= kMostSmallPaths && values <= kMostSmallValues &&
         std::ranges::none_of(plain.outputs, needs_rounds);
}

std::shared_ptr<CompiledPoint> PointCompiler::compile(std::uint64_t index, const std::atomic<bool>& stop) {
  ++lowerings_;
  Model model = points_.model_at(index);
  const RunContext context(model, options_);
  if (!has_small_points(context)) return nullptr;
  std::vector<ColumnPilot> column_pilots = pilot_columns(model, context.plain, context.seed, stop);
  const ExperimentOptions design{.seed = context.seed, .paths = context.paths, .step_bias = options_.step_bias};
  RunPlan plan(design_experiment(model, context.plain, design), std::move(column_pilots), false);
  auto point = std::make_shared<CompiledPoint>(
      CompiledPoint{std::move(model), std::move(plan), context.seed,
                    static_cast<std::uint32_t>(context.paths / context.numbering.paths_per_row())});
  point->tally_scales = pilot_tally_scales(point->lowered().program, point->seed, &stop);
  if (only_lowering_sees_values(*point, options_)) {
    optimise_with_bindings(*point, points_.names());
  } else {
    point->optimised = ir::optimise(point->lowered().program);
  }
  return point;
}

std::optional<ReadyPoint> PointCompiler::prepare(std::uint64_t index, const std::atomic<bool>& stop) {
  const std::vector<ParameterValue> swept = points_.values_at(index);
  try {
    std::unique_lock lock(mutex_);
    std::shared_ptr<CompiledPoint>* place = &root_;
    while (place != nullptr && *place && can_take(**place, swept)) {
      const std::shared_ptr<CompiledPoint> known = *place;
      lock.unlock();
      ir::Evaluator setup = bound_setup(*known, swept, false);
      const auto difference = first_difference(*known, setup);
      if (!difference)
        return ReadyPoint(known, bound_setup(*known, swept, true), parameters_in(known->lowered(), setup));
      lock.lock();
      place = kept_ < kMostProgramsKept || known->others.contains(*difference) ? &known->others[*difference] : nullptr;
    }
    lock.unlock();

    const std::shared_ptr<CompiledPoint> point = compile(index, stop);
    if (!point) return {};
    lock.lock();
    if (place != nullptr && !*place && can_take(*point, swept)) {
      *place = point;
      ++kept_;
    }
    lock.unlock();
    return ReadyPoint(point, ir::Evaluator(point->optimised), point->lowered().parameters);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace mcsim
