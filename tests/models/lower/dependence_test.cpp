// Measures of correlation, Archimedean copulas, vector inputs and the repair of matrices.
#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "models/distributions/symmetric_matrix.hpp"
#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

std::string joined_pair(const std::string& a, const std::string& b, const std::string& entry) {
  return fmt::format("inputs:\n  a: {}\n  b: {}\ncorrelation: [{{of: [a, b], {}}}]\n", a, b, entry);
}

/// The mean of sign(a - a') sign(b - b') over two independent copies is Kendall's tau-a.
Estimate concordance_of(const std::string& a, const std::string& b, const std::string& entry) {
  return estimate_of(fmt::format("inputs:\n  a: {0}\n  b: {1}\n  c: {0}\n  d: {1}\n"
                                 "correlation: [{{of: [a, b], {2}}}, {{of: [c, d], {2}}}]\n"
                                 "outputs: {{y: sign(a - c)*sign(b - d)}}",
                                 a, b, entry),
                     200'000);
}

double reported_pearson(const std::string& pair) {
  return lower(read_model_text(pair + "outputs: {y: a}")).input_correlations().at(0).pearson;
}

}  // namespace

TEST_CASE("the Pearson correlation of a copula's number agrees with closed forms", "[lower]") {
  const std::string skewed = "lognormal(mean=10, sd=20)";
  for (const double rho : {-0.999, -0.5, 0.3, 0.9, 0.999}) {
    const std::string entry = fmt::format("matrix: {}", rho);
    const double pi = std::numbers::pi;
    const double tolerance = std::abs(rho) < 0.99 ? 1e-4 : 1e-3;
    check_near({reported_pearson(joined_pair(skewed, skewed, entry)),
                reported_pearson(joined_pair("uniform()", "uniform(3, 5)", entry))},
               {(std::pow(5, rho) - 1) / 4, 6 / pi * std::asin(rho / 2)}, tolerance);
    // The signs of any elliptical pair have Sheppard's correlation.
    for (const char* copula : {"", ", copula: t, df: 3"}) {
      check_near({reported_pearson(joined_pair("bernoulli(0.5)", "bernoulli(0.5)", entry + copula))},
                 {2 / pi * std::asin(rho)}, 1e-6);
    }
    check_near({reported_pearson(joined_pair("student_t(5)", "student_t(5)", entry + ", copula: t, df: 5"))}, {rho},
               1e-3);
  }
  CHECK(std::isnan(reported_pearson(joined_pair("student_t(2)", "normal()", "matrix: 0.5"))));
}

TEST_CASE("reporting a correlation does not make the program depend on the inputs' arguments", "[lower]") {
  const auto observations = [](const std::string& entry) {
    const std::string pair = joined_pair("poisson(m)", "uniform()", entry);
    return lower(read_model_text("parameters: {m: 2}\n" + pair + "outputs: {y: a}")).observations.size();
  };
  CHECK(observations("matrix: 0.5") + 1 == observations("matrix: 0.5, measure: spearman"));
}

