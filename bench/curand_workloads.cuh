// The scenarios of bench/workloads/, written by hand as those of curand_models.cuh are.
#pragma once

#include "bench/curand_models.cuh"

namespace mcsim::bench {

/// The ring stays in registers, and is updated in place.
struct Front {
  static constexpr int kCells = 64, kSteps = 100;
  static constexpr double kDt = 2.0 / kSteps, kDiffusion = 4;
  double spread = 0.5 * std::sqrt(kDt);

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    for (auto path = share.first; path < share.end; path += share.stride) {
      double u[kCells] = {};
#pragma unroll 1
      for (int step = 0; step < kSteps; ++step) {
        const double first = u[0];
        double left = u[kCells - 1];
        double2 z;
#pragma unroll
        for (int i = 0; i < kCells; ++i) {
          if (i % 2 == 0) z = curand_normal2_double(&rng);
          const double own = u[i], right = i + 1 < kCells ? u[i + 1] : first;
          u[i] += (kDiffusion * (left - 2 * own + right) + own - own * own * own) * kDt + spread * (i % 2 ? z.y : z.x);
          left = own;
        }
      }
      double squares = 0;
#pragma unroll
      for (const double x : u) squares += x * x;
      sums.record(squares / kCells, kSteps);
    }
  }
};

/// The rates are in local memory, since each step has one fewer of them.
struct Libor {
  static constexpr int kRates = 40;
  static constexpr double kTenor = 0.25, kStrike = 0.05;

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    for (auto path = share.first; path < share.end; path += share.stride) {
      double rates[kRates], bank = 1, paid = 0;
      for (double& rate : rates) rate = 0.05;
      double2 z;
#pragma unroll 1
      for (int step = 0; step < kRates; ++step) {
        bank *= 1 + kTenor * rates[step];
        paid += kTenor * fmax(rates[step] - kStrike, 0.0) / bank;
        if (step % 2 == 0) z = curand_normal2_double(&rng);
        const double shock = 0.5 * (step % 2 ? z.y : z.x);
        double drift = 0, vol = 0.25;
        for (int i = step + 1; i < kRates; ++i, vol -= 0.1 / (kRates - 1)) {
          drift += vol * kTenor * rates[i] / (1 + kTenor * rates[i]);
          rates[i] *= exp(vol * ((drift - vol / 2) * kTenor + shock));
        }
      }
      sums.record(paid, kRates);
    }
  }
};

constexpr int kPeakBins = 1 << 16;
__device__ unsigned peak_counts[kPeakBins];  // The quantile comes from these.

struct Epidemic {
  static constexpr int kGroups = 16, kDays = 100;
  double force[kGroups][kGroups];  ///< An infected member of the column's group adds this to the row's hazard.

  Epidemic() {
    for (int i = 0; i < kGroups; ++i) {
      for (int j = 0; j < kGroups; ++j) force[i][j] = 0.55 * (0.02 + 0.15 * std::exp(-std::abs(i - j))) / size(j);
    }
  }

  __host__ __device__ static double size(int group) { return 2000 + 500 * (group % 5); }

  /// cuRAND has no binomial. For a chance under a half, this inverts a small mean and uses Hormann's BTRS otherwise.
  template <class Rng>
  __device__ __noinline__ static double binomial(Rng& rng, double n, double p) {
    if (n == 0 || p == 0) return 0;
    const double odds = p / (1 - p);
    if (n * p < 10) {
      double k = 0, mass = exp(n * log1p(-p));
      for (double left = curand_uniform_double(&rng) - mass; left > 0 && k < n; left -= mass) {
        mass *= odds * (n - k) / (k + 1);
        ++k;
      }
      return k;
    }
    const double sd = sqrt(n * p * (1 - p)), b = 1.15 + 2.53 * sd, a = -0.0873 + 0.0248 * b + 0.01 * p;
    while (true) {
      const double2 draws = uniform_pair(rng);
      const double u = draws.x - 0.5, edge = 0.5 - fabs(u), k = floor((2 * a / edge + b) * u + n * p + 0.5);
      if (k < 0 || k > n) continue;
      if (edge >= 0.07 && draws.y <= 0.92 - 4.2 / b) return k;
      const double mode = floor((n + 1) * p), height = draws.y * (2.83 + 5.1 / b) * sd / (a / (edge * edge) + b);
      const double log_ratio = lgamma(mode + 1) + lgamma(n - mode + 1) - lgamma(k + 1) - lgamma(n - k + 1);
      if (log(height) <= log_ratio + (k - mode) * log(odds)) return k;
    }
  }

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    for (auto path = share.first; path < share.end; path += share.stride) {
      double susceptible[kGroups], infected[kGroups], hazard[kGroups], peak = 2 * kGroups;
      for (int i = 0; i < kGroups; ++i) susceptible[i] = size(i) - (infected[i] = 2);
      for (int day = 0; day < kDays; ++day) {
        for (int i = 0; i < kGroups; ++i) {
          hazard[i] = 0;
          for (int j = 0; j < kGroups; ++j) hazard[i] += force[i][j] * infected[j];
        }
        double total = 0;
#pragma unroll 1
        for (int i = 0; i < kGroups; ++i) {
          const double infections = binomial(rng, susceptible[i], 1 - exp(-hazard[i]));
          susceptible[i] -= infections;
          total += infected[i] += infections - binomial(rng, infected[i], 0.2);
        }
        peak = fmax(peak, total);
      }
      atomicAdd(peak_counts + static_cast<int>(peak), 1);
      sums.record(peak, kDays);
    }
  }
};

}  // namespace mcsim::bench
