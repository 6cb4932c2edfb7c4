// The benchmark scenarios, written by hand on cuRAND's device API in double precision.
// A model's members are its hoisted constants, and its call operator runs one thread's share of the paths.
#pragma once

#include <curand_kernel.h>

#include <cmath>
#include <cstdint>

namespace mcsim::bench {

using Philox = curandStatePhilox4_32_10_t;
using Xorwow = curandStateXORWOW_t;

constexpr int kBlock = 128;

/// Of a model's first output.
struct Sums {
  double values = 0, squares = 0;
  double tallied = 0;  ///< over all bins
  unsigned long long steps = 0;

  __device__ void record(double value, int path_steps) {
    values += value;
    squares += value * value;
    steps += path_steps;
  }
};

/// The paths of a grid-stride loop that fall to this thread.
struct Share {
  std::uint64_t first, stride, end;
};

__device__ inline double2 uniform_pair(Philox& rng) { return curand_uniform2_double(&rng); }
__device__ inline double2 uniform_pair(Xorwow& rng) {
  return {curand_uniform_double(&rng), curand_uniform_double(&rng)};
}

struct Call {
  static constexpr double kSpot = 100, kStrike = 100, kRate = 0.05, kSigma = 0.2, kMaturity = 1;
  double discount = std::exp(-kRate * kMaturity);

  __device__ double payoff(double price) const { return discount * fmax(price - kStrike, 0.0); }
};

struct European : Call {
  // The spot and the discount are folded into the exponent.
  double centre = std::log(kSpot) - kSigma * kSigma / 2 * kMaturity, spread = kSigma * std::sqrt(kMaturity);
  double strike = discount * kStrike;

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    for (auto path = 2 * share.first; path < share.end; path += 2 * share.stride) {
      const double2 z = curand_normal2_double(&rng);
      sums.record(fmax(exp(centre + spread * z.x) - strike, 0.0), 1);
      sums.record(fmax(exp(centre + spread * z.y) - strike, 0.0), 1);
    }
  }
};

struct Asian : Call {
  static constexpr int kSteps = 252;
  double drift = (kRate - kSigma * kSigma / 2) * kMaturity / kSteps, spread = kSigma * std::sqrt(kMaturity / kSteps);

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    for (auto path = share.first; path < share.end; path += share.stride) {
      double price = kSpot, total = 0;
      for (int step = 0; step < kSteps; step += 2) {
        const double2 z = curand_normal2_double(&rng);
        price *= exp(drift + spread * z.x);
        total += price;
        price *= exp(drift + spread * z.y);
        total += price;
      }
      sums.record(payoff(total * (1.0 / kSteps)), kSteps);
    }
  }
};

struct Heston : Call {
  static constexpr int kSteps = 252;
  static constexpr double kDt = kMaturity / kSteps, kV0 = 0.04, kKappa = 2, kTheta = 0.04, kXi = 0.3, kRho = -0.7;
  double root_dt = std::sqrt(kDt), shared_noise = kXi * kRho * root_dt;
  double own_noise = kXi * std::sqrt(1 - kRho * kRho) * root_dt;
  double half_dt = kDt / 2, reversion = kKappa * kDt, pull = kKappa * kTheta * kDt;

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    for (auto path = share.first; path < share.end; path += share.stride) {
      double x = kRate * kMaturity, v = kV0;
      for (int step = 0; step < kSteps; ++step) {
        const double2 z = curand_normal2_double(&rng);
        const double variance = fmax(v, 0.0), volatility = sqrt(variance);
        x = x - half_dt * variance + volatility * (root_dt * z.x);
        v = v + pull - reversion * variance + volatility * (shared_noise * z.x + own_noise * z.y);
      }
      sums.record(payoff(kSpot * exp(x)), kSteps);
    }
  }
};

/// Gillespie's direct method. A step is a reaction event.
struct Sir {
  double infection = 0.0003, recovery = 0.1, horizon = 250;

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    for (auto path = share.first; path < share.end; path += share.stride) {
      double susceptible = 995, infected = 5, t = 0;
      int events = 0;
      while (infected > 0) {
        const double2 u = uniform_pair(rng);
        const double per_infected = infection * susceptible + recovery;
        t -= log(u.x) * __drcp_rn(per_infected * infected);
        if (t > horizon) break;
        const bool infects = u.y * per_infected > recovery;
        susceptible -= infects ? 1.0 : 0.0;
        infected += infects ? 1.0 : -1.0;
        ++events;
      }
      sums.record(1000 - susceptible - infected, events);
    }
  }
};

/// The direct method, without a branch: running sums of the propensities, a binary search, and a table of changes.
/// A gene is free when it is not bound, so seven counts hold the nine species.
struct Vilar {
  enum Species { kBoundA, kBoundR, kMessengerA, kMessengerR, kActivator, kRepressor, kComplex, kSpecies };
  static constexpr int kReactions = 16;
  // In the order of models/library/vilar.yaml.
  double rates[kReactions] = {1, 1, 50, 100, 50, 0.01, 500, 50, 50, 5, 2, 1, 1, 0.2, 10, 0.5};
  double horizon = 4;

