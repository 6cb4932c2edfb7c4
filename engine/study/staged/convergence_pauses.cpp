#include "engine/study/staged/convergence_pauses.hpp"

#include <algorithm>
#include <numeric>

#include "engine/run/plot_data.hpp"

namespace mcsim {

// A pause would cost a GPU a launch and the ranks a round trip, and it makes the workers hand in all their sums.
void ConvergencePauses::allow(const RunContext& context, const Simulation& simulation) {
  constexpr int kMostSums = 10'000;
  const RunOptions& options = context.options;
  const ir::Program& program = simulation.plan().experiment.model.program;
  is_allowed_ = options.keeps_plot_data && !options.shard && !context.model.is_of_stream_1 &&
                options.ranks == nullptr && !context.hardware.needs_gpus() && program.columns <= kMostSums &&
                std::reduce(program.tally_sizes.begin(), program.tally_sizes.end(), 0.0) <= kMostSums;
}

// A pause can idle the workers for one grain, so there are pauses only while the run is young, or if it has many
// grains.
std::vector<Pass> ConvergencePauses::next(Simulation& simulation, std::uint64_t end) {
  constexpr std::uint64_t kManyGrains = 128;
  constexpr double kYoungSeconds = 0.02;
  is_allowed_ = is_allowed_ && simulation.paths() <= end / 3;
  if (is_allowed_ && grain_ == 0) return {simulation.loading_pass()};
  if (is_allowed_ && pause_ == simulation.paths()) {
    add_convergence_point(simulation.plan(), simulation.totals(), convergence_);
    is_allowed_ = simulation.seconds() <= kYoungSeconds || end / kManyGrains >= grain_;
  }
  while (is_allowed_ && pause_ <= simulation.paths()) pause_ *= 4;
  is_allowed_ = is_allowed_ && pause_ <= end / 3;
  return simulation.next(is_allowed_ ? pause_ : end);
}

void ConvergencePauses::accept(Simulation& simulation, std::vector<Outcome> outcomes) {
  constexpr std::uint64_t kLeastPause = 256, kFirstReplicateRows = 16;
  if (!is_allowed_ || grain_ > 0) return simulation.accept(std::move(outcomes));
  const Numbering& numbering = simulation.plan().numbering;
  grain_ = outcomes[0].grain * numbering.paths_per_unit;
  pause_ = numbering.replicates > 0 ? kFirstReplicateRows * numbering.paths_per_row()
                                    : numbering.rounded_up(std::max(grain_, kLeastPause));
}

void ConvergencePauses::note_stage_end(const Simulation& simulation) {
  is_allowed_ = false;
  add_convergence_point(simulation.plan(), simulation.totals(), convergence_);
}

}  // namespace mcsim
