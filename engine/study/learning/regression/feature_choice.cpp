#include "engine/study/learning/regression/feature_choice.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>

namespace mcsim::learning {
namespace {

constexpr int kSurveyedOccasions = 6;
constexpr std::size_t kMostFeaturesOfRule = 24;
/// Where a mean needs this many features, its spread is likely shared among more, each of which is hard to tell from
/// chance.
constexpr std::size_t kManyFeatures = 12;
/// A feature is needed if its chi-squared is above the first for each term, and by the second in all. The margins are
/// wide, since the noise differs between paths.
constexpr double kByChance = 2.5, kMargin = 10;

/// Adds each product of `degree` factors among the first `count` features, but for powers of one, which its curve
/// covers.
void add_products(Basis& basis, int degree, int count) {
  std::vector<int> factors;
  const std::function<void(int)> extend = [&](int least) {
    if (std::ssize(factors) == degree) {
      if (factors.front() != factors.back()) basis.products.push_back(factors);
      return;
    }
    for (int next = least; next < std::min(count, basis.size()); ++next) {
      factors.push_back(next);
      extend(next);
      factors.pop_back();
    }
  };
  extend(0);
}

Basis basis_on(const Ranking& ranking, std::size_t features, int knots, std::size_t paths) {
  constexpr std::size_t kMostCells = 32, kPathsACell = 128;
  Basis basis{ranking.features, knots};
  basis.features.resize(std::min(features, basis.features.size()));
  for (const Basis::Split& split : ranking.whole) {
    const auto cells = static_cast<std::size_t>(basis.cells()) * split.count;
    if (cells <= std::min(kMostCells, paths / kPathsACell)) basis.splits.push_back(split);
  }
  return basis;
}

}  // namespace

bool FeatureSurvey::Example::is_new(int term) const { return sums[term][term] > 1e-9 * own[term]; }

void FeatureSurvey::Example::take_out(int term) {
  if (!is_new(term)) return;
  const std::vector<double> pivot = sums[term];
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double factor = pivot[i] / pivot[term];
    for (std::size_t j = 0; j < sums.size(); ++j) sums[i][j] -= factor * pivot[j];
  }
}

FeatureSurvey::Example FeatureSurvey::Example::part(const std::vector<int>& kept) const {
  Example small;
  for (const int i : kept) {
    small.own.push_back(own[i]);
    std::vector<double>& row = small.sums.emplace_back();
    for (const int j : kept) row.push_back(sums[i][j]);
  }
  return small;
}

FeatureSurvey::FeatureSurvey(const Occasions::Site& site)
    : times_(site.times), is_of_mean_(site.choice < 0), keeps_payoff_(!is_of_mean_ && site.sees_payoff) {
  for (int i = site.sees_payoff ? kGain : kStanding + 1; i < std::ssize(site.features); ++i) {
    if (!site.features[i].is_ignored && !site.features[i].is_hidden) candidates_.push_back(i);
  }
  if (candidates_.empty()) candidates_.push_back(kStanding + 1);
  ranges_.resize(candidates_.size());
}

// The last occasion of a decision that stops tells nothing, so the one before it stands in.
bool FeatureSurvey::wants(int own) const {
  const int spacing = std::max(1, (times_ + kSurveyedOccasions - 2) / kSurveyedOccasions);
  return times_ <= kSurveyedOccasions || (own < times_ - 1 && (times_ - 2 - own) % spacing == 0);
}

void FeatureSurvey::add(const Observations& data, int effort) {
  constexpr std::size_t kPaths = 24'576, kManyCandidates = 64;
  const std::size_t share = kPaths * effort / std::min(times_, kSurveyedOccasions);
  const bool is_thorough = effort > 1;
  const std::size_t width = std::clamp<std::size_t>(candidates_.size(), 16, is_thorough ? kManyCandidates : SIZE_MAX);
  const Observations sample = data.first(std::max<std::size_t>(share * 16 / width, 512));
  if (sample.paths.size() < 2) return;
  Basis basis{candidates_,
              is_thorough ? (candidates_.size() <= 16 ? 7 : 3) : (candidates_.size() <= kManyCandidates ? 3 : 0)};
  int lead = -1;
  for (int i = 0; i < basis.size(); ++i) {
    const double* x = data.x[candidates_[i]];
    Range& range = ranges_[i];
    for (const std::uint32_t path : sample.paths) {
      range = {range.is_seen ? std::min(range.low, x[path]) : x[path],
               range.is_seen ? std::max(range.high, x[path]) : x[path],
               range.is_whole && std::floor(x[path]) == x[path], true};
      if (lead < 0 && std::abs(x[path] - x[sample.paths[0]]) > 1e-9 * std::abs(x[path])) lead = i;
    }
  }
  if (lead < 0) return;
  // A feature may matter only by the way in which it changes the effect of another.
  for (int i = 0; i < basis.size(); ++i) basis.products.push_back({lead, i});
  std::vector<double> row(basis.width());
  lay_out_frame(basis, sample, row);
  NormalEquations equations(basis, row);
  equations.add(sample);

  Example& example = examples_.emplace_back(Example{.paths = static_cast<double>(sample.paths.size())});
  for (int i = 0; i <= equations.terms(); ++i) {
    std::vector<double>& sums = example.sums.emplace_back();
    for (int j = 0; j <= equations.terms(); ++j) sums.push_back(equations.sum(i, j));
    example.own.push_back(sums[i]);
  }
  for (int i = 0; i < basis.size(); ++i) {
    std::vector<int>& terms = example.terms.emplace_back(equations.terms_of_curve());
    std::iota(terms.begin(), terms.end(), 1 + i * equations.terms_of_curve());
    // What varies only by rounding, as the difference of two running totals may, counts as constant.
    example.own[terms[0]] += 1e-12 * example.paths * row[i] * row[i];
    terms.push_back(equations.terms() - basis.size() + i);
  }
  example.take_out(0);
}

