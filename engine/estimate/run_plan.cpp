#include "engine/estimate/run_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/estimate/first_values.hpp"
#include "engine/estimate/tally_scales.hpp"
#include "models/estimators/gaps.hpp"
#include "models/ir/cost.hpp"
#include "models/ir/optimise.hpp"
#include "models/ir/what_if.hpp"

namespace mcsim {
namespace {

static_assert(kPairBatches == kSketchBatches);

constexpr int kSliceGroups = 32;
constexpr std::uint64_t kFirstSlice = 8;

/// The pilot doubles until this holds. None of the limits is a time. A dear step counts as several.
bool is_pilot_enough(const Totals& pilot, const std::vector<int>& columns, const ir::Program& program) {
  constexpr int kWorkOfStep = 500;
  const std::uint64_t steps = pilot.steps * std::max(ir::work_of(program.step) / kWorkOfStep, 1);
  constexpr std::uint64_t kValuesWanted = 1 << 14, kMostPaths = 1 << 18, kMostValues = 1 << 22;
  constexpr std::uint64_t kFewPaths = 1 << 10, kManySteps = 4'000'000, kMostSteps = 200'000'000;
  return std::ranges::all_of(columns, [&](int column) { return pilot.columns[column].count >= kValuesWanted; }) ||
         pilot.paths >= kMostPaths || pilot.paths * columns.size() >= kMostValues ||
         (pilot.paths < kFewPaths ? pilot.steps >= kMostSteps : steps >= kManySteps);
}

/// The values of these columns on the first paths.
std::vector<std::vector<double>> pilot_values(const ir::Program& program, const std::vector<int>& columns,
                                              std::uint64_t seed, bool skip_failures, const std::atomic<bool>& stop) {
  const Optimised code(program);
  const Job job{code.program, code.setup, seed, pilot_tally_scales(program, seed, &stop), skip_failures};
  const auto doubled = [&](const Totals& pilot) -> std::uint64_t {
    return pilot.paths == 0 ? 64 : is_pilot_enough(pilot, columns, program) ? 0 : pilot.paths;
  };
  return first_values(job, columns, doubled, stop);
}

SketchGoal goal_of(const Requests& requests, int sketches) {
  SketchGoal goal{.sketches = sketches};
  for (const auto* list : {&requests.quantiles, &requests.tail_means, &requests.lower_tail_means}) {
    goal.probabilities.insert(goal.probabilities.end(), list->begin(), list->end());
  }
  for (const std::vector<double>& list : requests.derived_levels) {
    goal.probabilities.insert(goal.probabilities.end(), list.begin(), list.end());
  }
  if (const auto& histogram = requests.histogram) {
    goal.histogram = {.bins = histogram->bins};
    if (histogram->range) goal.histogram = {histogram->range->first, histogram->range->second, histogram->bins};
  }
  return goal;
}

}  // namespace

Optimised::Optimised(const ir::Program& lowered) : program(ir::optimise(lowered)), setup(program) { setup.run_setup(); }

std::vector<ColumnPilot> pilot_columns(const Model& model, const LoweredModel& plain, std::uint64_t seed,
                                       const std::atomic<bool>& stop) {
  const ir::Program& program = plain.program;
  const bool start_draws = has_draw(program.init);
  const bool draws = start_draws || has_draw(program.step) || has_draw(program.finish);
  const bool is_time_zero_certain = !start_draws && !(model.time && model.time->start);
  std::vector<ColumnPilot> column_pilots;
  std::vector<int> sketched;
  std::vector<const Requests*> requests;
  for (const OutputLayout& output : plain.outputs) {
    column_pilots.resize(std::max<std::size_t>(column_pilots.size(), output.first_column + output.columns()));
    for (int i = 0; i < output.columns(); ++i) {
      column_pilots[output.first_column + i].is_certain =
          !draws || (is_time_zero_certain && !output.times.empty() && output.times[i] == 0);
      if (!output.requests.has_tails()) continue;
      sketched.push_back(output.first_column + i);
      requests.push_back(&output.requests);
    }
  }
  if (sketched.empty()) return column_pilots;
  const auto values = pilot_values(program, sketched, seed, model.run.skip_failures, stop);
  for (std::size_t i = 0; i < sketched.size(); ++i) {
    column_pilots[sketched[i]].sketch =
        plan_sketch(values[i], goal_of(*requests[i], static_cast<int>(sketched.size())));
  }
  return column_pilots;
}

RunPlan::RunPlan(Experiment designed, std::vector<ColumnPilot> pilots, bool with_samples)
    : experiment(std::move(designed)),
      column_pilots(std::move(pilots)),
      numbering{static_cast<std::uint64_t>(experiment.paths_per_unit),
                static_cast<std::uint64_t>(experiment.replicates)} {
  add_pilots_of_copies();
  if (experiment.is_pair) {
    const std::size_t half = experiment.columns.size() / 2;
    column_pilots.resize(2 * half);
    std::copy_n(column_pilots.begin(), half, column_pilots.begin() + static_cast<std::ptrdiff_t>(half));
    for (const DerivedPlan& gap :
         gaps_of_means(experiment, [](const OutputLayout&, int) { return std::vector<double>(); }))
      add_pairs(gap);
  }
  for (const OutputLayout& output : experiment.model.outputs) {
    for (int i = 0; i < output.columns(); ++i) {
      const int index = output.first_column + i;
      const ColumnPlan& column = experiment.columns[index];
      add_pairs(mean_of(column));
      for (const Quantity& control : column.controls) {
        for (const Quantity& other : column.controls) add_pairs(control, other);
        add_pairs(column.value, control);
      }
      for (const ColumnPlan::Derivative& derivative : column.sensitivities) {
        add_pairs(derivative.quantity, derivative.quantity);
        if (derivative.of_means) add_pairs(*derivative.of_means);
      }
      if (column.refinement_gap) add_pairs(*column.refinement_gap, *column.refinement_gap);
      add_sketches(index);
      if (!with_samples) continue;
      add_sample(output.times.empty() ? output.name : fmt::format("{} at {}", output.name, output.times[i]),
                 column.shown());
    }
  }
  for (int index = 0; index < std::ssize(experiment.columns); ++index) {
    if (experiment.columns[index].copy_of >= 0) add_sketches(index);
  }
  for (const DerivedPlan& derived : experiment.derived) add_pairs(derived);
  if (!with_samples) return;
  for (const auto& [name, quantity] : experiment.inputs) add_sample(name, quantity);
  if (!experiment.weight.empty()) add_sample("weight", experiment.weight);
}

void RunPlan::add_pilots_of_copies() {
  constexpr int kBinsOfCopies = 1 << 18, kMostBinsOfCopy = 4000;
  const std::span own = std::span(experiment.columns).first(experiment.columns.size() / (experiment.is_pair ? 2 : 1));
  const auto copies = static_cast<int>(own.size() - std::ranges::count(own, -1, &ColumnPlan::copy_of));
  if (copies > 0) column_pilots.resize(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i].copy_of < 0) continue;
    ColumnPilot& pilot = column_pilots[i] = column_pilots[own[i].copy_of];
    pilot.sketch = coarsened_to(std::min(kBinsOfCopies / copies, kMostBinsOfCopy), pilot.sketch.value());
  }
}

