#include "validation/reference/dependence.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "validation/reference/archimedean.hpp"

namespace mcsim::reference {
namespace {

Level level_of_score(double z) { return {normal_tail(-std::abs(z), Side::Below), z < 0 ? Side::Below : Side::Above}; }

/// Cuts a margin into narrow cells of its normal score. A discrete one also has an edge where its value changes.
struct Cells {
  Vector middles, scores, masses, values;  ///< The first are probabilities, and the second the copula's own scores.

  Cells(const Margin& margin, const Copula& copula) {
    const auto value = [&](double z) { return margin.quantile(level_of_score(z)); };
    constexpr double kWidth = 1.0 / 24;
    for (int i = -192; i < 192; ++i) {
      const double low = i * kWidth, high = low + kWidth;
      double left = low, right = high;
      if (margin.is_discrete && value(low) != value(high)) {
        const double start = value(low);
        while (right - left > 1e-7) (value((left + right) / 2) == start ? left : right) = (left + right) / 2;
      }
      for (const auto& [a, b] : {std::pair(low, right), {right, high}}) {
        if (b - a < 1e-6) continue;
        const double z = (a + b) / 2;
        const Level level = level_of_score(z);
        middles.push_back(normal_tail(z, Side::Below));
        scores.push_back(copula.df ? student_quantile(*copula.df, level.p, level.side) : z);
        masses.push_back(std::abs(normal_tail(a, level.side) - normal_tail(b, level.side)));
        values.push_back(value(z));
      }
    }
  }
};

double log_density(const Copula& copula, double rho, double x, double y) {
  const double square = (x * x - 2 * rho * x * y + y * y) / (1 - rho * rho);
  if (!copula.df) return (x * x + y * y - square) / 2;
  const double df = *copula.df;
  return (df + 1) / 2 * (std::log1p(x * x / df) + std::log1p(y * y / df)) - (df + 2) / 2 * std::log1p(square / df);
}

/// Returns the joint probabilities of the cells, by rows.
std::vector<Vector> joint_table(const Copula& copula, double parameter, const Cells& a, const Cells& b) {
  std::vector<Vector> table(a.masses.size(), Vector(b.masses.size()));
  const Archimedean archimedean(copula.family, parameter);
  for (std::size_t i = 0; i < table.size(); ++i) {
    double edge = 0, below = 0;
    for (std::size_t j = 0; j < b.masses.size(); ++j) {
      if (copula.family == CopulaFamily::Elliptical) {
        table[i][j] = b.masses[j] * std::exp(log_density(copula, parameter, a.scores[i], b.scores[j]));
      } else {
        edge += b.masses[j];
        const double up_to = archimedean.conditional(a.middles[i], std::min(edge, 1.0));
        table[i][j] = up_to - std::exchange(below, up_to);
      }
    }
    const double total = std::accumulate(table[i].begin(), table[i].end(), 1e-300);
    for (double& mass : table[i]) mass *= a.masses[i] / total;
  }
  return table;
}

/// For each cell, the sum of the weights of lesser values less that of greater ones. The values are in order.
Vector signed_sums(const Vector& values, const Vector& weights) {
  Vector sums(values.size());
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  double before = 0;
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    double own = 0;
    for (; end < values.size() && values[end] == values[first]; ++end) own += weights[end];
    std::fill_n(&sums[first], end - first, 2 * before + own - total);
    before += own;
  }
  return sums;
}

double pearson_of(const std::vector<Vector>& table, const Vector& x, const Vector& y) {
  double mx = 0, my = 0, xx = 0, yy = 0, xy = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < y.size(); ++j) {
      const double w = table[i][j], dx = x[i] - x[x.size() / 2], dy = y[j] - y[y.size() / 2];
      mx += w * dx;
      my += w * dy;
      xx += w * dx * dx;
      yy += w * dy * dy;
      xy += w * dx * dy;
    }
  }
  return (xy - mx * my) / std::sqrt((xx - mx * mx) * (yy - my * my));
}

/// Returns E[sign(X - X') sign(Y - Y')].
double concordance_of(const std::vector<Vector>& table, const Cells& a, const Cells& b) {
  std::vector<Vector> columns(b.values.size());
  for (const Vector& row : table) {
    const Vector sums = signed_sums(b.values, row);
    for (std::size_t j = 0; j < sums.size(); ++j) columns[j].push_back(sums[j]);
  }
  double sum = 0;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const Vector sums = signed_sums(a.values, columns[j]);
    for (std::size_t i = 0; i < sums.size(); ++i) sum += table[i][j] * sums[i];
  }
  return sum;
}

