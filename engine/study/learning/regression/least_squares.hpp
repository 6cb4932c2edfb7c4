// Fits the rows of a Regression for one occasion. Each sum is taken in the order of the paths, so its bits are the same
// on any machine.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/lower/learning/learnt.hpp"

namespace mcsim::learning {

/// It has a column for each feature, with a value for each path. One that was not recorded is null.
using FeatureColumns = std::vector<const double*>;

struct Observations {
  const FeatureColumns& x;
  std::span<const std::uint32_t> paths;  ///< Only these count.
  const double* y = nullptr;
  const double* weights = nullptr;  ///< If there are none, all are 1.

  Observations first(std::size_t most) const {
    return {x, paths.first(most < paths.size() ? most : paths.size()), y, weights};
  }
};

/// Chooses the centres, the index and the knots, and writes them into each of the occasion's rows.
void lay_out_frame(const Basis& basis, const Observations& data, std::span<double> rows);

/// Gives what the program's fitted_value() gives, but for rounding. It serves the bases of rules.
double value_at(const Basis& basis, std::span<const double> rows, const FeatureColumns& x, std::size_t path);

/// The sums of products of the terms and the target, for each cell. The terms are 1; for each curve, w and then one for
/// the curvature between each two neighbouring knots; and the products. So a curve is a line beyond its knots.
class NormalEquations {
 public:
  /// `rows` holds the frame. Both arguments must outlive this.
  NormalEquations(const Basis& basis, std::span<const double> rows);

  void add(const Observations& data);
  void add(const NormalEquations& other);
  /// Writes the coefficients into rows that have the same frame. They are finite, whatever the rank.
  void solve(std::span<double> rows) const;

  int terms() const { return terms_; }
  int terms_of_curve() const { return basis_.knots > 0 ? basis_.knots : 1; }
  /// Gives a sum of the first cell. The place after the terms is the target's.
  double sum(int i, int j) const { return i <= j ? cells_[0].sums[i * stride_ + j] : sum(j, i); }

 private:
  struct Cell {
    std::vector<double> sums;
    double paths = 0;
    void add(const Cell& other, double factor);
  };

  void add_to(Cell& cell, const Observations& data) const;
  std::vector<double> coefficients_of(const Cell& cell) const;
  void write_row(const std::vector<double>& coefficients, double* row) const;

  const Basis& basis_;
  const double* frame_;
  int terms_;
  std::size_t stride_;
  std::vector<Cell> cells_;
};

/// Takes from each value the share of its control that leaves the least spread. That is nearly all of it, unless the
/// control was made from a poor fit.
void subtract_controls(std::span<const std::uint32_t> paths, const std::vector<double>& controls,
                       std::vector<double>& values);

/// Fits the data within the frame that the rows have.
void fit_rows(const Basis& basis, const Observations& data, std::span<double> rows);

}  // namespace mcsim::learning
