// Each scheme's order, from its errors at two step sizes. Orders come in halves, so each is held to within a quarter.
#include <fmt/core.h>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

/// The root mean square gap to the exact solution on the same Brownian paths, for noise that commutes.
double strong_error(const char* method, int steps) {
  return std::sqrt(estimate_of(fmt::format(R"(
state: {{x: 1, a: 0, b: 0}}
sde: {{dx: 0.1*x*dt + 0.4*x*dW1 + 0.3*x*dW2, da: dW1, db: dW2}}
correlation: [[dW1, dW2, 0.5]]
time: {{end: 1, steps: {}}}
outputs: {{gap: (x - exp(0.1 - 0.37/2 + 0.4*a + 0.3*b))^2}}
run: {{method: {}, refine: false}}
)",
                                           steps, method),
                               40000)
                       .mean);
}

/// The bias of a second moment under noise that does not commute and a drift that
/// depends on t. With m = E[x^2 + y^2], m' = (2t + 0.25 + 0.36) m.
double weak_error(const char* method, int steps) {
  const Estimate moment = estimate_of(fmt::format(R"(
state: {{x: 1, y: 0}}
sde:
  dx: t*x*dt + 0.5*y*dW1 + 0.6*x*dW2
  dy: t*y*dt + 0.5*x*dW1 - 0.6*y*dW2
time: {{end: 1, steps: {}}}
outputs: {{m: x^2 + y^2}}
run: {{method: {}, refine: false}}
)",
                                                  steps, method),
                                      4000000);
  const double bias = std::abs(moment.mean - std::exp(1.61));
  REQUIRE(5 * moment.standard_error < bias);
  return bias;
}

/// The bias of the mean of geometric Brownian motion.
double mean_error(const char* method, int steps) {
  const Estimate x =
      estimate_of(fmt::format("state: {{x: 1}}\nsde: {{dx: x*dt + 0.1*x*dW}}\ntime: {{end: 1, steps: {}}}\n"
                              "outputs: {{y: x}}\nrun: {{method: {}, refine: false}}",
                              steps, method),
                  2000000);
  const double bias = std::abs(x.mean - std::exp(1.0));
  REQUIRE(10 * x.standard_error < bias);
  return bias;
}

void check_order(double (*error)(const char*, int), const char* method, int coarse, int fine, double order) {
  const double measured = std::log(error(method, coarse) / error(method, fine)) / std::log(1.0 * fine / coarse);
  CAPTURE(method, order, measured);
  CHECK(std::abs(measured - order) < 0.25);
}

}  // namespace

TEST_CASE("Euler has strong order 1/2, and Milstein 1", "[lower][stat][slow]") {
  check_order(strong_error, "euler", 8, 128, 0.5);
  check_order(strong_error, "milstein", 8, 128, 1);
}

TEST_CASE("Euler and Milstein have weak order 1, and weak2 has 2", "[lower][stat][slow]") {
  check_order(mean_error, "euler", 4, 16, 1);
  check_order(mean_error, "milstein", 4, 16, 1);
  check_order(mean_error, "weak2", 3, 9, 2);
  check_order(weak_error, "euler", 8, 32, 1);
  check_order(weak_error, "weak2", 3, 9, 2);
}

}  // namespace mcsim::testing
