// The correlation that a copula gives two inputs, by each measure, and the parameter that gives a wanted one.
//
// An input is a sum of steps, so a covariance is a double sum of the covariances of steps (Hoeffding). Spearman's rho
// is Pearson's of the mid-ranks, and Kendall's tau-b follows from the same covariances of steps.
#pragma once

#include <vector>

#include "models/distributions/marginal.hpp"
#include "models/distributions/pair_copula.hpp"

namespace mcsim {

/// What one measure needs to know of one input under one kind of copula.
class MeasuredInput {
 public:
  MeasuredInput(const Marginal& marginal, Measure measure, const CopulaKind& kind);

  /// It is false for a constant, and under Pearson's measure for a variance that is infinite or too far out to find.
  bool has_correlation() const { return spread_ > 0; }
  bool is_constant() const { return steps_.empty(); }

  /// Both inputs must have a correlation. It rises with the parameter, which lies in [-1, 1].
  double correlation_with(MeasuredInput& other, double parameter);
  /// The target must lie between the correlations at the parameters `least` and 1.
  double parameter_for(MeasuredInput& other, double target, double least);

 private:
  struct Step {
    CopulaPoint at;
    double rise = 0;
  };
  void find_rises(const Marginal& marginal);
  void find_ties(const Marginal& marginal);
  const std::vector<Step>& few_steps();
  const std::vector<double>& hermite_terms(std::size_t count);
  double extreme_covariance(const MeasuredInput& other, bool is_opposed) const;
  double extreme_concordance(const MeasuredInput& other, bool is_opposed) const;
  double concordance(MeasuredInput& other, const PairCopula& copula);

  Measure measure_;
  CopulaKind kind_;
  std::vector<Step> steps_;  ///< Their scores are normal under any copula.
  /// It is the sd of the values or mid-ranks, or for Kendall the root of the chance that two draws differ.
  double spread_ = 0;
  double untied_ = 0;  ///< Two draws fall between different steps with this chance.
  std::vector<Step> few_steps_;
  std::vector<double> hermite_terms_;
};

}  // namespace mcsim
