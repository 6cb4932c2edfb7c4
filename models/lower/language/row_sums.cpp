#include "models/lower/language/row_sums.hpp"

#include <algorithm>
#include <vector>

namespace mcsim {

using ir::Value;

Tensor RowSums::of(ir::Builder& builder, const Tensor& matrix, const Tensor& vector) const {
  constexpr int kMostRowsAtOnce = 10;
  const int rows = matrix.shape().rows, columns = matrix.shape().columns;
  const int tiles = (rows - 1) / kMostRowsAtOnce + 1, height = (rows - 1) / tiles + 1;
  // A GPU reads two neighbouring numbers at once if the first has an even place.
  const int width = columns % 2 == 0 ? 2 : 1;
  const Place sums(builder, Shape::vector(rows));
  const auto emit_tile = [&](Value tile) {
    // The last tile may overlap the one before it.
    const Value unmoved = whole_multiply(tile, height);
    const Value top = select(unmoved < rows - height, unmoved, rows - height);
    const Place partial(builder, Shape::vector(height));
    for (int i = 0; i < height; ++i) partial.set(0.0, i, start(whole_add(top, i)));
    const Value last_row = whole_add(top, height - 1);
    const int all_turns = columns / width;
    const Value turns = is_strictly_lower ? compute(ir::Op::WholePart, {(last_row + (width - 1)) / width}) : all_turns;
    builder.loop(turns, [&](Value turn, ir::Label) {
      for (int k = 0; k < width; ++k) {
        const Value column = whole_add(whole_multiply(turn, width), k);
        const Value factor = vector[column];
        for (int i = 0; i < height; ++i)
          partial.set(0.0, i, fma(matrix.at(whole_add(top, i), column), factor, partial.at(0.0, i)));
      }
    });
    for (int i = 0; i < height; ++i) sums.set(0.0, whole_add(top, i), partial.at(0.0, i));
  };
  if (rows <= kShort) {
    repeat(builder, tiles, emit_tile);
  } else {
    builder.loop(tiles, [&](Value tile, ir::Label) { emit_tile(tile); });
  }
  return sums.read();
}

}  // namespace mcsim
