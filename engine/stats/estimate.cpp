#include "engine/stats/estimate.hpp"

#include <algorithm>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <boost/range/iterator_range_core.hpp>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "rng/laws.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

namespace mp = boost::multiprecision;
using BigInt = mp::number<mp::cpp_int_backend<512>, mp::et_off>;  // any size; 512 bits need no allocation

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

Dyadic operator*(const Dyadic& a, const Dyadic& b) { return {a.mantissa * b.mantissa, a.exponent + b.exponent}; }
Dyadic operator*(const Dyadic& a, const BigInt& factor) { return {a.mantissa * factor, a.exponent}; }

Dyadic operator+(const Dyadic& a, const Dyadic& b) {
  if (a.exponent > b.exponent) return b + a;
  return {a.mantissa + b.mantissa * (BigInt(1) << (b.exponent - a.exponent)), a.exponent};
}

Dyadic operator-(const Dyadic& a, const Dyadic& b) { return a + Dyadic{-b.mantissa, b.exponent}; }

/// Of top / (n m)^2.
double signed_root(const Dyadic& top, const BigInt& n, const BigInt& m) {
  const double root = root_of_ratio(top, n * m * n * m);
  return top.mantissa < 0 ? -root : root;
}

Moments pooled(std::span<const Moments> parts) {
  Moments whole;
  for (const Moments& part : parts) whole.merge(part);
  return whole;
}

}  // namespace

// Wilson's score interval with the continuity correction (Newcombe 1998, method 4). Without the correction, a 95%
// interval holds the truth as seldom as 84% of the time when hits are rare.
std::array<double, 2> Estimator::binomial_interval(double hits, double count) const {
  const double z = -rng::norm_ppf(tail_);
  const auto bound = [&](double k, double side) {
    return (k + z * z / 2 + side * z * rng::sqrt(k * (count - k) / count + z * z / 4)) / (count + z * z);
  };
  return {hits <= 0.5 ? 0 : bound(hits - 0.5, -1), hits >= count - 0.5 ? 1 : std::min(1.0, bound(hits + 0.5, 1))};
}

std::array<double, 2> Estimator::student_interval(double mean, double standard_error,
                                                  std::uint64_t degrees_of_freedom) const {
  // The quantile is dear, and most columns, and most points of a sweep, share it.
  constexpr std::size_t kMostKept = 1024;
  thread_local std::map<std::pair<double, std::uint64_t>, double> factors;
  if (factors.size() == kMostKept) factors.clear();
  const auto [entry, is_new] = factors.try_emplace({tail_, degrees_of_freedom});
  if (is_new) entry->second = rng::student_t_quantile(1 - tail_, tail_, static_cast<double>(degrees_of_freedom));
  const double half_width = entry->second * standard_error;
  return {mean - half_width, mean + half_width};
}

Estimate Estimator::operator()(const Moments& moments) const {
  Estimate estimate{moments.count, kMissing, kMissing, {kMissing, kMissing}, kMissing, kMissing, kMissing};
  if (moments.count == 0) return estimate;
  const BigInt n = moments.count;
  const Dyadic sum = dyadic(moments.sum);
  estimate.mean = ratio(sum, n);
  estimate.min = moments.min;
  estimate.max = moments.max;
  if (moments.count == 1) return estimate;
  const Dyadic spread = dyadic(moments.squares) * n - sum * sum;  // It is n (n - 1) times the variance.
  estimate.sd = root_of_ratio(spread, n * (n - 1));
  estimate.standard_error = root_of_ratio(spread, n * n * (n - 1));
  estimate.degrees_of_freedom = static_cast<double>(moments.count - 1);
  // Within [0, 1], x^2 < x except at the ends.
  estimate.is_binary = moments.min >= 0 && moments.max <= 1 && moments.sum == moments.squares;
  estimate.ci = estimate.is_binary ? binomial_interval(moments.sum.value(), static_cast<double>(moments.count))
                                   : student_interval(estimate.mean, estimate.standard_error, moments.count - 1);
  return estimate;
}

double root_of_cross_spread(const Moments& first, const Moments& second, const PairSums& within) {
  const BigInt n = first.count;
  const BigInt m = second.count;
  const Dyadic x = dyadic(first.sum);
  const Dyadic y = dyadic(second.sum);
  return signed_root(dyadic(within.products) * (n * m) - dyadic(within.first) * y * n - dyadic(within.second) * x * m +
                         x * y * within.count,
                     n, m);
}

double root_of_cross_spread(std::span<const Moments> first, std::span<const Moments> second) {
  const Moments a = pooled(first);
  const Moments b = pooled(second);
  const Dyadic x = dyadic(a.sum);
  const Dyadic y = dyadic(b.sum);
  Dyadic top;
  for (std::size_t i = 0; i < first.size(); ++i) {
    top = top + (dyadic(first[i].sum) * a.count - x * first[i].count) *
                    (dyadic(second[i].sum) * b.count - y * second[i].count);
  }
  return signed_root(top, a.count, b.count);
}

std::vector<std::uint64_t> tally_batch_sizes(std::uint64_t paths) {
  constexpr std::uint64_t kRound = std::uint64_t{2} * kTallyBatches;
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t first = 0; first < std::min(paths, kRound); first += 2) {
    sizes.push_back(paths / kRound * 2 + std::clamp(paths % kRound, first, first + 2) - first);
  }
  return sizes;
}

