// Pauses a run's first stage at sizes that grow fourfold, to note the means that a report's convergence plot shows.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "engine/run/simulation.hpp"

namespace mcsim {

class ConvergencePauses {
 public:
  /// There are no pauses until this finds them wanted and cheap.
  void allow(const RunContext& context, const Simulation& simulation);
  /// These stand in for the simulation's own next() and accept().
  std::vector<Pass> next(Simulation& simulation, std::uint64_t end);
  void accept(Simulation& simulation, std::vector<Outcome> outcomes);
  /// Notes the means, and ends the pauses, since later stages end often enough.
  void note_stage_end(const Simulation& simulation);
  std::vector<Convergence> take_convergence() { return std::move(convergence_); }

 private:
  bool is_allowed_ = false;
  std::uint64_t grain_ = 0, pause_ = 0;  // Both are 0 until the workers have told their grain.
  std::vector<Convergence> convergence_;
};

}  // namespace mcsim
