#include "models/lower/language/matrix_repair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/distributions/symmetric_matrix.hpp"

namespace mcsim {
namespace {

/// Rounding to two decimals explains a least eigenvalue above this.
constexpr double kRoundedEigenvalue = -0.01;
constexpr std::size_t kMostRepairedRows = 500;
constexpr const char* kIndefinite =
    "no variables can have these correlations: their matrix is not positive semidefinite";

/// The least eigenvalue moves with the entry [i, j] at the rate 2 v[i] v[j], so the entries most at fault are those
/// among the three largest elements of its vector v.
std::string entries_at_fault(const MatrixRepair& repair, const std::vector<double>& stated, const double* v) {
  std::vector<std::size_t> rows(repair.size);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](std::size_t i) { return -std::abs(v[i]); });
  std::string text;
  for (std::size_t b = 1; b < std::min<std::size_t>(rows.size(), 3); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      const auto [i, j] = std::minmax(rows[a], rows[b]);
      text += fmt::format("{}{} with {} ({:.4g})", text.empty() ? "" : ", ", repair.name_of_row(i),
                          repair.name_of_row(j), stated[i * repair.size + j]);
    }
  }
  return text;
}

}  // namespace

std::vector<double> MatrixRepair::repaired(const std::vector<double>& stated, const std::vector<double>& parameters,
                                           std::vector<std::string>& warnings) const {
  if (size > kMostRepairedRows) {
    throw InputError(at, kIndefinite, fmt::format("only a matrix of up to {} rows is repaired", kMostRepairedRows));
  }
  const Eigensystem system = symmetric_eigensystem(stated, size);
  const auto least = std::ranges::min_element(system.values);
  if (*least <= kRoundedEigenvalue && !is_asked_for) {
    const double* vector = &system.vectors[(least - system.values.begin()) * size];
    throw InputError(at,
                     fmt::format("{}. Its least eigenvalue is {:.3g}, and most at fault are {}", kIndefinite, *least,
                                 entries_at_fault(*this, stated, vector)),
                     "pairs that are not listed are 0; 'repair: true' takes the nearest valid matrix");
  }
  std::vector<double> nearest = nearest_correlation(parameters, size);
  std::size_t worst = 1;
  for (std::size_t k = 0; k < nearest.size(); ++k) {
    if (std::abs(nearest[k] - parameters[k]) > std::abs(nearest[worst] - parameters[worst])) worst = k;
  }
  const std::size_t i = worst / size;
  const std::size_t j = worst % size;
  const double now = as_stated ? as_stated(i, j, nearest[worst]) : nearest[worst];
  const std::string fault = *least < -1e-9 ? fmt::format("has the least eigenvalue {:.2g}", *least)
                                           : "is not valid once it is converted to the copula's parameters";
  warnings.push_back(
      fmt::format("the correlation matrix on line {} {}, so the nearest valid one is used. The largest change is "
                  "{:.2g}, for {} with {}: from {:.4g} to {:.4g}",
                  at.line, fault, std::abs(now - stated[worst]), name_of_row(i), name_of_row(j), stated[worst], now));
  return nearest;
}

double MatrixRepair::valid_for_all_pairs(double correlation, std::vector<std::string>& warnings) const {
  const double others = static_cast<double>(size) - 1;
  const double least = 1 + others * correlation;
  if (least >= -1e-9) return correlation;
  if (least <= kRoundedEigenvalue && !is_asked_for) {
    throw InputError(at, fmt::format("{}. Its least eigenvalue is {:.3g}", kIndefinite, least),
                     fmt::format("one number for all pairs of {} is at least {:.4g}, which 'repair: true' takes", size,
                                 -1 / others));
  }
  warnings.push_back(fmt::format(
      "the correlation matrix on line {} has the least eigenvalue {:.2g}, so the nearest valid one is used. "
      "The largest change is {:.2g}, for all pairs: from {:.4g} to {:.4g}",
      at.line, least, -1 / others - correlation, correlation, -1 / others));
  return -1 / others;
}

}  // namespace mcsim
