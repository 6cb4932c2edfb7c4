#include "engine/estimate/tally_scales.hpp"

#include <algorithm>

#include "models/ir/evaluator.hpp"
#include "rng/scalar.hpp"

namespace mcsim {
namespace {

// The pilot ends at the first of these. None of them is a time.
constexpr std::uint64_t kPilotPaths = 256;
constexpr std::uint64_t kPilotStatements = 500'000;
constexpr std::uint64_t kPilotWeights = 20'000;
constexpr std::uint64_t kPilotFailures = 16;

struct EnoughWeights {};

std::vector<double> largest_pilot_weights(const ir::Program& program, std::uint64_t seed,
                                          const std::atomic<bool>* interrupt) {
  const std::uint64_t statements_per_step = count_path_statements(program);
  std::vector<double> largest(program.tally_sizes.size());
  std::uint64_t statements = 0;
  std::uint64_t weights = 0;
  std::uint64_t failures = 0;
  ir::PathObserver observer{.abort = interrupt};
  observer.tally = [&](int tally, int /*bin*/, double weight) {
    largest[tally] = std::max(largest[tally], rng::abs(weight));
    if (++weights == kPilotWeights) throw EnoughWeights{};
  };
  ir::Evaluator evaluator(program);
  try {
    for (std::uint64_t path = 0; path < kPilotPaths && statements < kPilotStatements && failures < kPilotFailures;
         ++path) {
      const std::vector<double> before = largest;
      const ir::PathResult result = evaluator.run_path(seed, path, observer);
      if (result.aborted) break;
      statements += result.steps * statements_per_step;
      if (result.failure) {
        largest = before;  // a path that blows up would make all other weights unusual
        ++failures;
      }
    }
  } catch (const EnoughWeights&) {
    return largest;
  }
  return largest;
}

}  // namespace

std::vector<double> pilot_tally_scales(const ir::Program& program, std::uint64_t seed,
                                       const std::atomic<bool>* interrupt) {
  if (program.tally_sizes.empty()) return {};
  std::vector<double> scales;
  for (const double weight : largest_pilot_weights(program, seed, interrupt)) {
    const int exponent = weight > 0 ? static_cast<int>(rng::bits(weight) >> 52) - 1023 : 0;
    scales.push_back(nearest_double(1, std::min(56 - exponent, 1023)));
  }
  return scales;
}

}  // namespace mcsim
