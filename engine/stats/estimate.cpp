#include "engine/stats/estimate.hpp"

#include <algorithm>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <limits>

#include "rng/laws.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

namespace mp = boost::multiprecision;
using BigInt = mp::number<mp::cpp_int_backend<512>, mp::et_off>;  // any size; 512 bits need no allocation

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// mantissa * 2^exponent
struct Dyadic {
  BigInt mantissa;
  int exponent = 0;
};

Dyadic dyadic(const ExactSum& sum) {
  const ExactSum::Canonical canonical = sum.canonical();
  BigInt mantissa = 0;
  for (std::size_t i = canonical.digits.size(); i-- > 0;) (mantissa <<= 32) += canonical.digits[i];
  return {canonical.negative ? -mantissa : mantissa, canonical.exponent};
}

/// The leading 65 to 67 bits of a quotient. The lowest is set if anything follows, so they round as the quotient does.
struct Leading {
  UInt128 bits;
  int exponent;  ///< even
};

Leading leading_bits(const Dyadic& top, const BigInt& bottom) {
  const BigInt magnitude = abs(top.mantissa);
  int shift = 65 + static_cast<int>(msb(bottom)) - static_cast<int>(msb(magnitude));
  shift += (top.exponent - shift) & 1;
  BigInt quotient;
  BigInt remainder;
  divide_qr(magnitude << std::max(shift, 0), bottom << std::max(-shift, 0), quotient, remainder);
  const BigInt high = quotient >> 64;
  const BigInt low = quotient - (high << 64);
  return {UInt128{static_cast<std::uint64_t>(high)} << 64 | static_cast<std::uint64_t>(low) | (remainder != 0 ? 1 : 0),
          top.exponent - shift};
}

/// Rounded once.
double ratio(const Dyadic& top, const BigInt& bottom) {
  if (top.mantissa == 0) return 0;
  const Leading quotient = leading_bits(top, bottom);
  const double magnitude = nearest_double(quotient.bits, quotient.exponent);
  return top.mantissa < 0 ? -magnitude : magnitude;
}

/// The power of two stays outside the root, so the ratio itself need not fit in a double.
double root_of_ratio(const Dyadic& top, const BigInt& bottom) {
  if (top.mantissa == 0) return 0;
  const Leading quotient = leading_bits(top, bottom);
  const double root = rng::sqrt(nearest_double(quotient.bits, 0));
  return nearest_double(static_cast<std::uint64_t>(root * 0x1p24), quotient.exponent / 2 - 24);
}

/// n * sum(x^2) - sum(x)^2, which is n (n - 1) times the variance.
Dyadic scatter(const Moments& moments) {
  const Dyadic sum = dyadic(moments.sum);
  const Dyadic squares = dyadic(moments.squares);
  const int exponent = std::min(squares.exponent, 2 * sum.exponent);
  return {(squares.mantissa * moments.count << (squares.exponent - exponent)) -
              (sum.mantissa * sum.mantissa << (2 * sum.exponent - exponent)),
          exponent};
}

/// Within [0, 1], x^2 < x except at the ends.
bool is_binary(const Moments& moments) {
  return moments.min >= 0 && moments.max <= 1 && moments.sum == moments.squares;
}

/// Wilson's score interval with the continuity correction (Newcombe 1998, method 4). Without the correction, a 95%
/// interval holds the truth as seldom as 84% of the time when hits are rare.
std::array<double, 2> binomial_interval(double hits, double n, double z) {
  const auto bound = [&](double k, double side) {
    return (k + z * z / 2 + side * z * rng::sqrt(k * (n - k) / n + z * z / 4)) / (n + z * z);
  };
  return {hits == 0 ? 0 : bound(hits - 0.5, -1), hits == n ? 1 : std::min(1.0, bound(hits + 0.5, 1))};
}

std::uint64_t paths_in_batch(std::uint64_t batch, std::uint64_t paths) {
  constexpr std::uint64_t kRound = std::uint64_t{2} * kTallyBatches;
  return paths / kRound * 2 + std::clamp(paths % kRound, 2 * batch, 2 * batch + 2) - 2 * batch;
}

}  // namespace

double Estimator::student_factor(std::uint64_t count) {
  const auto [entry, is_new] = student_factors_.try_emplace(count);
  if (is_new) entry->second = rng::student_t_quantile(1 - tail_, tail_, static_cast<double>(count - 1));
  return entry->second;
}

Estimate Estimator::operator()(const Moments& moments) {
  Estimate estimate{moments.count, kMissing, kMissing, {kMissing, kMissing}, kMissing, kMissing, kMissing};
  if (moments.count == 0) return estimate;
  const BigInt n = moments.count;
  estimate.mean = ratio(dyadic(moments.sum), n);
  estimate.min = moments.min;
  estimate.max = moments.max;
  if (moments.count == 1) return estimate;
  const Dyadic spread = scatter(moments);
  estimate.sd = root_of_ratio(spread, n * (n - 1));
  estimate.standard_error = root_of_ratio(spread, n * n * (n - 1));
  if (is_binary(moments)) {
    estimate.ci = binomial_interval(moments.sum.value(), static_cast<double>(moments.count), -rng::norm_ppf(tail_));
  } else {
    const double half_width = student_factor(moments.count) * estimate.standard_error;
    estimate.ci = {estimate.mean - half_width, estimate.mean + half_width};
  }
  return estimate;
}

// With B batches of n_b paths and sums S_b, the variance of one path is sum((S_b - n_b S / N)^2 / n_b) / (B - 1).
TallyEstimate estimate_tally(const TallySums& tally, int size, double scale, std::uint64_t paths,
                             std::uint64_t failed_paths) {
  const std::uint64_t counted = paths - failed_paths;
  const int batches = static_cast<int>(std::min<std::uint64_t>(kTallyBatches, (paths + 1) / 2));
  const bool has_spread = batches > 1 && counted > 1;
  TallyEstimate estimate{std::vector(size, counted > 0 ? 0 : kMissing), std::vector(size, has_spread ? 0 : kMissing)};
  if (counted == 0 || tally.sums.empty()) return estimate;

  // The batches have three sizes at most, so a common multiple of them keeps the sum whole.
  BigInt multiple = 1;
  for (int batch = 0; batch < batches; ++batch) {
    if (multiple % paths_in_batch(batch, paths) != 0) multiple *= paths_in_batch(batch, paths);
  }
  std::vector<BigInt> weights(batches);
  for (int batch = 0; batch < batches; ++batch) weights[batch] = multiple / paths_in_batch(batch, paths);
  const BigInt divisor = multiple * counted * counted * (batches - 1);
  const int unit = 1023 - static_cast<int>(std::bit_cast<std::uint64_t>(scale) >> 52);

  for (int bin = 0; bin < size; ++bin) {
    BigInt total = 0;
    BigInt squares = 0;
    for (int batch = 0; batch < batches; ++batch) {
      const Int128 units = tally.sums[static_cast<std::size_t>(batch) * size + bin];
      if (units == 0) continue;
      const BigInt sum = units;
      total += sum;
      squares += sum * sum * weights[batch];
    }
    if (squares == 0) continue;
    estimate.mean[bin] = ratio({total, unit}, counted);
    if (has_spread) {
      estimate.standard_error[bin] = root_of_ratio({squares * paths - total * total * multiple, 2 * unit}, divisor);
    }
  }
  return estimate;
}

}  // namespace mcsim
