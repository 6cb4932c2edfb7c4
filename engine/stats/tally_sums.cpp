#include "engine/stats/tally_sums.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "rng/scalar.hpp"

namespace mcsim {

void TallySums::add(const Score& score, int size, double scale) {
  const double units = rng::abs(score.weight * scale);
  const int sign = score.weight < 0 ? -1 : 1;
  if (units >= kLeastTallyUnits && units < kTallyUnitsLimit) {
    const double whole = units < 0x1p52 ? units + 0x1p52 - 0x1p52 : units;
    sums[static_cast<std::size_t>(score.batch) * size + score.bin] += static_cast<std::int64_t>(sign * whole);
    return;
  }
  // A subnormal number has no leading one, and counts in the unit of the exponent field 1.
  const std::uint64_t bits = rng::bits(rng::abs(score.weight));
  const int exponent = std::max(static_cast<int>(bits >> 52), 1);
  const Int128 mantissa = bits - (static_cast<std::uint64_t>(exponent - 1) << 52);
  add_to_window({score.bin, exponent / kTallyWindowBits}, score.batch,
                sign * (mantissa << exponent % kTallyWindowBits));
}

void TallySums::add_to_window(Window window, int batch, Int128 amount) {
  if (amount == 0) return;
  std::vector<Int128>& batches = windows[window];
  if (std::ssize(batches) <= batch) batches.resize(batch + 1);
  batches[batch] += amount;
  while (!batches.empty() && batches.back() == 0) batches.pop_back();
  if (batches.empty()) windows.erase(window);
}

void TallySums::add_listed(int batches, int size, double scale) {
  if (listed.empty()) return;
  sums.resize(static_cast<std::size_t>(batches) * size);
  for (const Score& score : std::exchange(listed, {})) add(score, size, scale);
}

void TallySums::join_batches() {
  const std::size_t size = sums.size() / kTallyBatches;
  for (std::size_t first = size; first < sums.size(); first += size) {
    for (std::size_t bin = 0; bin < size; ++bin) sums[bin] += sums[first + bin];
  }
  sums.resize(size);
  sums.shrink_to_fit();
  for (const auto& [window, batches] : std::exchange(windows, {})) {
    add_to_window(window, 0, std::accumulate(batches.begin(), batches.end(), Int128{0}));
  }
  for (Score& score : listed) score.batch = 0;
}

void TallySums::merge(const TallySums& other) {
  if (sums.size() < other.sums.size()) sums.resize(other.sums.size());
  for (std::size_t i = 0; i < other.sums.size(); ++i) sums[i] += other.sums[i];
  for (const auto& [window, batches] : other.windows) {
    for (auto batch = static_cast<int>(batches.size()); batch-- > 0;) add_to_window(window, batch, batches[batch]);
  }
  listed.insert(listed.end(), other.listed.begin(), other.listed.end());
}

}  // namespace mcsim
