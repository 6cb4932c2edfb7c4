#include "validation/reference/features.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

#include "models/lower/learning/learnt.hpp"

namespace mcsim::reference {
namespace {

constexpr std::size_t kLongestSorted = 16, kLongestListed = 64, kRoomOfMean = 256;

void append_features(const Value& value, bool is_of_mean, Vector& features) {
  const std::span<const double> x = value.elements();
  if (x.size() <= kLongestListed || (is_of_mean && features.size() + x.size() <= kRoomOfMean))
    features.insert(features.end(), x.begin(), x.end());
  if (x.size() > kLongestSorted) {
    features.push_back(std::accumulate(x.begin(), x.end(), kInfinity, least));
    features.push_back(std::accumulate(x.begin(), x.end(), -kInfinity, greatest));
    features.push_back(static_cast<double>(std::accumulate(x.begin(), x.end(), 0.0L) / x.size()));
  } else if (x.size() > 1 && !value.is_matrix()) {
    const bool has_order = std::ranges::none_of(x, [](double element) { return std::isnan(element); });
    const auto first = features.insert(features.end(), x.begin(), x.end());
    has_order ? std::sort(first, features.end()) : std::fill(first, features.end(), std::nan(""));
  }
}

/// Gives the target as it would be if the path acted and then ended.
double target_after(const Node& act, const Learner& learner, Interpreter& in, Watcher& watcher, const Instant& now) {
  const Interpreter::Supposition supposing(in);
  try {
    in.run(act);
  } catch (const PathFailure&) {
    return std::nan("");
  }
  watcher.look(now);
  return in.evaluate_or_nan(*learner.target).number();
}

double discount_of(const Learner& learner, Interpreter& in) {
  const double discount = learner.discount ? in.evaluate(*learner.discount).number() : 1;
  if (discount > 0 && discount < kInfinity) return discount;
  throw PathFailure("a discount must be above 0", learner.discount->at);
}

}  // namespace

View view_of(const Learner& learner, const Node* act, Interpreter& in, Watcher& watcher, const Instant& now) {
  View view{discount_of(learner, in), {0, 0}};
  // What a draw would bring cannot be known beforehand.
  const bool knows_standing = !learner.target->has(kDraw), knows_gain = knows_standing && act && !act->has(kDraw);
  const double acted = knows_gain ? target_after(*act, learner, in, watcher, now) : 0;

  const Interpreter::Supposition supposing(in);
  watcher.look(now);
  const Interpreter::Standstill still(in);
  const double standing = knows_standing ? in.evaluate_or_nan(*learner.target).number() : 0;
  view.features[kStanding] = learner.sign * standing / view.discount;
  if (knows_gain) view.features[kGain] = learner.sign * (acted - standing) / view.discount;
  for (const auto& [node, shape] : learner.visible)
    append_features(spread(in.evaluate_or_nan(*node), shape), act == nullptr, view.features);
  for (double& x : view.features) x = std::isfinite(x) ? x : 0;
  in.work += 4 * view.features.size();
  return view;
}

}  // namespace mcsim::reference
