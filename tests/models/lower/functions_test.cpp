// Matrices, slices, dates, functions of laws and the ends of tables.
#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {

TEST_CASE("functions of vectors and matrices have their known values, in setup and on a path") {
  // With `o` on a path, nothing is known before the run.
  const std::string one = GENERATE("parameters: {o: 1}", "inputs: {o: ceil(uniform())}");
  const std::string sections =
      one + "\nlet: {v: 'o*[3, 1, 4, 1]', M: 'o*[[1, 2, 3], [4, 5, 6]]', w: 'o*(range(40)*7 % 10)'}";
  for (const auto& [expression, expected] : std::vector<std::pair<std::string, Values>>{
           {"cumprod(v)", {3, 3, 12, 12}},
           {"diff(v)", {-2, 3, -3}},
           {"argsort(v)", {1, 3, 0, 2}},
           {"argsort(w)[:6]", {0, 10, 20, 30, 3, 13}},
           {"sd(v)", {1.5}},
           {"norm_pdf(o)", {0.24197072451914337}},
           {"outer(v[:2], v[1:3])", {3, 12, 1, 4}},
           {"transpose(M)", {1, 4, 2, 5, 3, 6}},
           {"v[1:]", {1, 4, 1}},
           {"v[-2:99]", {4, 1}},
           {"M[:, o]", {2, 5}},
           {"M[o, :-1]", {4, 5}},
           {"M[1:, 1:][0]", {5, 6}},
           {"sum(w[1:] - w[:-1] - diff(w)) + len(w[3:30])", {27}},
           {"solve(o*[[0, 2], [4, 1]], [6, 7])", {1, 3}},
           {"solve([[0, 2], [4, 1]], o*[6, 7])", {1, 3}},
           {"inv(o*[[2, 1], [1, 1]])", {1, -1, -1, 2}},
           {"cholesky(o*[[4, 2], [2, 10]])", {2, 0, 1, 3}},
           {"cholesky(o*[[1, 1], [1, 1]])", {1, 0, 1, 0}},
           {"date(1970, 1, o)", {0}},
           {"date([2028, 2100], 3, o) - date([2028, 2100], 2, 28)", {2, 1}},
           {"date(2030, 12, 31*o) - date(2026, 1, 2)", {1824}},
       }) {
    CAPTURE(one, expression);
    check_near(value_of(expression, sections), expected);
  }
  const std::string large =
      one + "\nlet: {A: 'o*[[cos(i*j + i) for j in range(7)] for i in range(7)]', L: cholesky(A @ transpose(A))}";
  check_near(value_of("max(abs(A @ solve(A, range(7)) - range(7)))", large), {0}, 1e-10);
  check_near(value_of("max(abs(inv(A) @ A @ A - A))", large), {0}, 1e-10);
  check_near(value_of("max(abs(L @ transpose(L) - A @ transpose(A))) + abs(L[0, 6])", large), {0}, 1e-10);
}

TEST_CASE("the faults of these functions are named") {
  for (const auto& [expression, words] : std::vector<std::pair<std::string, std::string>>{
           {"inv([[1, 2], [2, 4]])", "singular"},
           {"solve([[0.1, 0.3], [0.3, 0.9]], [1, 2])", "singular"},
           {"solve([[1, 2, 3]], [1])", "square"},
           {"cholesky([[1, 2], [2, 1]])", "semidefinite"},
           {"cholesky([[1, 0.5], [0, 1]])", "symmetric"},
           {"[1, 2][2:]", "empty"},
           {"[1, 2][:bernoulli(0.5)]", "known before the run"},
           {"date(2030, 2, 29)", "a day of that month"},
           {"cdf(3, 1)", "a call of a distribution"},
           {"ppf(normal(), 95)", "between 0 and 1"},
       }) {
    check_fault("outputs: {y: '" + expression + "'}", words);
  }
}

TEST_CASE("the names of functions stay free for a model's own") {
  check_near(value_of("sd + date + diff + sd([1, 2, 3]) + inv(0) + ppf",
                      "parameters: {sd: 1, date: 2}\nlet: {diff: 3}\n"
                      "tables: {inv: {x: [0, 1], y: [4, 4]}}\ninputs: {ppf: 5}"),
             {16});
  // Here normal() is a draw for each turn, and must not be taken for a law.
  CHECK(value_of("sd([cdf(normal(), 0) for i in range(20)])", "functions: {'cdf(a, b)': a + b}")[0] > 0.3);
}