void RunPlan::add_sketches(int column) {
  const std::optional<SketchPlan>& sketch = column_pilots[column].sketch;
  if (!sketch || experiment.columns[column].bins) return;
  sketch_index[column] = static_cast<int>(folds.sketches.size());
  const int batches = experiment.batch_column;
  // A moved copy's sketch is coarse already.
  const bool has_room = batches < 0 || experiment.columns[column].copy_of >= 0;
  for (const int partner : experiment.columns[column].value)
    folds.sketches.push_back({partner, has_room ? *sketch : coarsened_for_batches(*sketch), batches});
}

void RunPlan::add_pairs(const Quantity& first, const Quantity& second) {
  if (numbering.replicates > 0) return;  // their own spread gives every covariance
  for (const int a : first) {
    for (const int b : second) {
      if (a == b) continue;
      const auto [entry, is_new] = pair_index.try_emplace(std::minmax(a, b), static_cast<int>(folds.pairs.size()));
      if (is_new) folds.pairs.push_back({entry->first.first, entry->first.second});
    }
  }
}

void RunPlan::add_pairs(const DerivedPlan& derived) {
  for (const Quantity& first : derived.quantities) {
    for (const Quantity& second : derived.quantities) add_pairs(first, second);
  }
}

void RunPlan::add_sample(std::string name, const Quantity& quantity) {
  sample_names.push_back(std::move(name));
  folds.sampled.insert(folds.sampled.end(), quantity.begin(), quantity.end());
}

int RunPlan::groups() const {
  if (numbering.replicates > 0) return experiment.replicates;
  return (numbering.paths_per_unit > 1 || experiment.derives_from_levels()) && !folds.sketches.empty() &&
                 experiment.batch_column < 0
             ? kSliceGroups
             : 1;
}

RunPlan::Slice RunPlan::group_at(std::uint64_t row) const {
  if (groups() == 1) return {0, rng::kMaxPaths};
  std::uint64_t start = 0;
  std::uint64_t size = kFirstSlice;
  for (; row >= start + kSliceGroups * size; size *= 4) start += kSliceGroups * size;
  const std::uint64_t group = (row - start) / size;
  return {static_cast<int>(group), start + (group + 1) * size};
}

}  // namespace mcsim
