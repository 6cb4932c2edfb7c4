// Tables, rows and tallies. An index is only good in an active lane.
#pragma once

#include "engine/cpu/kernels/compute.hpp"
#include "engine/cpu/kernels/philox.hpp"

namespace mcsim::cpu::MCSIM_ISA {

/// Calls f(lane, active) for each pack of the strips that have an active lane.
template <class F>
MCSIM_INLINE void for_active_packs(const Machine& m, const F& f) {
  for_active_strips(m, [&](std::ptrdiff_t lane, u32 active)
                           MCSIM_LAMBDA { for_packs([&](int k) MCSIM_LAMBDA { f(lane + k, active >> k); }); });
}

/// A gather takes as long for one active lane as for all, so a few lanes are quicker one by one.
MCSIM_INLINE bool has_few_active_lanes(const Machine& m) {
  const int active =
      __builtin_popcountll(static_cast<u64>(m.active)) + __builtin_popcountll(static_cast<u64>(m.active >> 64));
  return 3 * active <= m.end - m.begin;
}

inline const Instruction* load_scalar(const Instruction* i, Machine& m) {
  m.scalars[i->out.index] =
      m.tables[i->target].values[static_cast<int>(m.scalars[i->x[0].index] + m.scalars[i->x[1].index])];
  return i + 1;
}

inline const Instruction* load_lanes(const Instruction* i, Machine& m) {
  const double* const values = m.tables[i->target].values;
  const Input<true> index(m, i->x[0]);
  const double offset = m.scalars[i->x[1].index];
  double* const out = m.vectors + i->out.index;
  if (has_few_active_lanes(m)) {
    const double* const indices = m.vectors + i->x[0].index;
    for_active_lanes(m, [&](std::ptrdiff_t lane) { out[lane] = values[static_cast<i64>(indices[lane] + offset)]; });
    return i + 1;
  }
  for_active_packs(m, [&](std::ptrdiff_t lane, u32 active)
                          MCSIM_LAMBDA { store(out + lane, gather(values, to_words(index[lane] + offset), active)); });
  return i + 1;
}

inline const Instruction* search_scalar(const Instruction* i, Machine& m) {
  const Table& table = m.tables[i->target];
  m.scalars[i->out.index] = rng::count_at_most(table.values, table.size, m.scalars[i->x[0].index]);
  return i + 1;
}

/// A short table is cheaper to compare whole than to halve with gathers.
inline const Instruction* search_lanes(const Instruction* i, Machine& m) {
  constexpr int kShortTable = 32;
  const Table table = m.tables[i->target];
  const Input<true> x(m, i->x[0]);
  double* const out = m.vectors + i->out.index;
  for_active_strips(m, [&](std::ptrdiff_t lane, u32 active) MCSIM_LAMBDA {
    WordPack counts[kStripPacks] = {};
    const auto advance = [&](int k, Pack value, u64 by) MCSIM_LAMBDA {
      counts[k / kPackWidth] += value <= x[lane + k] ? WordPack{} + by : WordPack{};
    };
    if (table.size <= kShortTable) {
      for (int n = 0; n < table.size; ++n) {
        for_packs([&](int k) MCSIM_LAMBDA { advance(k, rng::splat<Pack>(table.values[n]), 1); });
      }
    } else {
      for (int size = table.size; size > 0; size = size == 1 ? 0 : size - size / 2) {
        const int half = size == 1 ? 1 : size / 2;
        for_packs([&](int k) MCSIM_LAMBDA {
          advance(k, gather(table.values + half - 1, counts[k / kPackWidth], active >> k), half);
        });
      }
    }
    for_packs([&](int k) MCSIM_LAMBDA { store(out + lane + k, from_integers(counts[k / kPackWidth])); });
  });
  return i + 1;
}

/// A row may be shorter than a strip. What lies past its end is read, and written back unchanged.
class Row {
 public:
  MCSIM_INLINE Row(const Machine& m, const Instruction* i, double index)
      : lanes(m.rows + (i->target + static_cast<std::ptrdiff_t>(index)) * m.row_length) {}
  MCSIM_INLINE Pack operator[](std::ptrdiff_t lane) const { return load(lanes + lane); }
  double* lanes;
};

inline const Instruction* load_row(const Instruction* i, Machine& m) {
  double* const out = m.vectors + i->out.index;
  const double offset = m.scalars[i->x[1].index];
  if (i->x[0].bank == Bank::Vectors) {
    const double* const first = Row(m, i, 0).lanes;
    if (has_few_active_lanes(m)) {
      const double* const rows = m.vectors + i->x[0].index;
      const std::ptrdiff_t length = m.row_length;
      for_active_lanes(
          m, [&](std::ptrdiff_t lane) { out[lane] = first[static_cast<i64>(rows[lane] + offset) * length + lane]; });
      return i + 1;
    }
    const Input<true> rows(m, i->x[0]);
    const u64 length = m.row_length;
    for_active_packs(m, [&](std::ptrdiff_t lane, u32 active) MCSIM_LAMBDA {
      store(out + lane,
            gather(first, wide_product(bits(rows[lane] + offset + 0x1p52), length) + ranks() + lane, active));
    });
    return i + 1;
  }
  const Row row(m, i, m.scalars[i->x[0].index] + offset);
  for_strips(m, [&](std::ptrdiff_t lane) { for_packs([&](int k) { store(out + lane + k, row[lane + k]); }); });
  return i + 1;
}

struct SetRow {
  template <bool A>
  static const Instruction* run(const Instruction* i, Machine& m) {
    const Row row(m, i, m.scalars[i->x[0].index]);
    merge_strips(m, row.lanes, Input<A>(m, i->x[1]));
    return i + 1;
  }
};

inline const Instruction* set_rows(const Instruction* i, Machine& m) {
  double* const first = Row(m, i, 0).lanes;
  const double* const rows = m.vectors + i->x[0].index;
  const std::ptrdiff_t length = m.row_length;
  const LaneInput value(m, i->x[1]);
  for_active_lanes(m, [&](std::ptrdiff_t lane) { first[static_cast<i64>(rows[lane]) * length + lane] = value[lane]; });
  return i + 1;
}

/// All but the additions themselves is done on packs.
struct Tally {
  template <bool A, bool B>
  static const Instruction* run(const Instruction* i, Machine& m) {
    if (m.tally_sign == 0) return i + 1;
    const TallyBins& bins = m.tallies[i->target];
    const double scale = bins.scale * m.tally_sign;
    const Pack least = rng::splat<Pack>(bins.least);
    const Pack limit = rng::splat<Pack>(bins.limit);
    const u64 batch_mask = m.tally_batches - 1;
    const u64 size = bins.size;
    const Input<A> bin(m, i->x[0]);
    const Input<B> weight(m, i->x[1]);
    alignas(WordPack) u64 places[kMaxLanes];
    alignas(WordPack) u64 lows[kMaxLanes];
    alignas(WordPack) u64 highs[kMaxLanes];
    const Mask fits = collect(m, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
      const auto put = [lane](u64* to, WordPack x) MCSIM_LAMBDA { __builtin_memcpy(to + lane, &x, sizeof x); };
      // The rounded units are upper 2^42 + lower, with lower of either sign. Adding kShift leaves each in the low bits.
      constexpr double kShift = 0x1.8p52;
      const Pack units = weight[lane] * scale;
      const Pack upper = units * 0x1p-42 + kShift;
      const WordPack lower = to_integers(units - (upper - kShift) * 0x1p42);
      put(lows, (bits(upper) << 42) + lower);
      put(highs, ((bits(upper) - (lower >> 63)) >> 22) - (bits(kShift) >> 22));
      put(places, wide_product(paths_at(m, lane) >> 1 & batch_mask, size) + to_integers(bin[lane]));
      return compare<Comparison::Less>(rng::abs(units), limit) & ~compare<Comparison::Less>(rng::abs(units), least);
    });
    Units* const sums = bins.sums;
    const LaneInput weights(m, i->x[1]);
    for_lanes_of(m.active & ~fits, [&](std::ptrdiff_t lane) MCSIM_LAMBDA {
      if (weights[lane] == 0) return;
      const u64 batch = m.paths[lane] >> 1 & batch_mask;
      bins.add_other(bins, static_cast<int>(batch), static_cast<int>(places[lane] - batch * size),
                     weights[lane] * m.tally_sign);
    });
    for_lanes_of(m.active & fits, [&](std::ptrdiff_t lane)
                                      MCSIM_LAMBDA { sums[places[lane]] += Units{highs[lane]} << 64 | lows[lane]; });
    return i + 1;
  }
};

}  // namespace mcsim::cpu::MCSIM_ISA
