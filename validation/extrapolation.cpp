#include "validation/extrapolation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

namespace mcsim::validation {
namespace {

/// Gives a number for every path, whose mean and error are those of the mean of the paths that are counted.
std::vector<double> influences(const Climb& climb, std::size_t rung, std::size_t column) {
  constexpr double kLeastCounted = 8;
  const std::size_t width = climb.rows[rung].size() / climb.paths;
  std::vector<double> values(climb.paths);
  RunningSums sums;
  for (std::size_t path = 0; path < values.size(); ++path) {
    values[path] = climb.rows[rung][path * width + column];
    if (!std::isnan(values[path])) sums.add(values[path]);
  }
  const Summary counted = sums.summary();
  if (counted.count < kLeastCounted) return {};
  const double share = counted.count / static_cast<double>(climb.paths);
  if (share == 1) return values;
  for (double& x : values) x = counted.mean + (std::isnan(x) ? 0 : (x - counted.mean) / share);
  return values;
}

}  // namespace

std::optional<Extrapolation> extrapolate(const Climb& climb, std::size_t column, bool has_root_errors) {
  std::array<std::vector<double>, kRungs> f;
  for (std::size_t rung = 0; rung < kRungs; ++rung) {
    f[rung] = influences(climb, rung, column);
    if (rung != kBareRung && f[rung].empty()) return std::nullopt;
  }
  RunningSums finest, limit, doubt, gap;
  constexpr std::uint64_t kEnoughGaps = 50;
  std::uint64_t gaps = 0;
  for (std::size_t path = 0; path < climb.paths; ++path) {
    const double fine = f[kFineRung][path];
    const double last = fine - f[kMiddleRung][path], first = f[kMiddleRung][path] - f[kCoarseRung][path];
    // An error in h shrinks fourfold from rung to rung, and one in its root twofold. The second form removes both.
    const double unsettled = has_root_errors ? (2 * last - first) / 3 : (4 * last - first) / 3;
    const double value = fine + (has_root_errors ? last + unsettled : last / 3);
    finest.add(fine);
    limit.add(value);
    doubt.add(unsettled);
    if (f[kBareRung].empty()) continue;
    gap.add(value - f[kBareRung][path]);
    gaps += value != f[kBareRung][path] ? 1 : 0;
  }
  return Extrapolation{finest.summary(), limit.summary(), doubt.summary(),
                       f[kBareRung].empty() ? std::nullopt : std::optional(gap.summary()),
                       gaps < std::min(kEnoughGaps, climb.paths / 2)};
}

}  // namespace mcsim::validation
