#include "engine/cuda/toolkit/device_totals.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace mcsim::cuda {
namespace {

/// Most words of a column stay zero, so only the others cross to the host, this many at a time.
constexpr std::size_t kWordsAGather = 1 << 22;

constexpr std::size_t kTallyCopiesBytes = 4 << 20;
constexpr std::size_t kMaxTallyCopies = 256;

/// Gives the length of a table of windows for so many cells, with its last slot, or 0 for no cells.
std::size_t window_slots(u64 cells, u64 slots_a_cell) {
  constexpr u64 kLeast = 1 << 16, kAmple = 1 << 22, kMost = 1 << 26;
  if (cells == 0) return 0;
  return std::bit_ceil(std::clamp(std::max(std::min(cells * slots_a_cell, kAmple), 2 * cells), kLeast, kMost)) + 1;
}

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

}  // namespace

u64 steps_taken(const Plan& plan, const LaunchStatus& status, u64 paths, int steps) {
  return plan.counts_steps ? status.steps : (paths - status.failed_paths) * std::max(steps, 1);
}

DeviceColumns::DeviceColumns(int columns, const Stream& stream) : stream_(stream) {
  resize(columns);
  load_fold(stream);
}

void DeviceColumns::resize(std::size_t columns) {
  size_ = columns;
  if (columns <= words_.size()) return;
  words_.grow_to(columns);
  gatherer_ = Gatherer<u64>(std::min(columns * ColumnWords::kSize, kWordsAGather));
}

u64 DeviceColumns::drain(std::vector<Moments>& columns) {
  columns.resize(size_);
  const auto* words = reinterpret_cast<const u64*>(words_.data());
  const std::size_t total = size_ * ColumnWords::kSize;
  u64 misses = 0;
  for (std::size_t first = 0; first < total; first += gatherer_.capacity()) {
    const std::size_t count = std::min(gatherer_.capacity(), total - first);
    for (const auto [index, word] : gatherer_.gather(words + first, count, stream_)) {
      const int place = static_cast<int>((first + index) % ColumnWords::kSize);
      if (place == ColumnWords::kMisses) misses += word;
      add_word(columns[(first + index) / ColumnWords::kSize], place, word);
    }
  }
  clear();
  return misses;
}

DevicePairs::DevicePairs(const std::vector<Folds::Pair>& pairs, const Stream& stream)
    : stream_(stream), words_(0, stream) {
  choose(pairs);
}

void DevicePairs::choose(const std::vector<Folds::Pair>& pairs) {
  count_ = pairs.size();
  words_.resize(2 * count_);
  std::vector<ColumnPair> columns(pairs.size());
  std::ranges::transform(pairs, columns.begin(), [](Folds::Pair pair) { return ColumnPair{pair.first, pair.second}; });
  stream_.upload(pairs_, columns);
}

void DevicePairs::drain(std::vector<PairSums>& pairs) {
  std::vector<Moments> sums;
  words_.drain(sums);
  pairs.resize(count_);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i].merge({sums[2 * i].count, sums[2 * i].sum, sums[2 * i + 1].sum, sums[2 * i].squares});
  }
}

DeviceSketches::DeviceSketches(const std::vector<Folds::Sketched>& sketches, const Stream& stream) : stream_(stream) {
  if (sketches.empty()) return;
  std::vector<SketchLayout> layouts;
  std::vector<SketchPiece> pieces;
  for (const Folds::Sketched& sketch : sketches) {
    const std::vector<SketchPiece>& own = sketch.plan.pieces;
    layouts.push_back({sketch.column, sketch.batch_column, static_cast<int>(own.size()),
                       static_cast<u32>(pieces.size()), first_cells_.back()});
    pieces.insert(pieces.end(), own.begin(), own.end());
    first_cells_.push_back(first_cells_.back() + sketch.cells());
  }
  stream.upload(layouts_, layouts);
  stream.upload(pieces_, pieces);
  cells_ = DeviceArray<SketchCell>(first_cells_.back());
  gatherer_ = Gatherer<SketchCell>(cells_.size());
}

