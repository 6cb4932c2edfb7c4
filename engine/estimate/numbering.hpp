// How the paths that a user counts map to those of an experiment's program.
#pragma once

#include <algorithm>
#include <cstdint>

#include "models/estimators/experiment.hpp"
#include "rng/address.hpp"

namespace mcsim {

/// A run grows by rows: one unit, or with replicates one unit of each. Paths are numbered along the rows, so antithetic
/// partners are 2k and 2k + 1, path p is in replicate p % replicates, and no number depends on the length of the run.
struct Numbering {
  std::uint64_t paths_per_unit = 1;
  std::uint64_t replicates = 0;

  std::uint64_t units_per_row() const { return std::max<std::uint64_t>(replicates, 1); }
  std::uint64_t paths_per_row() const { return paths_per_unit * units_per_row(); }
  std::uint64_t most_paths() const { return replicates > 0 ? kReplicateStride * paths_per_row() : rng::kMaxPaths; }
  std::uint64_t rounded_up(std::uint64_t paths) const {
    return (paths + paths_per_row() - 1) / paths_per_row() * paths_per_row();
  }

  std::uint64_t program_path(std::uint64_t path) const {
    return path / paths_per_unit % units_per_row() * kReplicateStride + path / paths_per_row();
  }
  /// The number of the unit's first path.
  std::uint64_t path_of(std::uint64_t program_path) const {
    if (replicates == 0) return program_path * paths_per_unit;
    return (program_path % kReplicateStride * replicates + program_path / kReplicateStride) * paths_per_unit;
  }
};

inline Numbering numbering_of(Sampling sampling, int replicates) {
  const bool has_replicates = sampling == Sampling::Sobol || sampling == Sampling::LatinHypercube;
  return {sampling == Sampling::Antithetic ? 2U : 1U, has_replicates ? static_cast<std::uint64_t>(replicates) : 0};
}

}  // namespace mcsim
