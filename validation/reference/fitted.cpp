#include "validation/reference/fitted.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace mcsim::reference {
namespace {

/// A value beyond those of a split takes the nearest row, as does an occasion beyond the last.
std::span<const double> row_for(const Regression& regression, std::size_t occasion, std::span<const double> features) {
  std::size_t row = std::min(occasion, regression.table.size() / regression.stride() - 1);
  for (const Basis::Split& split : regression.basis.splits) {
    const double level = std::clamp(std::floor(features[split.feature] - split.low), 0.0, split.count - 1.0);
    row = row * split.count + static_cast<std::size_t>(level);
  }
  const std::size_t width = regression.basis.width();
  return std::span(regression.table).subspan(row * width, width);
}

}  // namespace

Fitted fitted_at(const Regression& regression, std::size_t occasion, std::span<const double> features) {
  if (regression.table.empty()) return {};
  const Basis& basis = regression.basis;
  const std::span<const double> row = row_for(regression, occasion, features);
  std::vector<double> centred(basis.curves());
  for (int i = 0; i < basis.size(); ++i) {
    centred[i] = features[basis.features[i]] - row[i];
    if (basis.has_index) centred.back() += row[basis.weights_at() + i] * centred[i];
  }

  long double sum = 0, size = 0;
  const auto add = [&](long double term) {
    sum += term;
    size += std::abs(term);
  };
  for (int curve = 0; const double w : centred) {
    const auto knots = row.subspan(basis.knots_at(curve), basis.knots);
    const auto stretch = std::ranges::count_if(knots, [&](double knot) { return knot <= w; });
    long double power = 1;
    for (const double coefficient : row.subspan(basis.pieces_at(curve++) + 3 * stretch, 3)) {
      add(coefficient * power);
      power *= w;
    }
  }
  for (int place = basis.products_at(); const std::vector<int>& factors : basis.products) {
    long double term = row[place++];
    for (const int factor : factors) term *= centred[factor];
    add(term);
  }
  if (basis.has_range)
    sum = std::min<long double>(std::max<long double>(sum, row[basis.range_at()]), row[basis.range_at() + 1]);
  return {static_cast<double>(sum), static_cast<double>(size)};
}

}  // namespace mcsim::reference
