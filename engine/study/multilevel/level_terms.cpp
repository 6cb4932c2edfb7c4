#include "engine/study/multilevel/level_terms.hpp"

#include <algorithm>
#include <span>

#include "engine/estimate/means.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// The cost is in steps of the coarsest grid. From level 1 on, a path runs on two grids.
double cost_of_level(std::size_t level) { return level == 0 ? 1 : 1.5 * static_cast<double>(1ULL << level); }

/// Gives the ratio by which the gaps shrink from one level to the next: the least mean ratio from any gap that stands
/// clear of its noise to the last, between those of the orders 1/2 and `order`. With no such gap it is the slowest.
double decay_ratio(const std::vector<LevelTerm>& terms, int order) {
  const std::size_t last = terms.size() - 1;
  const double slowest = rng::sqrt(2.0);
  const double end = std::max(rng::abs(terms[last].estimate.mean), terms[last].estimate.standard_error);
  double ratio = 1 << order;
  bool is_seen = false;
  for (std::size_t level = 1; level < std::max<std::size_t>(2, last - 1); ++level) {
    const Estimate& gap = terms[level].estimate;
    if (!(rng::abs(gap.mean) > 2 * gap.standard_error)) continue;
    is_seen = true;
    if (end > 0) ratio = std::min(ratio, rng::pow(rng::abs(gap.mean) / end, 1 / static_cast<double>(last - level)));
  }
  return is_seen ? std::max(ratio, slowest) : slowest;
}

}  // namespace

Estimate sum_of_levels(const std::vector<LevelTerm>& terms) {
  Estimate sum = terms[0].estimate;
  for (const LevelTerm& term : std::span(terms).subspan(1)) {
    if (term.estimate.count < 2) continue;
    sum.count += term.estimate.count;
    sum.mean += term.estimate.mean;
    sum.standard_error = rng::hypot(sum.standard_error, term.estimate.standard_error);
    sum.degrees_of_freedom = std::min(sum.degrees_of_freedom, term.estimate.degrees_of_freedom);
  }
  return sum;
}

void allow_for_unseen_hits(Estimate& term, double range) {
  if (!is_all_zero(term) && !rests_on_few_paths(term)) return;
  const double hit = term.sd > 0 ? std::max(term.max - term.mean, term.mean - term.min) : range;
  term.standard_error = rng::hypot(term.standard_error, 1.85 * hit / static_cast<double>(term.count));
}

double remaining_bias(const std::vector<LevelTerm>& terms, int order, double errors) {
  const std::size_t last = terms.size() - 1;
  if (last < 2 || terms[last].estimate.count < 2) return kMissing;
  const auto gap = [&](std::size_t level) {
    return rng::abs(terms[level].estimate.mean) + errors * terms[level].estimate.standard_error;
  };
  const double ratio = decay_ratio(terms, order);
  return std::max(gap(last), gap(last - 1) / ratio) / (ratio - 1);
}

std::vector<double> optimal_paths(const std::vector<LevelTerm>& terms, double error) {
  std::vector<double> sds;
  double effort = 0;
  for (const LevelTerm& term : terms) {
    const double sd = term.estimate.standard_error * rng::sqrt(static_cast<double>(term.estimate.count)) / error;
    // Gaps that are seldom other than 0 may show none in a few paths.
    const double least = sds.size() < 2 ? 0 : sds.back() / 3;
    sds.push_back(sd > least ? sd : least);
    effort += sds.back() * rng::sqrt(cost_of_level(sds.size() - 1));
  }
  std::vector<double> paths;
  paths.reserve(sds.size());
  for (const double sd : sds) paths.push_back(sd > 0 ? effort * sd / rng::sqrt(cost_of_level(paths.size())) : 0);
  return paths;
}

}  // namespace mcsim
