#include "engine/cuda/toolkit/device_totals.hpp"

#include <algorithm>
#include <bit>

namespace mcsim::cuda {
namespace {

/// Most words of a column stay zero, so only the others cross to the host, this many at a time.
constexpr std::size_t kWordsAGather = 1 << 22;

constexpr std::size_t kTallyCopiesBytes = 4 << 20;
constexpr std::size_t kMaxTallyCopies = 256;

/// Undoes order_key().
double value_of_key(u64 key) { return std::bit_cast<double>(key >> 63 != 0 ? key ^ 1ULL << 63 : ~key); }

void add_word(Moments& moments, int place, u64 word) {
  using Words = ColumnWords;
  if (place < Words::kSquares) {
    moments.sum.add_scaled(static_cast<i64>(word), Words::kSumLowest + 32 * (place - Words::kSum));
  } else if (place < Words::kCount) {
    moments.squares.add_scaled(static_cast<i64>(word), Words::kSquaresLowest + 32 * (place - Words::kSquares));
  } else if (place == Words::kCount) {
    moments.count += word;
  } else if (place == Words::kHighest) {
    moments.max = std::max(moments.max, value_of_key(word));
  } else if (place == Words::kMinusLowest) {
    moments.min = std::min(moments.min, 0 - value_of_key(word));  // a zero stays +0
  }
}

u32 tally_copies(std::size_t cells) {
  return std::bit_floor(
      std::clamp<std::size_t>(kTallyCopiesBytes / sizeof(TallyCell) / (cells + 1), 1, kMaxTallyCopies));
}

}  // namespace

DeviceColumns::DeviceColumns(int columns, const Stream& stream)
    : stream_(stream),
      words_(columns),
      gathered_(std::min(words_.size() * ColumnWords::kSize, kWordsAGather)),
      workspace_(gather_workspace(gathered_.size())) {
  load_fold(stream);
}

u64 DeviceColumns::drain(std::vector<Moments>& columns) const {
  columns.resize(words_.size());
  const auto* words = reinterpret_cast<const u64*>(words_.data());
  const std::size_t total = words_.size() * ColumnWords::kSize;
  std::vector<IndexedWord> found;
  u64 misses = 0;
  for (std::size_t first = 0; first < total; first += gathered_.size()) {
    const std::size_t count = std::min(gathered_.size(), total - first);
    found.resize(gather_nonzero(words + first, count, gathered_.data(), workspace_, stream_));
    stream_.download(found.data(), gathered_.data(), found.size() * sizeof(IndexedWord));
    for (const auto [index, word] : found) {
      const int place = static_cast<int>((first + index) % ColumnWords::kSize);
      if (place == ColumnWords::kMisses) misses += word;
      add_word(columns[(first + index) / ColumnWords::kSize], place, word);
    }
  }
  clear();
  return misses;
}

DeviceTallies::DeviceTallies(const Plan& plan, const Stream& stream)
    : stream_(stream),
      starts_(plan.tally_cells),
      copies_(tally_copies(starts_.back())),
      cells_(starts_.back() * copies_) {}

std::vector<TallySums> DeviceTallies::collect() const {
  std::vector<TallySums> tallies(starts_.size() - 1);
  if (!tallies.empty() && copies_ > 1) fold_tally_copies(cells_.data(), starts_.back(), copies_, stream_);
  static_assert(sizeof(TallyCell) == sizeof(Int128) && std::endian::native == std::endian::little);
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    std::vector<Int128>& sums = tallies[i].sums;
    sums.resize(starts_[i + 1] - starts_[i]);
    stream_.download(sums.data(), cells_.data() + starts_[i], sums.size() * sizeof(Int128));
    tallies[i].overflowed = sums.back() != 0;
    sums.pop_back();
  }
  return tallies;
}

}  // namespace mcsim::cuda
