#include "engine/study/sweep/point_run.hpp"

#include <algorithm>
#include <utility>

#include "engine/estimate/steps/correction.hpp"
#include "engine/run/shards.hpp"
#include "engine/study/methods.hpp"

namespace mcsim {

PointRun::PointRun(const RunContext& shared, const RunOptions& options, const SweepPoints& points, std::uint64_t index,
                   std::optional<ReadyPoint> ready)
    : shared_(shared), options_(options), points_(points), index_(index) {
  if (ready) {
    ready_ = std::make_shared<const ReadyPoint>(std::move(*ready));
  } else {
    make_single_run();
  }
}

void PointRun::make_single_run() {
  single_.reset();
  single_ = make_procedure("run", model_.emplace(points_.model_at(index_)), options_);
}

PointRun::SmallPass& PointRun::pairs_on(int level) {
  SmallPass& pairs = pairs_[level];
  if (!pairs.point) pairs.point = std::make_shared<const ReadyPoint>(ready_->on_level(level, true));
  return pairs;
}

std::vector<Pass> PointRun::run(SmallPass& pass, std::uint64_t paths) {
  running_ = &pass;
  const std::uint64_t units = paths / pass.point->plan().numbering.paths_per_unit;
  return {{std::make_shared<CompiledJob>(pass.point, pass.point->job()), {0, units}, Pass::Route::Small}};
}

std::vector<Pass> PointRun::next_small_pass() {
  const LoweredModel& plain = ready_->plan().experiment.model;
  if (!plan_ && !measures_step_error(ready_->model(), plain)) plan_.emplace();
  if (!plan_) {
    auto answer = plan_steps({ready_->model(), plain, ready_->paths()}, known_);
    if (const auto* request = std::get_if<PilotRequest>(&answer)) return run(pairs_on(request->level), request->paths);
    plan_ = std::get<StepPlan>(std::move(answer));
  }
  for (int level = plan_->base; const std::uint64_t wanted : plan_->pairs) {
    if (SmallPass& pairs = pairs_on(level++); pairs.paths != wanted) return run(pairs, wanted);
  }
  if (own_.paths > 0) return {};
  own_.point = plan_->base == 0 ? ready_ : std::make_shared<const ReadyPoint>(ready_->on_level(plan_->base, false));
  return run(own_, ready_->paths());
}

std::vector<Pass> PointRun::next() {
  try {
    if (!single_) return next_small_pass();
  } catch (const InputError&) {
    make_single_run();
  }
  return single_->next();
}

void PointRun::accept(std::vector<Outcome> outcomes) {
  if (single_) return single_->accept(std::move(outcomes));
  Totals& totals = outcomes[0].totals;
  if (outcomes[0].stop) return make_single_run();
  const ReadyPoint& point = *running_->point;
  running_->paths = totals.paths * point.plan().numbering.paths_per_unit;
  running_->totals = point.run_totals(std::move(totals));
  for (const auto& [level, pairs] : pairs_) {
    if (&pairs == running_ && pairs.paths > 0) known_[{level, pairs.paths}] = measure_gaps(point.plan(), pairs.totals);
  }
}

Findings PointRun::finish(Execution execution) {
  if (single_) return single_->finish(std::move(execution));
  const StepPlan& plan = plan_.value();
  Result result = own_.point->result(own_.totals);
  std::vector<MeasuredLevel> levels;
  for (int level = plan.base; const std::uint64_t paths : plan.pairs) {
    const SmallPass& pairs = pairs_.at(level);
    levels.push_back({pairs.point->plan(), pairs.totals, known_.at({level++, paths})});
  }
  correct_for_steps(result, ready_->model(), ready_->plan().experiment.model, plan.base, levels);
  if (!plan.is_settled) result.warnings.emplace_back(unsettled_warning(ready_->plan().experiment.model));
  return result;
}

std::uint64_t PointRun::revision() const {
  // Going on from a state needs a run of the point's own, which costs more than so many steps.
  constexpr std::uint64_t kFewestStepsSaved = 2000;
  if (single_) return single_->revision();
  return pairs_.empty() && own_.totals.counts().steps < kFewestStepsSaved ? 0 : own_.paths;
}

void PointRun::save(StoredFile& file, const Execution& execution) {
  if (single_) file.paths = single_->context().paths_asked;
  if (single_) return single_->save(file, execution);
  const StepPlan& plan = plan_.value();
  RunState state = own_.point->state(own_.totals);
  for (int level = plan.base; const std::uint64_t paths : plan.pairs) {
    const SmallPass& pairs = pairs_.at(level++);
    state.pairs.emplace_back(pairs.point->state(pairs.totals)).stage = static_cast<double>(paths);
    state.planned_for = ready_->paths();
  }
  state.is_unsettled = !plan.is_settled;
  save_state(file, state, execution, shared_.model, options_.step_bias);
}

Execution PointRun::resume(const StoredFile& file) {
  try {
    return single_->resume(file);
  } catch (const InputError&) {
    make_single_run();
    return {};
  }
}

}  // namespace mcsim
