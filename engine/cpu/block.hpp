// Takes paths through init, step and finish, a block of lanes at a time.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/cpu/compile.hpp"
#include "engine/cpu/records.hpp"

namespace mcsim::cpu {

/// Paths to run, in rising order and with the same high word: first + k, or list[k], for k below count.
struct Batch {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  const std::uint64_t* list = nullptr;
  Records* records = nullptr;  ///< none are kept if this is null
  TallyBins* tallies = nullptr;
  int tally_sign = 0;         ///< as in Machine
  bool skip_failures = true;  ///< if not, the paths above a failed one may be dropped
};

struct BatchOutcome {
  std::uint64_t steps = 0;
  std::vector<std::uint64_t> failed;  ///< in no order
  std::uint64_t polls = 0;            ///< a measure of the turns and steps that the block took
};

class Block {
 public:
  explicit Block(const Code& code);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  /// Ends early, with an outcome that means nothing, if `abort` is set.
  BatchOutcome run(const Batch& batch, const std::atomic<bool>& abort);

 private:
  void run_in_step();
  void run_with_refills();
  bool has_paths() const;
  Mask take_paths(Mask idle);
  Mask start(Mask fresh);
  Mask execute(const Routine& routine, Mask lanes);
  Mask take_step(Mask lanes);
  /// Gives the lanes whose steps are still to be counted.
  Mask finish(Mask lanes);
  void note_failures();
  Mask poll(Mask active);
  bool fails_alone(std::uint64_t path);

  const Code& code_;
  std::vector<double> scalars_, memory_;
  std::vector<Mask> masks_;
  alignas(64) std::uint64_t paths_[kMaxLanes] = {};
  Machine machine_;

  Batch batch_;
  const std::atomic<bool>* abort_ = nullptr;
  BatchOutcome outcome_;
  std::uint64_t taken_ = 0;
  std::uint64_t cutoff_ = 0;  // no path from here on is needed

  std::unique_ptr<Block> scout_;
  std::uint64_t oldest_path_ = 0, oldest_polls_ = 0;
  std::uint64_t patience_;  // in polls
};

}  // namespace mcsim::cpu
