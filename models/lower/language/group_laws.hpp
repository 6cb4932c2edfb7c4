// The laws of the rows of one correlation matrix, which turn a stated correlation into the copula's parameter and back.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "models/distributions/marginal.hpp"
#include "models/distributions/measures.hpp"
#include "models/distributions/pair_copula.hpp"
#include "models/distributions/spearman.hpp"

namespace mcsim {

/// It keeps nothing of a lowering, so it may outlive one.
class GroupLaws {
 public:
  /// A row is an input, an element of one, or a Brownian increment.
  struct Row {
    std::string name;
    bool is_normal = false, is_discrete = false;
    int law = -1;  ///< Rows with equal laws have equal numbers. It is -1 if the law is not fixed before the run.
  };

  explicit GroupLaws(const CopulaKind& kind) : kind_(kind), from_spearman_(kind.t_df) {}

  void add_row(Row row, std::optional<FixedCall> law = {});
  const std::vector<Row>& rows() const { return rows_; }
  const CopulaKind& kind() const { return kind_; }

  /// Tells whether the parameter for this measure depends on the laws of the two rows.
  bool needs_laws(Measure measure, std::size_t i, std::size_t j) const;
  bool knows_laws(std::size_t i, std::size_t j) const { return rows_[i].law >= 0 && rows_[j].law >= 0; }
  /// Returns the least parameter that the copula takes.
  double least_parameter() const;

  /// Throws InputError if the rows cannot have this correlation. Rows whose laws are not known count as continuous, and
  /// under Pearson's measure as normal.
  double parameter_for(Measure measure, std::size_t i, std::size_t j, double stated, const Position& at);
  /// Returns a NaN if the rows have no such correlation, or if it is not known.
  double correlation_at(Measure measure, std::size_t i, std::size_t j, double parameter);

 private:
  MeasuredInput& measured(Measure measure, std::size_t row);
  double continuous_parameter(Measure measure, double stated);
  double solved_parameter(Measure measure, std::size_t i, std::size_t j, double stated, const Position& at);

  CopulaKind kind_;
  SpearmanInverse from_spearman_;
  std::vector<Row> rows_;
  std::vector<FixedCall> laws_;
  std::map<std::tuple<std::string, std::vector<std::string>, std::vector<std::vector<double>>>, int> law_numbers_;
  std::map<std::pair<Measure, int>, MeasuredInput> measured_;
  std::map<std::tuple<Measure, int, int, double>, double> parameters_, correlations_;
};

}  // namespace mcsim
