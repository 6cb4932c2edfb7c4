// What a run finds out before its paths: the rule of its decisions, its conditional means, and the way to a rare event.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "models/lower/rare/steering.hpp"

namespace mcsim {

/// Every decision and conditional mean has a list of features, which occasions.hpp describes. It starts with these.
/// Both are divided by the discount, and are negated if the output is to be made small.
inline constexpr int kGain = 0;      ///< Acting would change the output by this much, if the path then ended.
inline constexpr int kStanding = 1;  ///< The output, or a mean's `of`, would be this if the path ended as it is.

/// The form of a fitted function: a sum of curves, each of one feature, and of products of features.
///
/// A row of its table holds the frame and then the coefficients. The frame is a centre for each feature, the weights of
/// the index if there is one, and each curve's knots. Below, w is a feature less its centre. A curve has the numbers a,
/// b and c of a + b w + c w^2 for each stretch between its knots, and for the two beyond them. A product has one
/// factor.
struct Basis {
  /// A feature with a few whole values, each of which has a row of its own.
  struct Split {
    int feature = 0;
    double low = 0;
    int count = 1;
    bool operator==(const Split&) const = default;
  };

  std::vector<int> features;
  int knots = 0;                           ///< It is one less than a power of two.
  std::vector<std::vector<int>> products;  ///< Each lists places in `features`.
  bool has_index = false;                  ///< A last curve is of a weighted sum of the w.
  std::vector<Split> splits;
  bool has_range = false;  ///< A row ends with the least and the greatest value that the function may take.

  int size() const { return static_cast<int>(features.size()); }
  int curves() const { return size() + (has_index ? 1 : 0); }
  /// Counts the rows of one occasion.
  int cells() const {
    int all = 1;
    for (const Split& split : splits) all *= split.count;
    return all;
  }

  // These give places in a row.
  int weights_at() const { return size(); }
  int knots_at(int curve) const { return size() * (has_index ? 2 : 1) + curve * knots; }
  int pieces_at(int curve) const { return knots_at(curves()) + curve * 3 * (knots + 1); }
  int products_at() const { return pieces_at(curves()); }
  int range_at() const { return products_at() + static_cast<int>(products.size()); }
  int width() const { return range_at() + (has_range ? 2 : 0); }

  bool operator==(const Basis&) const = default;
};

/// A function of the features for each occasion. With no table it is 0.
struct Regression {
  /// Where the direction of a sensitivity moves by s, the table gains s * first + s^2 * second.
  struct Slope {
    std::string direction;
    std::vector<double> first, second;
    bool operator==(const Slope&) const = default;
  };

  Basis basis;
  std::vector<double> table;  ///< Its rows go by occasion, and then by cell.
  std::vector<Slope> slopes;

  std::size_t stride() const { return static_cast<std::size_t>(basis.cells()) * basis.width(); }
  std::span<double> rows_of(int occasion) { return std::span(table).subspan(occasion * stride(), stride()); }
  std::span<const double> rows_of(int occasion) const {
    return std::span(table).subspan(occasion * stride(), stride());
  }

  bool operator==(const Regression&) const = default;
};

struct Rule {
  Regression margin;  ///< Acting is expected to be better than waiting by this, times the discount.
  /// If there are any, each occasion has two. A path acts only if its gain is above the first, and its gain and
  /// standing together are above the second. They say what waiting is sure to bring.
  std::vector<double> floors;
  /// The output's mean is expected to be this far above the standing. Only training and the dual bound need it.
  Regression outlook;

  bool operator==(const Rule&) const = default;
};

struct Learnt {
  std::vector<Rule> rules;          ///< There is one for each decision.
  std::vector<Regression> means;    ///< Each is a conditional mean over its discount.
  std::uint64_t default_paths = 0;  ///< If it is not 0, a run takes this many paths unless it is told otherwise.
  Steering steering;
  std::vector<WeightedColumn> columns;  ///< They are by the outputs' columns, if any has weights or contributions.

  // The rest is what a result must allow for.

  /// No rule is better than this one by more than the gap. It is a NaN if there is no bound.
  double gap = std::numeric_limits<double>::quiet_NaN(), gap_error = 0;
  std::uint64_t dual_paths = 0;
  /// The conditional means leave this standard error in each estimate, in the order of for_each_interval().
  std::vector<double> errors;
  std::vector<std::string> warnings;
  RareFindings rare;
};

}  // namespace mcsim
