// Boost.Math's distribution functions, instantiated once, in long double.
#pragma once

namespace mcsim::oracle {

struct Tails {
  double lower, upper;
};

Tails gamma(double x, double shape);
/// The smaller of x and y = 1 - x is taken as exact.
Tails beta(double x, double y, double a, double b);
Tails student_t(double t, double df);
/// For df = 0 it is a sum over the Poisson count, since Boost refuses that.
Tails noncentral_chi_squared(double x, double df, double nc);
Tails inverse_gaussian(double x, double mean, double shape);

// These take any real k.
Tails poisson(double k, double mean);
Tails binomial(double k, double n, double p);
Tails negative_binomial(double k, double n, double p);

}  // namespace mcsim::oracle