TEST_CASE("each law's cdf, ppf and density agree") {
  for (const char* law : {"uniform(1, 3)",
                          "loguniform(1, 9)",
                          "normal(1, 2)",
                          "normal(0, 1, lower=1, upper=2)",
                          "lognormal(mean=2, sd=1)",
                          "exponential(rate=2)",
                          "gamma(shape=2.5, scale=3)",
                          "beta(2, 3, min=1, max=5)",
                          "triangular(0, 1, 4)",
                          "pert(0, 1, 4)",
                          "student_t(3, loc=1, scale=2)",
                          "chi_squared(3)",
                          "noncentral_chi_squared(3, 400)",
                          "noncentral_chi_squared(0.5, 2)",
                          "weibull(1.5, 2)",
                          "pareto(3, 2)",
                          "inverse_gaussian(2, 3)",
                          "gumbel(1, 2)",
                          "logistic(1, 2)",
                          "laplace(1, 2)",
                          "cauchy(1, 2)",
                          "gev(1, 2, -0.2)",
                          "gpd(1, 2, 0.3)"}) {
    CAPTURE(law);
    const std::string points = fmt::format("parameters: {{x: 'ppf({}, [0.1, 0.6, 0.9])'}}", law);
    check_near(value_of(fmt::format("cdf({}, x)", law), points), {0.1, 0.6, 0.9}, 1e-10);
    check_near(
        value_of(fmt::format("log((cdf({0}, x + 1e-5) - cdf({0}, x - 1e-5))/2e-5) - log_density({0}, x)", law), points),
        {0, 0, 0}, 1e-6);
    check_near(value_of(fmt::format("cdf({}, [-inf, inf])", law)), {0, 1});
  }
  for (const char* law : {"randint(1, 6)", "bernoulli(0.3)", "binomial(9, 0.3)", "poisson(3)",
                          "poisson(3, lower=2, upper=5)", "geometric(0.3)", "geometric(1)",
                          "negative_binomial(2.5, 0.4)", "categorical([1, 2, 0, 3])", "empirical([4, 1, 1, 2])"}) {
    CAPTURE(law);
    check_near(value_of(fmt::format(
                   "max(abs(cumsum(exp(log_density({0}, range(-1, 12)))) - cdf({0}, range(-1, 12) + 0.5)))", law)),
               {0});
    check_near(value_of(fmt::format("cdf({0}, ppf({0}, 0.55) - [1, 0]) >= 0.55", law)), {0, 1});
  }
  check_near(value_of("ppf(binomial([5, 7, 9], 0.5), 0.5)"), {2, 3, 4});
  check_near(value_of("ppf(poisson(4), cdf(poisson(4), range(15))) - range(15)"), Values(15));
  check_near(value_of("ppf(uniform([1, 2], 5), [0, 1])"), {1, 5});
  check_near(value_of("exp(log_density(weibull(1, 2), [-1, 0]))"), {0, 0.5});
  check_near(value_of("log_density(multivariate_normal([1, 0], [[1, 1], [1, 5]]), [2, 3])"),
             {-1 - std::log(4 * std::numbers::pi)});
}

TEST_CASE("a table is log-linear, and goes on past its ends as it says") {
  const auto curve = [](const std::string& keys) {
    return value_of("f([-1, 0.5, 2, 4])", "tables: {f: {x: [0, 1, 2], y: [1, 4, 8], " + keys + "}}");
  };
  check_near(curve("interpolate: log_linear"), {1, 2, 8, 8});
  check_near(curve("interpolate: log_linear, beyond: linear"), {0.25, 2, 8, 32});
  check_near(curve("beyond: linear"), {-2, 2.5, 8, 16});
  check_near(curve("interpolate: cubic, beyond: linear"), {-1.5, curve("interpolate: cubic")[1], 8, 17});
  const std::string grid = "tables: {f: {x: [0, 1], y: [0, 1], z: [[1, 2], [4, 8]], ";
  check_near(value_of("f(2, -1)", grid + "beyond: linear}}"), {0});
  check_near(value_of("f(0.5, 3)", grid + "beyond: linear, interpolate: log_linear}}"), {16});
  check_near(value_of("f(1 + 1e-15, 0)", grid + "beyond: fail}}"), {4});
  check_fault(grid + "beyond: fail}}\noutputs: {y: 'f(0, 1 + uniform())'}", "table 'f' is read past its ends");
  check_fault("tables: {f: {x: [0, 1], y: [0, 1], interpolate: log_linear}}\noutputs: {y: f(0)}", "above 0");
}

TEST_CASE("a shorter time under a used model is faulted where it was written") {
  const std::string message = fault_of("use: seir\ntime: {end: 100}");
  CAPTURE(message);
  CHECK(message.starts_with("scenario.yaml:2:"));
  CHECK(message.find("infectious: null") != std::string::npos);
  CHECK(fault_of("use: seir\ntime: {end: 100}\noutputs: {infectious: null}") == "no fault");
}

}  // namespace mcsim::testing