  /// The number of running sums below the target. Each turn keeps the half that holds it, in registers.
  template <int kCount>
  __device__ static int select(const double (&running)[kCount], double target) {
    if constexpr (kCount == 1) {
      return 0;
    } else {
      constexpr int kHalf = kCount / 2;
      const bool upper = running[kHalf - 1] < target;
      double half[kHalf];
#pragma unroll
      for (int i = 0; i < kHalf; ++i) half[i] = upper ? running[kHalf + i] : running[i];
      return (upper ? kHalf : 0) + select(half, target);
    }
  }

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    static constexpr signed char kChanges[kSpecies][kReactions] = {
        {1, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0},    {0, 1, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0},
        {0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, -1, 0},    {0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, -1},
        {-1, -1, 1, 1, 0, 0, 0, 0, 1, 0, -1, 0, -1, 0, 0, 0}, {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 1, 0, -1, 0, 0},
        {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0}};
    __shared__ double changes[kSpecies][kReactions];  // a row spans the banks once, so lanes never conflict
    if (threadIdx.x < kReactions) {
      for (int s = 0; s < kSpecies; ++s) changes[s][threadIdx.x] = kChanges[s][threadIdx.x];
    }
    __syncthreads();
    for (auto path = share.first; path < share.end; path += share.stride) {
      double n[kSpecies] = {}, t = 0;
      int events = 0;
      while (true) {
        const double2 u = uniform_pair(rng);
        const double free_a = 1 - n[kBoundA], free_r = 1 - n[kBoundR], a = n[kActivator], r = n[kRepressor];
        const double reactants[kReactions] = {
            free_a * a,     free_r * a,     n[kBoundA], n[kBoundR],  free_a, free_r, n[kBoundA],     n[kBoundR],
            n[kMessengerA], n[kMessengerR], a * r,      n[kComplex], a,      r,      n[kMessengerA], n[kMessengerR]};
        double running[kReactions] = {rates[0] * reactants[0]};
#pragma unroll
        for (int j = 1; j < kReactions; ++j) running[j] = fma(rates[j], reactants[j], running[j - 1]);
        const double total = running[kReactions - 1];
        t -= log(u.x) * __drcp_rn(total);
        if (t > horizon) break;
        const int fired = select(running, u.y * total);
#pragma unroll
        for (int s = 0; s < kSpecies; ++s) n[s] += changes[s][fired];
        ++events;
      }
      sums.record(n[kActivator], events);
    }
  }
};

/// A lane whose photon leaves starts the next at once. Each thread has its own column of bins, so it needs no atomics.
struct PhotonSlab {
  static constexpr int kBins = 20;
  static constexpr double kAbsorption = 10, kScattering = 90, kG = 0.75, kDepth = 0.02;
  double free_path = 1 / (kAbsorption + kScattering), albedo = kScattering * free_path, lost = 1 - albedo;

  /// Henyey and Greenstein's angle, about an axis that is uniform around the old direction.
  __device__ static double3 scatter(double3 u, double angle_draw, double2 sphere_draws) {
    const double ratio = (1 - kG * kG) / (1 - kG + 2 * kG * angle_draw);
    const double cosine = fmin(fmax((1 + kG * kG - ratio * ratio) * (0.5 / kG), -1.0), 1.0);
    const double z = 2 * sphere_draws.x - 1, radius = sqrt(1 - z * z);
    double x, y;
    sincospi(2 * sphere_draws.y, &y, &x);
    x *= radius;
    y *= radius;
    const double3 side = {u.y * z - u.z * y, u.z * x - u.x * z, u.x * y - u.y * x};
    const double scale = sqrt(1 - cosine * cosine) * rsqrt(side.x * side.x + side.y * side.y + side.z * side.z);
    return {cosine * u.x + scale * side.x, cosine * u.y + scale * side.y, cosine * u.z + scale * side.z};
  }

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    __shared__ double absorbed[kBins][kBlock];
    for (auto& bin : absorbed) bin[threadIdx.x] = 0;
    double3 direction = {0, 0, 1};
    double z = 0, weight = 1;
    int steps = 0;
    for (auto path = share.first; path < share.end;) {
      const double2 u = uniform_pair(rng), sphere_draws = uniform_pair(rng);
      z -= direction.z * free_path * log(u.x);
      ++steps;
      if (z < 0 || z > kDepth) {
        sums.record(z < 0 ? weight : 0, steps);
        path += share.stride;
        direction = {0, 0, 1};
        z = 0;
        weight = 1;
        steps = 0;
      } else {
        absorbed[min(static_cast<int>(z * (kBins / kDepth)), kBins - 1)][threadIdx.x] += weight * lost;
        weight *= albedo;
        direction = scatter(direction, u.y, sphere_draws);
      }
    }
    for (auto& bin : absorbed) sums.tallied += bin[threadIdx.x];
  }
};

/// At this mean, curand_poisson works in single precision.
struct AnnualLoss {
  double claims_a_year = 100, sigma = 2;

  template <class Rng>
  __device__ void operator()(Rng& rng, Share share, Sums& sums) const {
    for (auto path = share.first; path < share.end; path += share.stride) {
      double loss = 0;
      for (int left = curand_poisson(&rng, claims_a_year); left > 0; left -= 2) {
        const double2 z = curand_normal2_double(&rng);
        loss += exp(sigma * z.x) + (left > 1 ? exp(sigma * z.y) : 0);
      }
      sums.record(loss, 1);
    }
  }
};

}  // namespace mcsim::bench