/// Gives how far the candidate's chi-squared is above what chance may give, or -infinity if it adds no linear term.
double FeatureSurvey::score_of(const std::vector<Example>& examples, std::size_t candidate) {
  double of_line = -kMargin, of_curve = -kMargin;
  bool is_new = false;
  for (const Example& example : examples) {
    std::vector<int> kept = example.terms[candidate];
    if (!example.is_new(kept[0])) continue;
    is_new = true;
    kept.push_back(static_cast<int>(example.sums.size()) - 1);
    Example small = example.part(kept);
    const double& left = small.sums.back().back();
    const double variance = (std::max(left, 0.0) + 1e-12 * small.own.back()) / example.paths;
    for (int term = 0; term + 1 < std::ssize(kept); ++term) {
      const double before = left, chance = small.is_new(term) ? kByChance : 0;
      small.take_out(term);
      const double excess = (before - left) / variance - chance;
      if (std::isfinite(excess)) of_curve += excess;
      if (std::isfinite(excess) && term == 0) of_line += excess;
    }
  }
  return is_new ? std::max(of_line, of_curve) : -HUGE_VAL;
}

Ranking FeatureSurvey::ranking() const {
  Ranking ranking;
  std::vector<Example> examples = examples_;
  std::vector<double> scores(candidates_.size());
  const auto has_room = [&] {
    return ranking.features.size() < std::max(kMostFeaturesOfRule, is_of_mean_ ? 2 * ranking.needed : 0);
  };
  for (bool is_needed = true; has_room();) {
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = score_of(examples, i);
    for (std::size_t i = 0; keeps_payoff_ && ranking.features.empty() && i < scores.size(); ++i) {
      if (candidates_[i] <= kStanding && scores[i] > -HUGE_VAL) scores[i] = HUGE_VAL;
    }
    const auto best = std::max_element(scores.begin(), scores.end()) - scores.begin();
    if (scores[best] == -HUGE_VAL) break;
    const double least_score = is_of_mean_ && ranking.needed >= kManyFeatures ? -kMargin : 0;
    is_needed = is_needed && (scores[best] > least_score || ranking.features.empty());
    ranking.features.push_back(candidates_[best]);
    for (Example& example : examples) {
      if (!example.is_new(example.terms[best][0])) continue;
      for (const int term : example.terms[best]) example.take_out(term);
    }
    if (!is_needed) continue;
    ++ranking.needed;
    if (const Range& range = ranges_[best]; range.is_whole && range.high - range.low < 1024)
      ranking.whole.push_back({candidates_[best], range.low, static_cast<int>(range.high - range.low) + 1});
  }
  // The standing is a function of the other features, so unless it is needed it adds nothing that they cannot.
  ranking.features.erase(std::remove(ranking.features.begin() + static_cast<std::ptrdiff_t>(ranking.needed),
                                     ranking.features.end(), kStanding),
                         ranking.features.end());
  if (ranking.features.empty()) ranking = {{candidates_[0]}, 1};
  return ranking;
}

std::vector<Ranking> rankings_of(const std::vector<FeatureSurvey>& surveys) {
  std::vector<Ranking> rankings(surveys.size());
  std::ranges::transform(surveys, rankings.begin(), &FeatureSurvey::ranking);
  return rankings;
}

Basis basis_for_rule(const Ranking& ranking, std::size_t paths) {
  // The payoff has the margin's corners. Without it, a lone curve must find them.
  const bool is_unaided = ranking.needed == 1 && ranking.features[0] > kStanding;
  Basis basis = basis_on(ranking, ranking.needed, is_unaided ? 31 : 7, paths);
  add_products(basis, 2, 6);
  add_products(basis, 3, 2);
  return basis;
}

Basis basis_for_mean(const Ranking& ranking, std::size_t paths) {
  Basis basis = basis_on(ranking, ranking.needed, ranking.needed <= 2 ? 15 : 7, paths);
  basis.has_range = true;
  basis.has_index = basis.size() > 1;
  add_products(basis, 2, 6);
  add_products(basis, 3, 3);
  return basis;
}

Basis richer_basis_for_mean(const Ranking& ranking, std::size_t paths) {
  constexpr std::size_t kFurtherFeatures = 3;
  Basis basis = ranking.needed < 2 * kManyFeatures
                    ? basis_on(ranking, ranking.needed + kFurtherFeatures, ranking.needed <= 2 ? 31 : 15, paths)
                    : basis_on(ranking, ranking.needed * 3 / 2, 7, paths);
  basis.has_range = true;
  basis.has_index = basis.size() > 1;
  add_products(basis, 2, 9);
  add_products(basis, 3, 4);
  add_products(basis, 4, 3);
  add_products(basis, 5, 2);
  return basis;
}

}  // namespace mcsim::learning
