// Forms, domains and laws with no spread, and the code that a call becomes.
#include "models/distributions/distributions.hpp"
#include "models/syntax/parse.hpp"
#include "tests/models/distributions/calls.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::testing {
namespace {

constexpr Numbers kAllNumbers[] = {Numbers::Literals, Numbers::Parameters, Numbers::PerPath};

void check_complaints(const std::vector<std::pair<std::string, std::string>>& cases, Route route = Route::Sample) {
  for (const auto& [call, words] : cases) {
    for (const Numbers numbers : kAllNumbers) {
      const std::string message = complaint(call, numbers, route);
      CAPTURE(call, numbers, message, words);
      CHECK(message.find(words) != std::string::npos);
    }
  }
}

int path_statements(const std::string& call, Numbers numbers, Route route = Route::Sample) {
  int count = 0;
  const LoweredCall lowered(call, numbers, route);
  for_each_path_statement(lowered.program(), [&](const ir::Statement&) { ++count; });
  return count;
}

TEST_CASE("positional arguments get their names") {
  const Expr call = parse_expression(whole_text("beta(1, 2, max=4, lower=0)", "call"));
  CHECK(distribution_argument_names(call) == std::vector<std::string>{"a", "b", "max", "lower"});
  CHECK(is_elementwise_distribution("beta"));
  CHECK_FALSE(is_elementwise_distribution("empirical"));
}

TEST_CASE("a call that fits no form is refused with the list of forms") {
  check_complaints({
      {"lognormal(10, 2)", "arguments of lognormal must be named"},
      {"lognormal(10, 2)", "lognormal(mu=, sigma=), lognormal(mean=, sd=) or lognormal(p5=, p95=)"},
      {"exponential(2)", "must be named"},
      {"gamma(shape=2)", "fit no form of gamma"},
      {"normal(0, sigma=1)", "normal has no argument 'sigma'"},
      {"normal(0, 1, mean=2)", "fit no form"},
      {"normal(1)", "fit no form"},
      {"beta(1)", "beta(a, b[, min=][, max=])"},
      {"poisson(1, 2)", "fit no form"},
      {"unit_vector(3, lower=0)", "no argument 'lower'"},
      {"categorical(1)", "weights must be a vector"},
      {"categorical([1, 2], values=[1, 2, 3])", "2 weights but 3 values"},
      {"categorical([1, 2], lower=[0, 1])", "lower must be a number"},
      {"empirical(3)", "data must be a vector or a matrix"},
      {"empirical([[1, 2], [3, 4]], lower=2)", "take no lower or upper"},
      {"multinomial([1, 2], [0.5, 0.5])", "n must be a number"},
      {"multivariate_normal([0, 0], [1, 1])", "square matrix"},
      {"multivariate_normal([0, 0, 0], [[1, 0], [0, 1]])", "mean is a vector of 3"},
      {"unit_vector(2.5)", "whole number"},
  });
  check_complaints({{"unit_vector(3)", "no quantile"}, {"empirical([[1, 2], [3, 4]])", "no quantile"}},
                   Route::Quantile);
}

TEST_CASE("an argument outside its domain fails, and is named") {
  check_complaints({
      {"normal(0, -1)", "normal: sd must be finite and at least 0"},
      {"normal(0, -1)", "sd = -1"},
      {"normal(nan, 1)", "mean must be"},
      {"normal(0, inf)", "sd must be"},
      {"normal(p5=2, p95=1)", "p5 must be at most p95"},
      {"normal(0, 1, lower=nan)", "lower must be at most upper"},
      {"normal(0, 1, lower=2, upper=1)", "lower must be at most upper"},
      {"uniform(2, 1)", "min must be at most max"},
      {"loguniform(0, 1)", "min must be"},
      {"randint(0.5, 3)", "whole number"},
      {"randint(3, 2)", "min must be at most max"},
      {"exponential(rate=0)", "rate must be"},
      {"gamma(shape=nan, scale=1)", "shape must be"},
      {"beta(1, 1, min=2)", "min must be at most max"},
      {"pert(1, 7, 6)", "mode must lie"},
      {"bernoulli(1.5)", "between 0 and 1"},
      {"binomial(2.5, 0.5)", "n must be a whole number"},
      {"binomial(2, nan)", "p must be"},
      {"poisson(-1)", "mean must be"},
      {"geometric(0)", "p must be above 0"},
      {"categorical([1, -1, 3])", "at least 0"},
      {"categorical([1, nan, 3])", "at least 0"},
      {"categorical([0, 0])", "sum of the weights"},
      {"categorical([1, inf])", "sum of the weights"},
      {"multinomial(3, [0.5, 0.4])", "must sum to 1"},
      {"multivariate_normal([0, nan], [[1, 0], [0, 1]])", "mean must be"},
      {"multivariate_normal(0, [[1, 0.5], [0.2, 1]])", "symmetric"},
      {"multivariate_normal(0, [[1, 2], [2, 1]])", "semidefinite"},
      {"multivariate_normal(0, [[0, 1], [1, 1]])", "semidefinite"},
      {"multivariate_normal(0, [[1, 0], [0, nan]])", "finite"},
  });
}

TEST_CASE("an interval with no probability fails") {
  for (const char* call : {"uniform(0, 1, lower=1)",
                           "normal(0, 1, lower=1, upper=1)",
                           "normal(0, 1, lower=50, upper=50)",
                           "normal(0, 1, lower=inf)",
                           "normal(0, 1, upper=-inf)",
                           "normal(3, 0, upper=2)",
                           "lognormal(mu=0, sigma=1, upper=0)",
                           "exponential(rate=1, upper=-1)",
                           "pareto(2, 3, upper=2)",
                           "gpd(0, 1, -1, lower=2)",
                           "gev(0, 1, 1, upper=-2)",
                           "gev(0, 1, -1, lower=2)",
                           "beta(2, 2, lower=1)",
                           "gamma(shape=2, scale=1, lower=1e4)",
                           "poisson(0, lower=1)",
                           "poisson(3, lower=1.2, upper=1.8)",
                           "poisson(3, upper=-1)",
                           "binomial(5, 0.5, lower=6)",
                           "binomial(5, 1, upper=4)",
                           "bernoulli(0, lower=1)",
                           "geometric(1, lower=1)",
                           "geometric(0.5, lower=0.2, upper=0.8)",
                           "categorical([1, 0, 1], lower=1, upper=1)",
                           "empirical([1, 5], lower=2, upper=4)"}) {
    check_complaints({{call, "the probability between lower and upper is 0"}});
  }
}

TEST_CASE("a law with no spread gives exactly its value") {
  const std::vector<std::pair<std::string, double>> cases = {{"uniform(0.1, 0.1", 0.1},
                                                             {"loguniform(0.1, 0.1", 0.1},
                                                             {"randint(4, 4", 4},
                                                             {"normal(0.1, 0", 0.1},
                                                             {"normal(p5=0.1, p95=0.1", 0.1},
                                                             {"lognormal(mu=0, sigma=0", 1},
                                                             {"lognormal(mean=7.1, sd=0", 7.1},
                                                             {"lognormal(p5=7.1, p95=7.1", 7.1},
                                                             {"exponential(mean=0", 0},
                                                             {"gamma(mean=0.1, sd=0", 0.1},
                                                             {"beta(2, 3, min=4, max=4", 4},
                                                             {"triangular(2, 2, 2", 2},
                                                             {"pert(2, 2, 2", 2},
                                                             {"student_t(3, loc=2, scale=0", 2},
                                                             {"gumbel(mean=2, sd=0", 2},
                                                             {"noncentral_chi_squared(0, 0", 0},
                                                             {"bernoulli(0", 0},
                                                             {"bernoulli(1", 1},
                                                             {"binomial(0, 0.3", 0},
                                                             {"binomial(9, 0", 0},
                                                             {"binomial(9, 1", 9},
                                                             {"poisson(0", 0},
                                                             {"geometric(1", 0},
                                                             {"negative_binomial(3, 1", 0},
                                                             {"negative_binomial(mean=0, dispersion=2", 0},
                                                             {"categorical([0, 1e-320, 0]", 1},
                                                             {"empirical([3]", 3}};
  for (const auto& [start, value] : cases) {
    for (const char* end : {")", ", lower=0, upper=9)", ", lower=-inf, upper=inf)"}) {
      for (const Route route : {Route::Sample, Route::Quantile, Route::Score}) {
        for (const Numbers numbers : kAllNumbers) {
          CAPTURE(start, end, route, numbers);
          CHECK(LoweredCall(start + end, numbers, route).values(20) == std::vector(20, value));
        }
      }
    }
  }
}

TEST_CASE("a plain draw costs the paths no more than its formula") {
  const int standard = path_statements("normal()", Numbers::Literals);
  CHECK(standard == 3);  // the harness's counter, the draw and the record
  CHECK(path_statements("normal(0, 1)", Numbers::Literals) == standard);
  CHECK(path_statements("normal(3, 2)", Numbers::Literals) == standard + 1);
  CHECK(path_statements("exponential(rate=3)", Numbers::Literals) == standard + 1);
  CHECK(path_statements("bernoulli(0.3)", Numbers::Literals) == standard + 1);
}

TEST_CASE("code does not grow with data") {
  const auto row = [](int n, int i) { return list_of(n, [=](int j) { return i == j ? "1" : "0"; }); };
  const auto calls = [&](int n) {
    const std::string matrix = list_of(n, [&](int i) { return row(n, i); });
    return std::vector{"categorical(" + row(n, 1) + ", values=" + matrix + ")", "empirical(" + row(n, 1) + ", lower=0)",
                       "multinomial(5, " + row(n, 1) + ")", "multivariate_normal(0, " + matrix + ")"};
  };
  for (std::size_t i = 0; i < calls(20).size(); ++i) {
    for (const Numbers numbers : {Numbers::Parameters, Numbers::PerPath}) {
      CHECK(path_statements(calls(20)[i], numbers) == path_statements(calls(60)[i], numbers));
    }
  }
}

}  // namespace
}  // namespace mcsim::testing
