// The distributions that give vectors.
#include <fmt/core.h>

#include "tests/models/distributions/calls.hpp"
#include "tests/rng/goodness.hpp"
#include "tests/rng/laws/oracle.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::testing {
namespace {

using Columns = std::vector<std::vector<double>>;

constexpr int kVectorPaths = 10'000;

/// On each path, the sum of weight(i) times element i.
std::vector<double> projected(const Columns& columns, const std::function<double(int)>& weight) {
  std::vector<double> sums(columns.front().size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t path = 0; path < sums.size(); ++path) sums[path] += weight(static_cast<int>(i)) * columns[i][path];
  }
  return sums;
}

TEST_CASE("any group of a multinomial's counts is binomial") {
  const Numbers numbers = GENERATE(Numbers::Parameters, Numbers::PerPath);
  const int n = GENERATE(4, 20);
  const auto chance = [=](int i) { return i % 4 == 3 ? 0 : (3 - i % 4) / (1.5 * n); };
  const std::string p = list_of(n, [&](int i) { return fmt::format("{}", chance(i)); });
  const Columns counts = LoweredCall("multinomial(30, " + p + ")", numbers).columns(kVectorPaths);
  CHECK(projected(counts, [](int) { return 1; }) == std::vector(kVectorPaths, 30.0));
  for (int i = 0; i < n; ++i) {
    CHECK(dkw_ratio(counts[i], [&](double k) { return oracle::binomial(k, 30, chance(i)).lower; }) < 1);
  }
  const std::vector<double> even = projected(counts, [](int i) { return i % 2 == 0; });
  CHECK(dkw_ratio(even, [](double k) { return oracle::binomial(k, 30, 2.0 / 3).lower; }) < 1);
  CHECK(dkw_ratio(even, [](double k) { return oracle::binomial(k, 30, 0.68).lower; }) > 1);
}

TEST_CASE("a multinomial keeps a tiny chance beside a large one") {
  const Columns counts = LoweredCall("multinomial(3e18, [1, 1e-18])", Numbers::Parameters).columns(kVectorPaths);
  CHECK(dkw_ratio(counts[1], [](double k) { return oracle::poisson(k, 3).lower; }) < 1);
}

TEST_CASE("each projection of a multivariate normal is normal, for a singular matrix too", "[slow]") {
  const Numbers numbers = GENERATE(Numbers::Parameters, Numbers::PerPath);
  const int n = GENERATE(3, 6, 17);
  const double own = GENERATE(0.0, 0.5);  // 0 leaves the rank 2
  CAPTURE(numbers, n, own);
  const auto cov = [=](int i, int j) { return 1 + 0.1 * (i - 2) * (j - 2) + (i == j ? own : 0); };
  const std::string mean = list_of(n, [](int i) { return std::to_string(i); });
  const std::string matrix =
      list_of(n, [&](int i) { return list_of(n, [&](int j) { return fmt::format("{}", cov(i, j)); }); });
  const Columns x = LoweredCall("multivariate_normal(" + mean + ", " + matrix + ")", numbers).columns(kVectorPaths / 4);
  const std::vector<std::function<double(int)>> weights = {[](int) { return 1; }, [](int i) { return i % 2 - 0.4; },
                                                           [=](int i) { return i == n - 1; },
                                                           [](int i) { return (i == 0) - (i == 1); }};
  for (const auto& weight : weights) {
    double centre = 0;
    double variance = 0;
    for (int i = 0; i < n; ++i) {
      centre += weight(i) * i;
      for (int j = 0; j < n; ++j) variance += weight(i) * weight(j) * cov(i, j);
    }
    CHECK(dkw_ratio(projected(x, weight), [&](double v) { return normal_cdf((v - centre) / std::sqrt(variance)); }) <
          1);
  }
  const std::vector<double> bend = projected(x, [](int i) { return i == 1 ? -2 : i < 3; });
  CHECK((std::ranges::max(bend) < 1e-12) == (own == 0));
}

TEST_CASE("a unit vector has length 1 and no favoured direction") {
  const int n = GENERATE(1, 2, 3, 4, 20);
  CAPTURE(n);
  const Columns x = LoweredCall(fmt::format("unit_vector({})", n), Numbers::Parameters).columns(kVectorPaths);
  for (int path = 0; path < 100; ++path) {
    double square = 0;
    for (const auto& column : x) square += column[path] * column[path];
    CHECK(std::abs(square - 1) < 1e-14);
  }
  const auto cdf = [=](double v) {
    if (n == 1) return v < -1 ? 0 : v < 1 ? 0.5 : 1;
    return oracle::beta((1 + v) / 2, (1 - v) / 2, (n - 1) / 2.0, (n - 1) / 2.0).lower;
  };
  for (const auto& column : x) CHECK(dkw_ratio(column, cdf) < 1);
  CHECK(dkw_ratio(projected(x, [=](int) { return 1 / std::sqrt(n); }), cdf) < 1);
}

TEST_CASE("empirical and categorical pick whole rows") {
  const Numbers numbers = GENERATE(Numbers::Parameters, Numbers::PerPath);
  const int width = GENERATE(2, 20);
  const std::string rows =
      list_of(3, [&](int i) { return list_of(width, [=](int j) { return std::to_string(i + 10 * j); }); });
  for (const bool is_weighted : {false, true}) {
    const std::string call = (is_weighted ? "categorical([1, 0, 3], values=" : "empirical(") + rows + ")";
    const Columns x = LoweredCall(call, numbers).columns(kVectorPaths);
    CHECK(projected(x, [=](int j) { return (j == width - 1) - (j == 0); }) ==
          std::vector(kVectorPaths, 10.0 * (width - 1)));
    const auto cdf = [=](double k) { return k < 0 ? 0 : k >= 2 ? 1 : is_weighted ? 0.25 : (std::floor(k) + 1) / 3; };
    CHECK(dkw_ratio(x[0], cdf) < 1);
  }
}

}  // namespace
}  // namespace mcsim::testing