namespace {

/// Sets `sums` to a bin's exact sum in each batch, and returns the exponent of their unit.
int read_bin(std::span<const TallySums* const> parts, int size, int bin, int usual_unit, std::vector<BigInt>& sums) {
  const auto windows_in = [bin](const TallySums* part) {
    return boost::make_iterator_range(part->windows.lower_bound({bin, 0}), part->windows.lower_bound({bin + 1, 0}));
  };
  const auto unit_of = [](TallySums::Window window) { return window.number * kTallyWindowBits - 1075; };
  int unit = usual_unit;
  for (const TallySums* part : parts) {
    for (const auto& [window, amounts] : windows_in(part)) unit = std::min(unit, unit_of(window));
  }
  const auto shifted = [unit](Int128 amount, int its_unit) {
    return its_unit == unit ? BigInt(amount) : BigInt(amount) * (BigInt(1) << (its_unit - unit));
  };
  const std::size_t each = sums.size() / parts.size();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const TallySums* part = parts[i];
    for (std::size_t batch = 0; batch < each; ++batch) {
      sums[i * each + batch] = shifted(part->sums.empty() ? 0 : part->sums[batch * size + bin], usual_unit);
    }
    for (const auto& [window, amounts] : windows_in(part)) {
      for (std::size_t batch = 0; batch < std::min(each, amounts.size()); ++batch) {
        sums[i * each + batch] += shifted(amounts[batch], unit_of(window));
      }
    }
  }
  return unit;
}

}  // namespace

std::vector<std::vector<double>> sums_by_batch(std::span<const TallySums* const> parts, int size, double scale,
                                               std::size_t batches) {
  const int usual_unit = 1023 - static_cast<int>(std::bit_cast<std::uint64_t>(scale) >> 52);
  std::vector rounded(batches, std::vector<double>(size));
  std::vector<BigInt> sums(batches);
  for (int bin = 0; bin < size && batches > 0; ++bin) {
    const int unit = read_bin(parts, size, bin, usual_unit, sums);
    for (std::size_t batch = 0; batch < batches; ++batch) {
      if (sums[batch] != 0) rounded[batch][bin] = ratio({sums[batch], unit}, 1);
    }
  }
  return rounded;
}

// With B batches of n_b paths and sums S_b, the variance of one path is sum((S_b - n_b S / N)^2 / n_b) / (B - 1).
TallyEstimate estimate_tally(std::span<const TallySums* const> parts, int size, double scale,
                             std::span<const std::uint64_t> batch_sizes, std::uint64_t counted) {
  const std::uint64_t paths = std::accumulate(batch_sizes.begin(), batch_sizes.end(), std::uint64_t{0});
  const int batches = static_cast<int>(batch_sizes.size());
  const bool has_spread = batches > 1 && counted > 1;
  TallyEstimate estimate{std::vector(size, counted > 0 ? 0 : kMissing), std::vector(size, has_spread ? 0 : kMissing)};
  if (counted == 0) return estimate;

  // The batches have three sizes at most, so a common multiple of them keeps the sum whole.
  BigInt multiple = 1;
  for (int batch = 0; batch < batches; ++batch) {
    if (multiple % batch_sizes[batch] != 0) multiple *= batch_sizes[batch];
  }
  std::vector<BigInt> weights(batches);
  for (int batch = 0; batch < batches; ++batch) weights[batch] = multiple / batch_sizes[batch];
  const BigInt divisor = multiple * counted * counted * (batches - 1);
  const int usual_unit = 1023 - static_cast<int>(std::bit_cast<std::uint64_t>(scale) >> 52);

  std::vector<BigInt> sums(batches);
  for (int bin = 0; bin < size; ++bin) {
    const int unit = read_bin(parts, size, bin, usual_unit, sums);
    BigInt total = 0;
    BigInt magnitude = 0;
    BigInt squares = 0;
    for (int batch = 0; batch < batches; ++batch) {
      const BigInt& sum = sums[batch];
      if (sum == 0) continue;
      total += sum;
      magnitude += abs(sum);
      squares += sum * sum * weights[batch];
    }
    if (squares == 0) continue;
    const double mean = estimate.mean[bin] = ratio({total, unit}, counted);
    if (!has_spread) continue;
    const double error = root_of_ratio({squares * paths - total * total * multiple, 2 * unit}, divisor);
    estimate.standard_error[bin] = error;
    // The size of a score is taken as the mean of its square over the mean of its magnitude.
    const double level = ratio({magnitude, unit}, counted);
    if (level == 0) continue;
    const double one_hit = error * (error / level) + mean * (mean / level) / static_cast<double>(counted);
    estimate.one_hit = std::max(estimate.one_hit, one_hit);
  }
  return estimate;
}

// With no hit in n paths, the chance of one is under 3 / n at 95%, so three such errors bound the bin.
void allow_for_empty_bins(TallyEstimate& tally) {
  for (std::size_t bin = 0; bin < tally.mean.size(); ++bin) {
    if (tally.mean[bin] != 0 || tally.standard_error[bin] != 0) continue;
    tally.standard_error[bin] = tally.one_hit > 0 ? tally.one_hit : kMissing;
  }
}

}  // namespace mcsim