std::vector<Sketch> DeviceSketches::collect() {
  std::vector<Sketch> sketches(layouts_.size());
  if (sketches.empty()) return sketches;
  std::span<const Indexed<SketchCell>> rest = gatherer_.gather(cells_.data(), cells_.size(), stream_);
  for (std::size_t i = 0; i < sketches.size(); ++i) {
    const std::span own(rest.begin(),
                        std::ranges::lower_bound(rest, first_cells_[i + 1], {}, &Indexed<SketchCell>::index));
    rest = rest.subspan(own.size());
    sketches[i].bins.reserve(own.size());
    for (const auto& [index, cell] : own) {
      sketches[i].bins.push_back({static_cast<int>(index - first_cells_[i]), cell.count, cell.offsets,
                                  0 - value_of_key(cell.minus_lowest), value_of_key(cell.highest)});
    }
  }
  return sketches;
}

u32 DeviceTallies::copies_for(const Plan& plan) {
  const std::size_t room = kTallyCopiesBytes / sizeof(TallyCell) / (plan.tally_cells.back() + 1);
  return std::bit_floor(std::clamp<std::size_t>(room, 1, kMaxTallyCopies));
}

DeviceTallies::DeviceTallies(const Plan& plan, u32 copies, u32 jobs, u64 slots_a_cell, const Stream& stream)
    : stream_(stream),
      starts_(plan.tally_cells),
      copies_(copies),
      jobs_(jobs),
      cells_(starts_.back() * copies_),
      windows_(window_slots(starts_.back() * jobs, slots_a_cell)) {}

void DeviceTallies::attach(Launch& launch) const {
  launch.tallies = cells_.data();
  launch.windows = windows_.data();
  launch.window_mask = windows_.size() > 0 ? static_cast<u32>(windows_.size() - 2) : 0;
}

void DeviceTallies::clear() const {
  stream_.zero(cells_.data(), cells_.bytes());
  stream_.zero(windows_.data(), windows_.bytes());
}

void DeviceTallies::join_copies() const {
  if (starts_.back() > 0 && copies_ > 1) fold_tally_copies(cells_.data(), starts_.back(), copies_, stream_);
}

std::optional<std::vector<std::vector<TallySums>>> DeviceTallies::collect() const {
  static_assert(sizeof(TallyCell) == sizeof(Int128) && std::endian::native == std::endian::little);
  std::vector tallies(jobs_, std::vector<TallySums>(starts_.size() - 1));
  const u64 cells_a_job = starts_.back();
  if (cells_a_job == 0) return tallies;
  for (u32 job = 0; job < jobs_; ++job) {
    for (std::size_t i = 0; i + 1 < starts_.size(); ++i) {
      std::vector<Int128>& sums = tallies[job][i].sums;
      sums.resize(starts_[i + 1] - starts_[i]);
      stream_.download(sums.data(), cells_.data() + job * cells_a_job + starts_[i], sums.size() * sizeof(Int128));
    }
  }

  WindowSlot counts{};
  stream_.download(&counts, windows_.data() + windows_.size() - 1, sizeof counts);
  if (counts.sum.high != 0) return std::nullopt;
  if (counts.sum.low == 0) return tallies;
  std::vector<WindowSlot> slots(windows_.size() - 1);
  stream_.download(slots.data(), windows_.data(), slots.size() * sizeof(WindowSlot));
  for (const WindowSlot& slot : slots) {
    if (slot.key == 0) continue;
    const u64 place = slot.key - reinterpret_cast<u64>(cells_.data()) * 8;
    const u64 job = place / 128 / cells_a_job, cell = place / 128 % cells_a_job;
    const auto start = std::prev(std::ranges::upper_bound(starts_, cell));
    const u64 size = (start[1] - start[0]) / kTallyBatches;
    tallies[job][start - starts_.begin()].add_to_window(
        {static_cast<int>((cell - *start) % size), static_cast<int>(place % 128)},
        static_cast<int>((cell - *start) / size), std::bit_cast<Int128>(slot.sum));
  }
  return tallies;
}

}  // namespace mcsim::cuda
