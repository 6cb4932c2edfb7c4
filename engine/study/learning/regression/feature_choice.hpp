// Chooses the features that a regression should use, by what each adds to those before it, and builds a basis on them.
#pragma once

#include <vector>

#include "engine/study/learning/regression/least_squares.hpp"
#include "models/lower/learning/occasions.hpp"

namespace mcsim::learning {

struct Ranking {
  std::vector<int> features;        ///< The most telling comes first. None is a linear function of those before it.
  std::size_t needed = 0;           ///< This many explain more than chance would. There is at least one.
  std::vector<Basis::Split> whole;  ///< These features take a few whole values.
};

/// It is shown the data of a few occasions of one site.
class FeatureSurvey {
 public:
  /// For a decision, the first of kGain and kStanding that varies comes first, whatever it explains.
  explicit FeatureSurvey(const Occasions::Site& site);

  /// Tells whether the survey wants the site's occasion of this number.
  bool wants(int own) const;
  /// Takes in as many of the paths as it can afford, of which `effort` is a multiple.
  void add(const Observations& data, int effort = 1);
  Ranking ranking() const;

 private:
  /// It holds the sums of products of the terms and the target, as the features that are chosen leave them.
  struct Example {
    std::vector<std::vector<double>> sums;
    std::vector<double> own;              ///< These are the diagonal's at first.
    std::vector<std::vector<int>> terms;  ///< Each candidate has these. Its linear one is first.
    double paths = 0;

    bool is_new(int term) const;
    void take_out(int term);
    Example part(const std::vector<int>& kept) const;
  };
  struct Range {
    double low = 0, high = 0;
    bool is_whole = true, is_seen = false;
  };

  static double score_of(const std::vector<Example>& examples, std::size_t candidate);

  int times_;
  bool is_of_mean_, keeps_payoff_;
  std::vector<int> candidates_;
  std::vector<Range> ranges_;
  std::vector<Example> examples_;
};

std::vector<Ranking> rankings_of(const std::vector<FeatureSurvey>& surveys);

Basis basis_for_rule(const Ranking& ranking, std::size_t paths);
Basis basis_for_mean(const Ranking& ranking, std::size_t paths);
/// It has more products, features that did not seem to be needed, and twice the knots unless the features are many.
Basis richer_basis_for_mean(const Ranking& ranking, std::size_t paths);

}  // namespace mcsim::learning
