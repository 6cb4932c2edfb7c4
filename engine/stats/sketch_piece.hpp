// Which bin of a sketch a value falls in. One source for the host and the device.
#pragma once

#include "rng/scalar.hpp"

namespace mcsim {

/// A value's place within its bin is kept to this many bits.
inline constexpr int kOffsetBits = 16;

/// A sketch that keeps its paths' batches apart has this many cells for each bin.
inline constexpr int kSketchBatches = 32;

/// Gives the cell of a bin for a batch, which is a whole number below kSketchBatches.
MCSIM_INLINE int cell_of(int bin, double batch) { return bin * kSketchBatches + static_cast<int>(batch); }

/// A stretch of the real line on one side of a centre. Its bins are runs of the bits of |x - centre| + floor, so they
/// are even within `floor` of the centre, and further out they widen with the distance.
struct SketchPiece {
  double from = 0;  ///< it ends where the next piece begins
  double centre = 0;
  double floor = 1;   ///< a power of two
  int shift = 52;     ///< the low bits that the values of one bin need not share
  int last_run = 0;   ///< takes all that lies further from the centre
  int origin = 0;     ///< run k is bin origin + direction * k
  int direction = 1;  ///< -1 below the centre

  bool operator==(const SketchPiece&) const = default;
};

struct SketchPlace {
  int bin;
  unsigned offset;  ///< from the bin's end that is nearer the centre, 0 to 2^kOffsetBits
};

/// Of a finite x that lies in the piece.
MCSIM_INLINE SketchPlace place_in(const SketchPiece& piece, double x) {
  const double distance = (x - piece.centre) * piece.direction;
  const rng::u64 above_floor = rng::bits(distance + piece.floor) - rng::bits(piece.floor);
  const rng::u64 run = above_floor >> piece.shift;
  if (run >= static_cast<rng::u64>(piece.last_run)) return {piece.origin + piece.direction * piece.last_run, 0};
  const rng::u64 halves = (above_floor - (run << piece.shift)) >> (piece.shift - kOffsetBits - 1);
  return {piece.origin + piece.direction * static_cast<int>(run), static_cast<unsigned>((halves + 1) >> 1)};
}

/// The pieces ascend, and the first begins at minus infinity.
MCSIM_INLINE const SketchPiece& piece_of(const SketchPiece* pieces, int count, double x) {
  while (count > 1) {
    const int half = count / 2;
    pieces += pieces[half].from <= x ? half : 0;
    count -= half;
  }
  return *pieces;
}

}  // namespace mcsim
