#include "models/lower/reactions/coupled_counts.hpp"

namespace mcsim {

using ir::Value;

// A large mean takes the expansion of Giles, "Approximation of the inverse Poisson cumulative distribution function"
// (2016), whose error falls as mean^-3/2 of one count. A small one adds up the probabilities.
Value poisson_at_normal_score(ir::Builder& builder, Value mean, Value z) {
  constexpr double kLargeMean = 10;
  constexpr int kMostSmallCount = 60;
  const auto expanded = [&] {
    const Value root = sqrt(mean), square = z * z;
    const Value third = fma(fma(square, 1.0 / 270, 7.0 / 810), square, -8.0 / 405);
    const Value second = -z * fma(square, 1.0 / 72, 1.0 / 36);
    return pos(floor(fma(root, z, mean) + fma(square, 1.0 / 6, 1.0 / 3) + (second + third / root) / root));
  };
  const auto summed = [&] {
    const ir::Variable count = builder.variable(), chance = builder.variable(), left = builder.variable();
    builder.set(count, 0);
    builder.set(chance, exp(-mean));
    builder.set(left, compute(ir::Op::NormCdf, {z}));
    builder.loop(kMostSmallCount, [&](Value k, ir::Label search) {
      builder.set(left, builder.get(left) - builder.get(chance));
      builder.branch(builder.get(left) <= 0, [&] { builder.leave(search); });
      builder.set(count, k + 1);
      builder.set(chance, builder.get(chance) * mean / (k + 1));
    });
    return builder.get(count);
  };
  return builder.choose(mean >= kLargeMean, expanded, summed);
}

}  // namespace mcsim
