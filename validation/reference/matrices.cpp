#include "validation/reference/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace mcsim::reference {

Value transposed(const Value& matrix) {
  if (!matrix.is_matrix()) return matrix;
  const std::size_t rows = matrix.length();
  return tabulate(Value(Vector(matrix.size()), rows),
                  [&](std::size_t i) { return matrix[i % rows * matrix.columns() + i / rows]; });
}

// Givens's rotations make the matrix triangular, where the engine eliminates.
Value solved(const Value& matrix, const Value& sides) {
  const std::size_t n = matrix.length(), count = sides.size() / n;
  std::vector<std::vector<long double>> rows(n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n + count; ++j) rows[i].push_back(j < n ? matrix[i * n + j] : sides[i * count + j - n]);
  }
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = k + 1; i < n; ++i) {
      if (rows[i][k] == 0) continue;
      const long double length = std::hypot(rows[k][k], rows[i][k]), c = rows[k][k] / length, s = rows[i][k] / length;
      for (std::size_t j = k; j < n + count; ++j) {
        const long double upper = rows[k][j], lower = rows[i][j];
        rows[k][j] = c * upper + s * lower;
        rows[i][j] = c * lower - s * upper;
      }
    }
  }
  for (std::size_t i = n; i-- > 0;) {
    long double above = 0;
    for (std::size_t k = 0; k < n; ++k) above = std::max<long double>(above, std::abs(matrix[k * n + i]));
    const long double pivot = std::abs(rows[i][i]) > 1e-15L * above ? rows[i][i] : std::nanl("");
    for (std::size_t j = n; j < n + count; ++j) {
      for (std::size_t k = i + 1; k < n; ++k) rows[i][j] -= rows[i][k] * rows[k][j];
      rows[i][j] /= pivot;
    }
  }
  return tabulate(sides, [&](std::size_t i) { return static_cast<double>(rows[i / count][n + i % count]); });
}

Value inverted(const Value& matrix) {
  return solved(matrix, tabulate(matrix, [&](std::size_t i) { return i % (matrix.length() + 1) == 0 ? 1.0 : 0.0; }));
}

// Each column's outer product is taken off what is left of the matrix.
Value lower_factor(const Value& matrix) {
  const std::size_t n = matrix.length();
  std::vector<long double> left(matrix.elements().begin(), matrix.elements().end());
  Vector factor(n * n);
  for (std::size_t k = 0; k < n; ++k) {
    const long double pivot = left[k * n + k];
    if (std::abs(pivot) <= 1e-12 * matrix[k * n + k] || (pivot < 0 && pivot > -1e-9 * matrix[k * n + k])) continue;
    for (std::size_t i = k; i < n; ++i) {
      factor[i * n + k] = static_cast<double>(left[i * n + k] / std::sqrt(pivot));
      for (std::size_t j = k + 1; j <= i; ++j) left[i * n + j] -= left[i * n + k] * left[j * n + k] / pivot;
    }
  }
  return Value(std::move(factor), n);
}

Value sliced(std::span<const Value> x) {
  const auto along = [](const Value& whole, std::span<const Value> ends) {
    if (ends[2].number() == 0) return whole.item(checked_index(ends[0].number(), whole.length()));
    const auto length = static_cast<double>(whole.length());
    const auto place = [&](double end) {
      return static_cast<std::size_t>(std::min(end >= 0 ? end : std::fmax(end + length, 0), length));
    };
    std::vector<Value> items;
    for (std::size_t i = place(ends[0].number()); i < place(ends[1].number()); ++i) items.push_back(whole.item(i));
    if (items.empty()) throw PathFailure("a slice is empty");
    return stack(items);
  };
  const Value rows = along(x[0], x.subspan(1));
  return x.size() > 4 ? transposed(along(transposed(rows), x.subspan(4))) : rows;
}

}  // namespace mcsim::reference
