#include "engine/cpu/block.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/cpu/masks.hpp"
#include "rng/ziggurat_tables.hpp"

namespace mcsim::cpu {
namespace {

constexpr int kTurnsPerPoll = 256;
constexpr std::uint64_t kFirstPatience = 1024;
constexpr std::uint64_t kNoPath = std::numeric_limits<std::uint64_t>::max();
/// What a refill costs beside init and finish, in simple instructions.
constexpr int kRefillCost = 10;

}  // namespace

Block::Block(const Code& code)
    : code_(code),
      scalars_(code.scalars),
      memory_(code.vectors + code.rows * code.lanes + 2UL * kWidestStrip),  // with room to align, and to overrun
      masks_(code.masks),
      patience_(kFirstPatience) {
  void* aligned = memory_.data();
  std::size_t room = memory_.size() * sizeof(double);
  auto* const vectors = static_cast<double*>(std::align(64, sizeof(double), aligned, room));
  machine_ = {.scalars = scalars_.data(),
              .vectors = vectors,
              .masks = masks_.data(),
              .rows = vectors + code.vectors,
              .row_length = code.lanes,
              .paths = paths_,
              .step_index = code.step_index.bank == Bank::Vectors ? code.step_index.index : -1,
              .tables = code.tables.data(),
              .sites = code.sites.data(),
              .ziggurats = &rng::ziggurats(),
              .tally_batches = kTallyBatches,
              .countdown = kTurnsPerPoll,
              .poll = [](void* block, Mask active) { return static_cast<Block*>(block)->poll(active); },
              .owner = this};
  static_assert(std::has_single_bit(unsigned{kTallyBatches}));
}

BatchOutcome Block::run(const Batch& batch, const std::atomic<bool>& abort) {
  static_assert(sizeof abort == sizeof(bool) && std::atomic<bool>::is_always_lock_free);
  batch_ = batch;
  abort_ = &abort;
  taken_ = 0;
  cutoff_ = oldest_path_ = kNoPath;
  machine_.abort = reinterpret_cast<const bool*>(&abort);
  machine_.base_path = batch.first;
  machine_.tallies = batch.tallies;
  machine_.tally_sign = batch.tally_sign;
  if (code_.job.program.stopped) {
    run_with_refills();
  } else {
    while (has_paths()) run_in_step();
  }
  return std::exchange(outcome_, {});
}

void Block::run_in_step() {
  const auto steps = static_cast<std::int64_t>(code_.job.setup.value(code_.job.program.steps));
  Mask lanes = start(take_paths(first_lanes(code_.lanes)));
  for (std::int64_t step = 0; step < steps && lanes != 0; ++step) {
    scalars_[code_.step_index.index] = static_cast<double>(step);
    lanes = take_step(lanes);
  }
  lanes = finish(lanes);
  outcome_.steps += count_lanes(lanes) * std::max<std::int64_t>(steps, 1);
}

void Block::run_with_refills() {
  Mask& newly_ended = masks_[code_.ended.index];
  Mask running = 0;
  Mask ended = 0;
  machine_.steps_taken = 0;
  const auto collect_ended = [&] {
    if (newly_ended == 0) return;
    execute(code_.keep, newly_ended);
    ended |= std::exchange(newly_ended, 0);
  };
  // It is time to refill when the idle lanes have wasted as much as a refill costs.
  const std::int64_t price = std::int64_t{code_.init.cost + code_.finish.cost + kRefillCost} * code_.lanes;
  do {
    finish(std::exchange(ended, 0));
    running |= start(take_paths(first_lanes(code_.lanes) & ~running));
    collect_ended();
    // Two steps at a time: all lanes then stay at even steps together, and the odd ones use the spare words.
    for (std::int64_t waste = 0; running != 0 && (waste < price || !has_paths());) {
      for (int half = 0; half < 2; ++half) {
        running = take_step(running);
        ++machine_.steps_taken;
        collect_ended();
        waste += std::int64_t{code_.lanes - count_lanes(running)} * code_.step.cost;
      }
    }
  } while ((running | ended) != 0 || has_paths());
}

bool Block::has_paths() const {
  return taken_ < batch_.count && cutoff_ == kNoPath && !abort_->load(std::memory_order_relaxed);
}

Mask Block::take_paths(Mask idle) {
  if (!has_paths()) return 0;
  machine_.neighbours = batch_.list == nullptr && idle == first_lanes(code_.lanes);
  const std::uint64_t next = batch_.first + taken_;
  if (machine_.neighbours && next % 2 != 0) {
    paths_[0] = next - 1;
    idle &= ~lane_bit(0);
  }
  const std::uint64_t left = batch_.count - taken_;
  if (std::cmp_less(left, count_lanes(idle))) idle = lowest_lanes(idle, static_cast<int>(left));
  if (batch_.list != nullptr) {
    for_each_lane(idle, [&](int lane) { paths_[lane] = batch_.list[taken_++]; });
  } else {
    code_.kernels.number_lanes(paths_, idle, next);
    taken_ += count_lanes(idle);
  }
  return idle;
}

Mask Block::start(Mask fresh) {
  if (code_.path_index) {
    double* const index = machine_.vectors + code_.path_index->index;
    for_each_lane(fresh, [&](int lane) { index[lane] = static_cast<double>(static_cast<std::int64_t>(paths_[lane])); });
  }
  return execute(code_.init, fresh);
}

Mask Block::execute(const Routine& routine, Mask lanes) {
  lanes = code_.kernels.execute(&code_.instructions[routine.entry], machine_, lanes);
  if (masks_[code_.failed.index] != 0) note_failures();
  return lanes;
}

Mask Block::take_step(Mask lanes) {
  lanes = execute(code_.step, lanes);
  return --machine_.countdown <= 0 || abort_->load(std::memory_order_relaxed) ? poll(lanes) : lanes;
}

Mask Block::finish(Mask lanes) {
  lanes = execute(code_.finish, lanes);
  if (batch_.records != nullptr && lanes != 0) {
    batch_.records->add(machine_.rows, lanes);
    batch_.records->sample(machine_.rows, lanes, paths_);
  }
  if (!code_.path_steps) return lanes;
  outcome_.steps += code_.kernels.sum_steps(machine_.vectors + code_.path_steps->index, lanes);
  return 0;
}

void Block::note_failures() {
  for_each_lane(std::exchange(masks_[code_.failed.index], 0), [&](int lane) {
    outcome_.failed.push_back(paths_[lane]);
    if (!batch_.skip_failures) cutoff_ = std::min(cutoff_, paths_[lane]);
  });
}

/// Gives the lanes that are still worth running.
Mask Block::poll(Mask active) {
  if (abort_->load(std::memory_order_relaxed)) return 0;
  machine_.countdown = kTurnsPerPoll;
  ++outcome_.polls;
  note_failures();
  std::uint64_t oldest = kNoPath;
  for_each_lane(active, [&](int lane) { oldest = std::min(oldest, paths_[lane]); });
  oldest_polls_ = oldest == std::exchange(oldest_path_, oldest) ? oldest_polls_ + 1 : 0;
  if (!batch_.skip_failures && oldest < cutoff_ && oldest_polls_ > patience_ && fails_alone(oldest)) {
    outcome_.failed.push_back(oldest);
    cutoff_ = oldest;
  }
  for_each_lane(active, [&](int lane) {
    if (paths_[lane] >= cutoff_) active &= ~lane_bit(lane);
  });
  return active;
}

/// If the lowest path is endless, the others need not run up to max_steps beside it. If it is only long, the block
/// learns to wait longer.
bool Block::fails_alone(std::uint64_t path) {
  if (!scout_) scout_ = std::make_unique<Block>(code_);
  const BatchOutcome alone = scout_->run({.first = path, .count = 1}, *abort_);
  if (alone.failed.empty()) patience_ = 4 * std::max(patience_, alone.polls);
  return !alone.failed.empty();
}

}  // namespace mcsim::cpu