TEST_CASE("inputs get the Pearson correlation that is stated", "[lower][stat]") {
  for (const char* copula : {"", ", copula: t, df: 3"}) {
    for (const double r : {-0.5, 0.0, 0.7}) {
      const std::string entry = fmt::format("matrix: {}, measure: pearson{}", r, copula);
      CAPTURE(entry);
      // The second input has the mean 2 and the variance 6.
      const std::string pair = joined_pair("poisson(1)", "empirical([0, 6, 0, 2])", entry);
      CHECK(is_consistent(estimate_of(pair + "outputs: {y: (a - 1)*(b - 2)/sqrt(6)}", 200'000), r));
    }
  }
}

TEST_CASE("ranks allow for ties", "[lower][stat]") {
  // The mid-ranks of a yes or no are linear in it, and two draws of it differ with the chance 2 p q.
  for (const char* copula : {"", ", copula: t, df: 3"}) {
    const std::string pair =
        joined_pair("bernoulli(0.2)", "uniform()", fmt::format("matrix: -0.5, measure: spearman{}", copula));
    CHECK(is_consistent(estimate_of(pair + "outputs: {y: (a - 0.2)/0.4*(b - 0.5)*sqrt(12)}", 200'000), -0.5));
  }
  for (const char* copula : {"gaussian", "t, df: 3", "clayton", "gumbel", "frank"}) {
    const std::string entry = fmt::format("matrix: 0.45, measure: kendall, copula: {}", copula);
    CAPTURE(entry);
    CHECK(is_consistent(concordance_of("bernoulli(0.2)", "uniform()", entry), 0.45 * std::sqrt(0.32)));
    CHECK(is_consistent(concordance_of("bernoulli(0.2)", "randint(1, 4)", entry), 0.45 * std::sqrt(0.32 * 0.75)));
  }
}

TEST_CASE("each copula has the Kendall's tau that is stated", "[lower][stat]") {
  for (const std::string copula : {"gaussian", "t, df: 3", "clayton", "gumbel", "frank"}) {
    for (const double tau : {-0.6, 0.0, 0.05, 0.5, 0.98}) {
      if (tau < 0 && copula == "gumbel") continue;
      const std::string entry = fmt::format("matrix: {}, measure: kendall, copula: {}", tau, copula);
      CAPTURE(entry);
      CHECK(is_consistent(concordance_of("normal()", "uniform()", entry), tau));
    }
  }
}

TEST_CASE("a long vector has its Archimedean copula's distribution function", "[lower][stat]") {
  const auto all_below = [](const std::string& copula) {
    return estimate_of("inputs: {u: 'uniform(0, zeros(20) + 1)'}\ncorrelation: [{of: [u], matrix: 0.5, copula: " +
                           copula + "}]\noutputs: {y: max(u) < 0.8}",
                       100'000);
  };
  // Theta is 2 for the first two, and 5.73628 for Frank's.
  CHECK(is_consistent(all_below("clayton"), 1 / std::sqrt(20 / 0.64 - 19)));
  CHECK(is_consistent(all_below("gumbel"), std::pow(0.8, std::sqrt(20))));
  const double whole = std::expm1(-5.73628);
  CHECK(is_consistent(all_below("frank"),
                      -std::log1p(whole * std::pow(std::expm1(-0.8 * 5.73628) / whole, 20)) / 5.73628));
}

TEST_CASE("a vector's elements are rows of the matrix, also if its arguments are random", "[lower][stat]") {
  const std::string model =
      "inputs: {s: uniform(), z: normal(), x: 'normal([0, 0], 1 + 0*s)'}\n"
      "correlation: [{of: [z, x], matrix: [[1, 0.2, -0.6], [0.2, 1, 0.4], [-0.6, 0.4, 1]]}]\n"
      "outputs: {y: '[z*x[0], z*x[1], x[0]*x[1]]'}";
  const Values due = {0.2, -0.6, 0.4};
  for (std::size_t i = 0; i < due.size(); ++i) CHECK(is_consistent(estimate_of(model, 50'000, i), due[i]));
}

TEST_CASE("correlations that cannot be had are refused", "[lower]") {
  const auto refuses = [](const std::string& law, const std::string& entry, const std::string& words) {
    check_fault(joined_pair(law, law, entry) + "outputs: {y: a}", words);
  };
  refuses("lognormal(mean=10, sd=20)", "matrix: -0.5, measure: pearson", "from -0.2000 to 1.0000");
  refuses("bernoulli(0.1)", "matrix: -0.5, measure: kendall", "from -0.1111 to 1.0000");
  refuses("student_t(2)", "matrix: 0.5, measure: pearson", "variance is infinite");
  refuses("normal()", "matrix: -0.5, copula: gumbel", "from 0 to 1");
  refuses("normal()", "matrix: 0.5, copula: frank, measure: pearson", "Kendall's tau");
  refuses("bernoulli([0.1, 0.5])", "matrix: 0.2, copula: frank, measure: kendall", "their ties differ");
  refuses("normal([0, 0], 1)", "matrix: -0.5", "least eigenvalue is -0.5");
}

TEST_CASE("the nearest correlation matrix is found, and used only if it is near or asked for", "[lower]") {
  // By symmetry the answer has x beside the diagonal and 2 x^2 - 1 in the corners, where 4 x^3 - x = 1.
  const double x = 0.76068985;
  check_near(nearest_correlation({1, 1, 0, 1, 1, 1, 0, 1, 1}, 3), {1, x, 2 * x * x - 1, x, 1, x, 2 * x * x - 1, x, 1},
             1e-6);

  const auto noise = [](const std::string& keys) {
    return "state: {x: zeros(3)}\nsde: {dx: dW}\ntime: {end: 1}\noutputs: {y: x}\nnoise: {dW: {size: 3, " + keys + "}}";
  };
  const auto warning = [&](const std::string& keys) { return lower(read_model_text(noise(keys))).warnings.at(0); };
  const std::string far = "correlation: [[1, 1, 0], [1, 1, 1], [0, 1, 1]]";
  check_fault(noise(far), "least eigenvalue is -0.414, and most at fault are dW[");
  CHECK(warning(far + ", repair: true").find("largest change is 0.24") != std::string::npos);
  CHECK(warning("correlation: -0.504").find("from -0.504 to -0.5") != std::string::npos);
  check_fault(noise("correlation: -0.506"), "least eigenvalue is -0.012");
}

TEST_CASE("a probability within 1e-12 of its range is in it", "[lower]") {
  CHECK(value_of("[bernoulli(-9e-13), binomial(5, 1 + 9e-13), geometric(1 + 9e-13), negative_binomial(2, 1 + 9e-13), "
                 "categorical([-9e-13, 1])]") == Values{0, 5, 0, 0, 1});
  for (const std::string call : {"bernoulli(-2e-12)", "geometric(1 + 2e-12)", "categorical([-1e-13, 2e-13])"})
    check_fault("outputs: {y: '" + call + "'}", "must be");
}

}  // namespace mcsim::testing
