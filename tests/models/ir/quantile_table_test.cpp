// The tables of quantiles, against the exact functions.
#include "models/ir/quantile_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "rng/laws.hpp"
#include "rng/math.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::ir {
namespace {

/// The manual states twice this, which leaves room for the error of the exact functions.
constexpr double kTolerance = 5e-12;

class FilledTable {
 public:
  FilledTable(Op op, std::vector<double> shapes) : op_(op), shapes_(std::move(shapes)) {
    fill_table(op, shapes_, entries_);
  }

  /// It is a NaN where the look-up is not good.
  double operator()(double x) const {
    const LookedUp found = look_up(op_, x, std::vector<Value>(shapes_.begin(), shapes_.end()),
                                   [&](Value i) { return entries_.at(static_cast<std::size_t>(i.operand().number)); });
    return found.is_good.is(1) ? found.value.operand().number : rng::not_a_number();
  }

 private:
  Op op_;
  std::vector<double> shapes_;
  std::array<double, kTableSize> entries_ = {};
};

class Seeded {
 public:
  double between(double low, double high) { return low + (high - low) * static_cast<double>(bits_() >> 11) * 0x1p-53; }
  double magnitude(double low, double high) { return std::exp(between(std::log(low), std::log(high))); }

 private:
  std::mt19937_64 bits_{17};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

/// P(X <= x) if `is_lower`, else P(X > x).
double tail_at(Op op, double x, double a, double b, bool is_lower) {
  switch (op) {
    case Op::GammaAtScore:
      return is_lower ? rng::gamma_cdf(x, a) : rng::gamma_survival(x, a);
    case Op::BetaAtScore:
      return is_lower ? rng::beta_cdf(x, 1 - x, a, b) : rng::beta_cdf(1 - x, x, b, a);
    case Op::StudentTAtScore:
      return rng::student_t_cdf(is_lower ? x : -x, a);
    case Op::NoncentralGammaAtScore:
      return is_lower ? rng::noncentral_gamma_cdf(x, a, b) : rng::noncentral_gamma_survival(x, a, b);
    default:
      return is_lower ? rng::inverse_gaussian_cdf(x, a) : rng::inverse_gaussian_survival(x, a);
  }
}

bool has_two_shapes(Op op) { return op == Op::BetaAtScore || op == Op::NoncentralGammaAtScore; }

/// The value has the score's tail, to within the tolerance and 4 ulp, whether or not a table gave it.
bool is_accurate(Op op, double z, double a, double b) {
  const double x = evaluate(op, std::array{z, a, b}.data());
  const double reach = std::max(std::abs(x) * 0x1p-50, 0x1p-1022);
  const double left = tail_at(op, std::isinf(x) ? std::nextafter(x, 0.0) : x - reach, a, b, z < 0);
  const double right = tail_at(op, std::isinf(x) ? x : x + reach, a, b, z < 0);
  const double tail = rng::norm_cdf(-std::abs(z));
  const bool is_inside = op == Op::StudentTAtScore || (x >= 0 && (op != Op::BetaAtScore || x <= 1));
  return is_inside && tail >= std::min(left, right) * (1 - kTolerance) &&
         tail <= std::max(left, right) * (1 + kTolerance);
}

/// Where two cells meet, or a cell meets the exact function, the value falls by no more than that function's own noise.
bool rises_at(Op op, double z, double a, double b) {
  const double before = evaluate(op, std::array{z - 1e-12, a, b}.data());
  const double after = evaluate(op, std::array{z + 1e-12, a, b}.data());
  return after >= before || after >= before - 0x1p-50 * std::abs(before);
}

/// Gives the share of normal scores that the table serves.
double coverage(const std::function<double(double)>& table) {
  constexpr int kLevels = 20'000;
  int served = 0;
  for (int i = 0; i < kLevels; ++i) served += std::isnan(table(rng::norm_ppf((i + 0.5) / kLevels))) ? 0 : 1;
  return static_cast<double>(served) / kLevels;
}

}  // namespace

TEST_CASE("a tabled quantile is accurate and rising, for any shape and far beyond its table") {
  Seeded random;
  for (const Op op : {Op::GammaAtScore, Op::BetaAtScore, Op::StudentTAtScore, Op::InverseGaussianAtScore,
                      Op::NoncentralGammaAtScore}) {
    const bool is_slow = op == Op::NoncentralGammaAtScore;
    for (int law = 0; law < (is_slow ? 8 : 120); ++law) {
      const auto shape = [&] { return law % 2 == 0 ? random.magnitude(0.05, 50) : random.magnitude(1e-4, 1e6); };
      const double a = is_slow && law == 0 ? 0 : shape();
      const double b = has_two_shapes(op) ? shape() : 0;
      std::vector<double> missed;
      for (int i = 0; i < 200; ++i) {
        const double z = i < 190 ? random.between(-7, 7) : random.between(-30, 30);
        if (!is_accurate(op, z, a, b)) missed.push_back(z);
      }
      for (int edge = -26; edge < 26; ++edge) {
        if (!rises_at(op, (edge + 0.5) / 4, a, b)) missed.push_back((edge + 0.5) / 4);
      }
      CAPTURE(name_of(op), a, b, missed);
      CHECK(missed.empty());
    }
  }
}

TEST_CASE("the tabled normal score of a t variable has the variable's tail") {
  Seeded random;
  for (int law = 0; law < 60; ++law) {
    const double df = law == 0 ? 1e300 : random.magnitude(law % 2 == 0 ? 0.5 : 0.05, law % 2 == 0 ? 30 : 1e7);
    double worst = 0;
    for (int i = 0; i < 200; ++i) {
      const double drawn = random.between(-7, 7);
      const double t = rng::student_t_quantile(rng::norm_cdf(drawn), rng::norm_cdf(-drawn), df);
      const double z = evaluate(Op::ScoreOfStudentT, std::array{t, df}.data());
      const double side = t < 0 ? 1 : -1;
      worst = rng::max(worst, std::abs(rng::norm_cdf(side * z) / rng::student_t_cdf(side * t, df) - 1));
    }
    CAPTURE(df);
    CHECK(worst <= kTolerance);
  }
}

TEST_CASE("a table of counts gives the exact count or none, even beside a step") {
  Seeded random;
  for (int law = 0; law < 90; ++law) {
    const Op op = std::array{Op::PoissonQuantile, Op::BinomialQuantile, Op::NegativeBinomialQuantile}.at(law % 3);
    const double size = law < 2 ? 0 : random.magnitude(1e-3, law % 2 == 0 ? 100 : 1e7);
    const double odds = random.magnitude(1e-3, 1e3);
    std::vector<double> shapes = {op == Op::BinomialQuantile ? std::ceil(size) : size};
    if (op != Op::PoissonQuantile) shapes.push_back(op == Op::BinomialQuantile ? odds / (1 + odds) : odds);
    const FilledTable table(op, shapes);
    const auto exact = [&](double z) {
      return evaluate(op, std::array{rng::norm_cdf(z), rng::norm_cdf(-z), shapes.front(), shapes.back()}.data());
    };
    int wrong = 0;
    for (int i = 0; i < 6; ++i) {
      // Bisection closes in on a step, if the two scores have one between them.
      double low = random.between(-7, 0), high = random.between(0, 7);
      const double first = exact(low);
      for (int halving = 0; halving < 50; ++halving) {
        const double z = (low + high) / 2, count = exact(z);
        wrong += std::abs(table(z) - count) > 0 ? 1 : 0;
        (count == first ? low : high) = z;
      }
    }
    CAPTURE(name_of(op), shapes);
    CHECK(wrong == 0);
  }
}

TEST_CASE("tables serve nearly all paths of the usual laws, and none of a law that they cannot fit") {
  const std::vector<std::pair<Op, std::vector<double>>> usual = {{Op::GammaAtScore, {0.5}},
                                                                 {Op::GammaAtScore, {1e4}},
                                                                 {Op::BetaAtScore, {0.5, 0.5}},
                                                                 {Op::BetaAtScore, {1, 5}},
                                                                 {Op::BetaAtScore, {2, 300}},
                                                                 {Op::StudentTAtScore, {3}},
                                                                 {Op::ScoreOfStudentT, {3}},
                                                                 {Op::NoncentralGammaAtScore, {2, 1.5}},
                                                                 {Op::InverseGaussianAtScore, {1}},
                                                                 {Op::PoissonQuantile, {0.1}},
                                                                 {Op::PoissonQuantile, {1000}},
                                                                 {Op::BinomialQuantile, {10, 0.9}},
                                                                 {Op::NegativeBinomialQuantile, {2, 4}}};
  for (const auto& [op, shapes] : usual) {
    CAPTURE(name_of(op), shapes);
    CHECK(coverage(FilledTable(op, shapes)) > 0.9998);
  }
  for (const double shape : {1e-9, 1e20, -1.0, rng::not_a_number()})
    CHECK(coverage(FilledTable(Op::GammaAtScore, {shape})) == 0);
  for (const double z : {-7.0, 7.0, 1e300, -rng::infinity(), rng::not_a_number()})
    CHECK(std::isnan(FilledTable(Op::GammaAtScore, {2})(z)));
}

}  // namespace mcsim::ir
