// All that the reference and the statistical tests take from Boost.Math and Boost.Random, compiled once.
#pragma once

#include <cstdint>
#include <random>

namespace mcsim::reference {

/// P(X <= x) or P(X > x). Far out in the upper tail only the second keeps its digits.
enum class Side { Below, Above };

inline Side opposite(Side side) { return side == Side::Below ? Side::Above : Side::Below; }

/// Of the standard laws, with scale 1. Each quantile inverts the tail on the same side.
double normal_tail(double x, Side side);
double normal_quantile(double p, Side side);
double gamma_tail(double shape, double x, Side side);
double gamma_quantile(double shape, double p, Side side);
double beta_tail(double a, double b, double x, Side side);
double beta_quantile(double a, double b, double p, Side side);
double student_tail(double df, double x, Side side);
double student_quantile(double df, double p, Side side);
double noncentral_chi_squared_tail(double df, double nc, double x, Side side);

class Random {
 public:
  /// Different streams of one seed are unrelated.
  void restart(std::uint64_t seed, std::uint64_t stream);

  /// In (0, 1).
  double uniform() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }
  /// One of 0, 1, ... count - 1.
  double below(double count);
  double normal();
  double exponential();
  double gamma(double shape);
  double beta(double a, double b);
  double poisson(double mean);
  double binomial(double n, double p);

 private:
  double log_gamma(double shape);

  std::mt19937_64 engine_;
};

}  // namespace mcsim::reference