double chance_to_differ(const Margin& margin, const Cells& cells) {
  double chance = 1, tied = 0;
  for (std::size_t i = 0; i < cells.values.size() && margin.is_discrete; ++i) {
    if (i > 0 && cells.values[i] != cells.values[i - 1]) tied = 0;
    chance -= cells.masses[i] * (2 * tied + cells.masses[i]);
    tied += cells.masses[i];
  }
  return chance;
}

/// Sets the negative eigenvalues to 0, by Jacobi's rotations.
Vector semidefinite_part(Vector a, std::size_t n) {
  Vector v(n * n);
  for (std::size_t i = 0; i < n; ++i) v[i * n + i] = 1;
  for (bool has_turned = true; std::exchange(has_turned, false);) {
    for (std::size_t p = 0; p < n; ++p) {
      for (std::size_t q = 0; q < p; ++q) {
        if (std::abs(a[p * n + q]) < 1e-12) continue;
        has_turned = true;
        const double angle = std::atan(2 * a[p * n + q] / (a[p * n + p] - a[q * n + q])) / 2;
        const auto turn = [c = std::cos(angle), s = std::sin(angle)](double& x, double& y) {
          y = c * y - s * std::exchange(x, c * x + s * y);
        };
        for (std::size_t k = 0; k < n; ++k) turn(a[p * n + k], a[q * n + k]);
        for (std::size_t k = 0; k < n; ++k) turn(a[k * n + p], a[k * n + q]);
        for (std::size_t k = 0; k < n; ++k) turn(v[p * n + k], v[q * n + k]);
      }
    }
  }
  Vector part(n * n);
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = 0; i < n * n; ++i)
      part[i] += std::max(a[k * n + k], 1e-9) * v[k * n + i / n] * v[k * n + i % n];
  }
  return part;
}

}  // namespace

double parameter_for(Measure measure, double stated, const Copula& copula, const Margin& first, const Margin& second) {
  const bool is_elliptical = copula.family == CopulaFamily::Elliptical;
  if (measure == Measure::Unsaid || std::abs(stated) == 1 || (stated == 0 && !copula.df)) return stated;
  if (!first.quantile || !second.quantile ||
      (measure != Measure::Pearson && !first.is_discrete && !second.is_discrete)) {
    if (measure == Measure::Spearman) return parameter_for_spearman(stated, copula.df);
    return measure == Measure::Kendall && is_elliptical ? std::sin(std::numbers::pi / 2 * stated) : stated;
  }
  const Cells a(first, copula), b(second, copula);
  const auto measured = [&](double parameter) {
    const std::vector<Vector> table = joint_table(copula, parameter, a, b);
    if (measure == Measure::Pearson) return pearson_of(table, a.values, b.values);
    if (measure == Measure::Spearman)
      return pearson_of(table, signed_sums(a.values, a.masses), signed_sums(b.values, b.masses));
    return concordance_of(table, a, b) / std::sqrt(chance_to_differ(first, a) * chance_to_differ(second, b));
  };
  double low = is_elliptical || stated < 0 ? -1 : 0, high = is_elliptical || stated > 0 ? 1 : 0;
  while (high - low > 1e-4) (measured((low + high) / 2) < stated ? low : high) = (low + high) / 2;
  return (low + high) / 2;
}

// This is Higham's method, with Dykstra's correction.
Cholesky factor_of_nearest(const Value& matrix) {
  const std::size_t n = matrix.length();
  // A zero pivot can hide that a matrix is indefinite.
  const auto reproduces = [&](const Cholesky& factor) {
    Vector product(n * n);
    for (std::size_t k = 0; k < n; ++k) {
      const Vector column = factor.column(k);
      for (std::size_t i = k; i < n; ++i) {
        for (std::size_t j = k; j <= i; ++j) product[i * n + j] += column[i] * column[j];
      }
      for (std::size_t i = k; i < n; ++i) {
        if (std::abs(product[i * n + k] - matrix[i * n + k]) > 1e-5) return false;
      }
    }
    return true;
  };
  try {
    if (Cholesky factor(matrix); reproduces(factor)) return factor;
  } catch (const PathFailure&) {  // NOLINT(bugprone-empty-catch): the matrix is repaired below.
  }
  Vector unit(matrix.elements().begin(), matrix.elements().end()), correction(n * n), part;
  double miss = 1;
  for (int turn = 0; turn < 500 && miss > 1e-7; ++turn) {
    for (std::size_t i = 0; i < n * n; ++i) unit[i] -= correction[i];
    part = semidefinite_part(unit, n);
    miss = 0;
    for (std::size_t i = 0; i < n * n; ++i) {
      correction[i] = part[i] - unit[i];
      unit[i] = i % (n + 1) == 0 ? 1 : part[i];
      miss = std::max(miss, std::abs(unit[i] - part[i]));
    }
  }
  return Cholesky(Value(std::move(part), n));
}

}  // namespace mcsim::reference
