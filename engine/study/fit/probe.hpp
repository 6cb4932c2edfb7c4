// The questions that a fit's search puts to the simulation, and their answers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/estimate/steps/planner.hpp"
#include "engine/study/fit/optimiser/local_model.hpp"

namespace mcsim::fitting {

struct Probe {
  enum class Kind {
    Values,
    Tangents,  ///< It asks for the values' pathwise derivatives by the first unknown, then by the second, and so on.
    Plan,      ///< It asks for the levels that remove the step error from a run of so many paths.
  };
  Kind kind = Kind::Values;
  Vector x;
  std::uint64_t paths = 0;
  int level = 0;
  bool is_pair = false;  ///< It asks for the change from this level to the next.
  /// Quantiles take their bins from a pilot at this point, so that those of neighbouring points differ smoothly.
  Vector anchor;

  bool operator==(const Probe&) const = default;
};
constexpr auto enum_names(Probe::Kind) { return std::array{"values", "tangents", "plan"}; }

struct Reading {
  Noisy numbers;
  StepPlan plan;
  std::uint64_t steps = 0;
  std::string failure;  ///< If the model has no such numbers, this says why.
};

/// It holds the answers so far, and notes the questions that have none yet.
class Readings {
 public:
  struct Entry {
    Probe probe;
    Reading reading;
  };

  /// Gives null, and notes the probe as wanted, if it has not run.
  const Reading* find(const Probe& probe) {
    for (const Entry& entry : known) {
      if (entry.probe == probe) return &entry.reading;
    }
    if (std::ranges::count(wanted, probe) == 0) wanted.push_back(probe);
    return nullptr;
  }

  std::vector<Entry> known;
  std::vector<Probe> wanted;
};

}  // namespace mcsim::fitting
