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
#include "models/ir/tabulate.hpp"

namespace mcsim {

using Bits = std::vector<std::uint64_t>;

struct CompiledPoint {
  Model model;
  ExperimentOptions design;
  RunPlan plan;
  std::vector<double> tally_scales;
  ir::Program optimised;

  // These are empty unless other points may use this one's program.
  std::vector<std::vector<int>> swept_shapes;
  /// Each gives an element of a swept parameter, and a temporary of the program that holds it.
  std::vector<std::pair<std::size_t, int>> lowered_bindings, optimised_bindings;
  std::vector<Bits> observed;  ///< It has the bits of each observation of the lowering.
  /// These points lower otherwise. The key is the first observation in which they differ, and what it finds there.
  std::map<std::pair<std::size_t, Bits>, std::shared_ptr<CompiledPoint>> others;

  /// This point's other experiments, by their level and whether they are pairs.
  std::map<std::pair<int, bool>, std::shared_ptr<CompiledPoint>> levels;
  std::unique_ptr<std::mutex> levels_mutex = std::make_unique<std::mutex>();

  const LoweredModel& lowered() const { return plan.experiment.model; }
};

namespace {

/// Larger points fill a card by themselves.
constexpr std::uint64_t kMostSmallPaths = 1 << 22;
/// Of a program's temporaries and array elements, since thousands of points are held at a time.
constexpr std::size_t kMostSmallValues = 50'000;
constexpr std::size_t kMostProgramsKept = 256;

constexpr const char* kSweptLabel = "swept element";

/// Estimators, sketches, tallies and Milstein's test of the noise all try paths, or read setup, behind the lowering.
bool only_lowering_sees_values(const RunContext& context) {
  const Model& model = context.model;
  return model.sensitivities.empty() && model.derived.empty() && model.run.sampling == Sampling::Random &&
         !context.plain.has_tested_noise && !context.options.step_bias && model.tallies.empty() &&
         std::ranges::none_of(context.plain.outputs, &Requests::has_tails, &OutputLayout::requests);
}

Bits observe(ir::Evaluator& setup, const ir::Observation& observation) {
  setup.run_setup_until(observation.statements);
  if (observation.temp >= 0) return {std::bit_cast<std::uint64_t>(setup.value({observation.temp}))};
  Bits bits;
  for (const double x : setup.array(observation.array)) bits.push_back(std::bit_cast<std::uint64_t>(x));
  return bits;
}

const ParameterValue& parameter_named(const LoweredModel& lowered, const std::string& name) {
  return *std::ranges::find(lowered.parameters, name, &ParameterValue::name);
}

/// Gives each element of the swept parameters an origin of its own, which copying and optimising keep, though they do
/// not keep the numbers of temporaries.
void label_swept(LoweredModel& lowered, const std::vector<std::string>& swept) {
  ir::Program& program = lowered.program;
  int element = 0;
  for (const std::string& name : swept) {
    for (const int temp : parameter_named(lowered, name).temps) {
      int& origin = std::ranges::find(program.setup, temp, &ir::Statement::result)->origin;
      program.origins.push_back({program.origins[origin].at, "", {kSweptLabel, std::to_string(element++)}});
      origin = static_cast<int>(program.origins.size()) - 1;
    }
  }
}

std::vector<std::pair<std::size_t, int>> find_swept(const ir::Program& program) {
  std::vector<std::pair<std::size_t, int>> bindings;
  for (const ir::Statement& s : program.setup) {
    const std::vector<std::string>& labels = program.origins[s.origin].labels;
    const bool is_swept = s.op == ir::Op::Parameter && !labels.empty() && labels[0] == kSweptLabel;
    if (is_swept) bindings.emplace_back(std::stoul(labels[1]), s.result);
  }
  return bindings;
}

std::shared_ptr<CompiledPoint> compile_experiment(Model model, LoweredModel plain, const ExperimentOptions& design,
                                                  std::vector<ColumnPilot> pilots, const std::atomic<bool>* stop) {
  RunPlan plan(design_experiment(model, std::move(plain), design), std::move(pilots), false);
  auto point = std::make_shared<CompiledPoint>(CompiledPoint{std::move(model), design, std::move(plan)});
  point->tally_scales = pilot_tally_scales(point->lowered().program, design.seed, stop);
  point->optimised = ir::optimise(point->lowered().program);
  point->optimised_bindings = find_swept(point->optimised);
  return point;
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
  std::vector<double> elements;
  for (const ParameterValue& parameter : swept)
    elements.insert(elements.end(), parameter.values.begin(), parameter.values.end());
  for (const auto& [element, temp] : optimised ? point.optimised_bindings : point.lowered_bindings) {
    if (element < elements.size()) setup.bind(temp, elements[element]);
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

ReadyPoint::ReadyPoint(std::shared_ptr<CompiledPoint> code, std::vector<ParameterValue> swept,
                       std::vector<ParameterValue> parameters)
    : code_(std::move(code)),
      swept_(std::move(swept)),
      parameters_(std::move(parameters)),
      setup_(bound_setup(*code_, swept_, true)) {
  setup_.run_setup();
}

ReadyPoint ReadyPoint::on_level(int level, bool is_pair) const {
  std::unique_lock lock(*code_->levels_mutex);
  std::shared_ptr<CompiledPoint>& code = code_->levels[{level, is_pair}];
  if (!code) {
    ExperimentOptions design = code_->design;
    design.level = level;
    design.is_pair = is_pair;
    design.step_bias = design.step_bias && !is_pair;
    code = compile_experiment(code_->model, lower(code_->model), design, code_->plan.column_pilots, nullptr);
  }
  lock.unlock();
  return {code, swept_, is_pair ? std::vector<ParameterValue>() : parameters_};
}

Job ReadyPoint::job() const {
  return {code_->optimised, setup_, code_->design.seed, code_->tally_scales, false, code_->plan.folds};
}

const RunPlan& ReadyPoint::plan() const { return code_->plan; }

const Model& ReadyPoint::model() const { return code_->model; }

std::uint64_t ReadyPoint::paths() const { return code_->design.paths; }

RunTotals ReadyPoint::run_totals(Totals totals) const {
  RunTotals all{.tally_scales = code_->tally_scales};
  all.groups.push_back(std::move(totals));
  return all;
}

RunState ReadyPoint::state(RunTotals totals) const {
  const RunPlan& plan = code_->plan;
  const std::uint64_t paths = totals.counts().paths * plan.numbering.paths_per_unit;
  RunState state{0, paths, 0, layout_of(plan), plan.column_pilots, std::move(totals)};
  state.level = code_->design.level;
  return state;
}

Result ReadyPoint::result(const RunTotals& totals) const {
  Result result = summarise(code_->model, code_->plan, totals, [this] { return job(); });
  result.seed = code_->design.seed;
  result.parameters = parameters_;
  return result;
}

bool has_small_points(const RunContext& context) {
  const LoweredModel& plain = context.plain;
  std::size_t values = plain.program.temps.size() + ir::count_table_values(plain.program);
  for (const ir::Array& array : plain.program.arrays) values += array.size;
  const bool has_pairs = context.numbering.paths_per_unit > 1 || measures_step_error(context.model, plain);
  const auto needs_rounds = [&](const OutputLayout& output) {
    return asks_for_precision(output.requests) || !output.requests.derived_levels.empty() ||
           ((has_pairs || !context.model.sensitivities.empty()) && output.requests.has_tails());
  };
  return !needs_learning(context.model) && context.numbering.replicates == 0 && context.paths == context.paths_asked &&
         context.paths <= kMostSmallPaths && values <= kMostSmallValues &&
         std::ranges::none_of(plain.outputs, needs_rounds);
}

std::shared_ptr<CompiledPoint> PointCompiler::compile(std::uint64_t index, const std::atomic<bool>& stop) {
  ++lowerings_;
  const Model model = points_.model_at(index);
  const RunContext context(model, options_);
  if (!has_small_points(context)) return nullptr;
  const std::vector<std::string>& swept = points_.names();
  const auto is_short = [&](const std::string& name) { return parameter_named(context.plain, name).array < 0; };
  const bool is_shared = only_lowering_sees_values(context) && std::ranges::all_of(swept, is_short);
  ExperimentOptions design{.seed = context.seed, .paths = context.paths, .step_bias = options_.step_bias};
  if (is_shared) design.on_lowered = [swept](LoweredModel& lowered) { label_swept(lowered, swept); };
  std::shared_ptr<CompiledPoint> point =
      compile_experiment(model, context.plain, design, pilot_columns(model, context.plain, context.seed, stop), &stop);
  if (!is_shared) return point;

  for (const std::string& name : swept) point->swept_shapes.push_back(parameter_named(context.plain, name).shape);
  point->lowered_bindings = find_swept(point->lowered().program);
  ir::Evaluator setup(point->lowered().program);
  for (const ir::Observation& observation : point->lowered().observations)
    point->observed.push_back(observe(setup, observation));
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
      if (!difference) return ReadyPoint(known, swept, parameters_in(known->lowered(), setup));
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
    return ReadyPoint(point, {}, point->lowered().parameters);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace mcsim
