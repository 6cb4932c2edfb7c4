#include "engine/study/sweep/point_run.hpp"

#include <algorithm>
#include <utility>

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

std::vector<Pass> PointRun::next() {
  if (single_) return single_->next();
  if (totals_.paths > 0) return {};
  return {{std::make_shared<CompiledJob>(ready_, ready_->job()), {0, ready_->paths()}, Pass::Route::Small}};
}

void PointRun::accept(std::vector<Outcome> outcomes) {
  if (single_) return single_->accept(std::move(outcomes));
  const bool has_overflowed = std::ranges::any_of(outcomes[0].totals.tallies, &TallySums::overflowed);
  if (outcomes[0].stop || has_overflowed) return make_single_run();
  totals_ = std::move(outcomes[0].totals);
}

Findings PointRun::finish(Execution execution) {
  return single_ ? single_->finish(std::move(execution)) : ready_->result(std::move(totals_));
}

void PointRun::save(StoredFile& file, const Execution& execution) {
  if (single_) file.paths = single_->context().paths_asked;
  if (single_) return single_->save(file, execution);
  save_state(file, ready_->state(totals_), execution, shared_.model, options_.step_bias);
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
