#include "models/distributions/marginal.hpp"

#include <cmath>
#include <cstdint>

#include "models/distributions/distributions.hpp"
#include "models/ir/evaluator.hpp"

namespace mcsim {
namespace {

constexpr double kScoreSpacing = 0x1p-6;
constexpr double kScoreResolution = 0x1p-32;

/// Evaluates the very code that the paths run. The score is passed as the number of a path.
class ScoreMap {
 public:
  explicit ScoreMap(const FixedCall& fixed) {
    const ir::Builder::At at(builder_, fixed.call.at);
    std::vector<Tensor> arguments;
    arguments.reserve(fixed.arguments.size());
    for (const auto& [shape, values] : fixed.arguments) arguments.push_back(host_tensor(builder_, shape, values));
    builder_.program().columns = 1;
    builder_.in_path(builder_.program().init, [&] {
      const ir::Value score = builder_.path_index() * kScoreResolution - kFarthestScore;
      builder_.record(0.0, distribution_at_normal_score(builder_, fixed.call, arguments, score));
    });
  }

  double operator()(double score) {
    return evaluator_.run_path(0, static_cast<std::uint64_t>((score + kFarthestScore) / kScoreResolution)).columns[0];
  }

 private:
  ir::Builder builder_;
  ir::Evaluator evaluator_{builder_.program()};
};

/// Adds the steps between two scores, by bisection. The value at `low` is the last one so far.
void add_steps(Marginal& marginal, ScoreMap& map, double low, double high, double at_high) {
  const double at_low = marginal.values.back();
  if (at_high == at_low) return;
  const auto add = [&](double cut, double value) {
    marginal.cuts.push_back(cut);
    marginal.values.push_back(value);
  };
  const double middle = (low + high) / 2;
  if (!marginal.is_discrete || high - low <= kScoreResolution || std::abs(middle) > 8) return add(middle, at_high);
  const double at_middle = map(middle);
  if (at_middle != at_low && at_middle != at_high) {
    // Steps this close together are as good as a continuous rise.
    add((low + middle) / 2, at_middle);
    return add((middle + high) / 2, at_high);
  }
  at_middle == at_low ? add_steps(marginal, map, middle, high, at_high)
                      : add_steps(marginal, map, low, middle, at_high);
}

}  // namespace

Marginal tabulate_marginal(const FixedCall& fixed) {
  ScoreMap map(fixed);
  Marginal marginal{.values = {map(-kFarthestScore)}, .is_discrete = is_discrete_distribution(fixed.call.name)};
  for (int i = 0; i * kScoreSpacing < 2 * kFarthestScore; ++i) {
    const double low = i * kScoreSpacing - kFarthestScore;
    add_steps(marginal, map, low, low + kScoreSpacing, map(low + kScoreSpacing));
  }
  return marginal;
}

}  // namespace mcsim
