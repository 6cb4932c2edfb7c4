#include "engine/study/rare/mixture.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "rng/address.hpp"
#include "rng/math.hpp"

namespace mcsim::rare {
namespace {

double square(double x) { return x * x; }

/// Gives the density of a normal law at z, over the standard one. It is kept well within the range of a double.
double density_ratio(double mean, double sd, double z) {
  return rng::exp(std::min((z * z - square((z - mean) / sd)) / 2, 500.0)) / sd;
}

/// Gives each component's part of the density at a point.
class Densities {
 public:
  explicit Densities(const Mixture& mixture) : mixture_(mixture), parts_(mixture.size()) {
    for (const Component& component : mixture) {
      double& log_scale = log_scales_.emplace_back(rng::log(component.share));
      std::vector<double>& inverses = inverse_sds_.emplace_back();
      for (const double sd : component.sd) {
        if (component.chances.empty()) log_scale -= rng::log(sd);
        inverses.push_back(1 / sd);
      }
    }
  }

  /// Gives the logarithm of the mixture's density over the standard normal one. The parts then add up to 1.
  double log_ratio_at(std::span<const double> z) {
    for (std::size_t c = 0; c < parts_.size(); ++c)
      parts_[c] = log_scales_[c] + (mixture_[c].chances.empty() ? of(c, z) : of_sparse(mixture_[c], z));
    const double greatest = std::ranges::max(parts_);
    double sum = 0;
    for (double& part : parts_) sum += part = rng::exp(part - greatest);
    for (double& part : parts_) part /= sum;
    return greatest + rng::log(sum);
  }
  const std::vector<double>& parts() const { return parts_; }

 private:
  double of(std::size_t c, std::span<const double> z) const {
    double sum = 0;
    for (std::size_t i = 0; i < z.size(); ++i)
      sum += square(z[i]) - square((z[i] - mixture_[c].mean[i]) * inverse_sds_[c][i]);
    return sum / 2;
  }

  /// It takes a logarithm only when the product nears the ends of the range.
  static double of_sparse(const Component& law, std::span<const double> z) {
    double sum = 0, product = 1;
    for (std::size_t i = 0; i < z.size(); ++i) {
      product *= 1 - law.chances[i] + law.chances[i] * density_ratio(law.mean[i], law.sd[i], z[i]);
      if (product > 1e50 || product < 1e-50) sum += rng::log(std::exchange(product, 1));
    }
    return sum + rng::log(product);
  }

  const Mixture& mixture_;
  std::vector<double> log_scales_, parts_;
  std::vector<std::vector<double>> inverse_sds_;
};

struct ComponentSums {
  double weight = 0, squared_weight = 0;
  std::vector<double> first, second;
};

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// Noise in each of many coordinates would multiply the variance of the weights. So the estimates that could be those
/// of one common value are shrunk towards their mean (James and Stein, 1961). Each has this standard error.
void shrink(std::vector<double>& values, double error) {
  constexpr double kClearErrors = 3.5;
  const double median = median_of(values);
  std::vector<double*> alike;
  double mean = 0, spread = 0;
  for (double& value : values) {
    if (rng::abs(value - median) < kClearErrors * error) mean += *alike.emplace_back(&value);
  }
  const auto count = static_cast<double>(alike.size());
  if (count <= 3) return;
  mean /= count;
  for (const double* value : alike) spread += square(*value - mean);
  const double kept = std::max(1 - (count - 3) * square(error) / spread, 0.0);
  for (double* value : alike) *value = mean + kept * (*value - mean);
}

/// No sd is under 1, since a narrower law can give weights of infinite variance.
void set_from(const ComponentSums& sums, Component& component) {
  constexpr double kLeastPoints = 5;
  const double points = square(sums.weight) / sums.squared_weight;
  if (!(points >= kLeastPoints)) return;
  std::vector<double> variances;
  for (std::size_t i = 0; i < component.mean.size(); ++i) {
    const double mean = component.mean[i] = sums.first[i] / sums.weight;
    variances.push_back(std::max(sums.second[i] / sums.weight - mean * mean, 0.0) * points / (points - 1));
  }
  const double usual = std::max(median_of(variances), 1.0);
  shrink(component.mean, rng::sqrt(usual / points));
  shrink(variances, usual * rng::sqrt(2 / points));
  for (std::size_t i = 0; i < variances.size(); ++i) component.sd[i] = rng::sqrt(std::max(variances[i], 1.0));
}

/// Takes one step of expectation and maximisation.
void improve(Mixture& mixture, std::size_t first_free, std::span<const Point> points) {
  const std::vector<double> zeros(mixture[0].mean.size());
  std::vector<ComponentSums> all(mixture.size(), {0, 0, zeros, zeros});
  Densities densities(mixture);
  double total = 0;
  for (const Point& point : points) total += point.weight;
  for (const Point& point : points) {
    densities.log_ratio_at(point.z);
    for (std::size_t c = 0; c < mixture.size(); ++c) {
      const double weight = densities.parts()[c] * (point.weight / total);
      all[c].weight += weight;
      all[c].squared_weight += weight * weight;
      if (c < first_free || densities.parts()[c] < 1e-6) continue;
      for (std::size_t i = 0; i < zeros.size(); ++i) {
        all[c].first[i] += weight * point.z[i];
        all[c].second[i] += weight * point.z[i] * point.z[i];
      }
    }
  }
  for (std::size_t c = 0; c < mixture.size(); ++c) {
    mixture[c].share = std::max(all[c].weight, 1e-12);
    if (c >= first_free) set_from(all[c], mixture[c]);
  }
}

/// Each centre is likelier the further a point lies from those before it, as in k-means++.
Mixture spread_over(std::span<const Point> points, int count, Dice& dice) {
  Mixture mixture;
  std::vector<double> distances(points.size(), 1e300);
  for (int c = 0; c < count; ++c) {
    double left = dice.uniform() * std::accumulate(distances.begin(), distances.end(), 0.0);
    std::size_t picked = 0;
    while (picked + 1 < points.size() && (left -= distances[picked]) > 0) ++picked;
    const std::vector<double>& centre = points[picked].z;
    mixture.push_back({1.0 / count, centre, std::vector<double>(centre.size(), 1)});
    for (std::size_t k = 0; k < points.size(); ++k) {
      double distance = 0;
      for (std::size_t i = 0; i < centre.size(); ++i) distance += square(points[k].z[i] - centre[i]);
      distances[k] = std::min(distances[k], distance);
    }
  }
  return mixture;
}

}  // namespace

double Dice::uniform() { return rng::uniform(static_cast<rng::u64>(engine_())); }
double Dice::normal() { return rng::norm_ppf(uniform()); }

Component centred_component(int dimensions, double share, double sd) {
  return {share, std::vector<double>(dimensions), std::vector<double>(dimensions, sd)};
}

Component spike(int dimensions, double share) {
  constexpr double kWidth = 5;
  Component law = centred_component(dimensions, share, kWidth);
  law.chances.assign(dimensions, std::min(1.0 / dimensions, 0.9));
  return law;
}

std::vector<double> draw_from(const Mixture& mixture, Dice& dice) {
  const Component* picked = mixture.data();
  for (double left = dice.uniform(); picked != &mixture.back() && (left -= picked->share) > 0;) ++picked;
  std::vector<double> z(picked->mean.size());
  for (std::size_t i = 0; i < z.size(); ++i) {
    z[i] = dice.normal();
    if (picked->chances.empty() || dice.uniform() < picked->chances[i]) z[i] = picked->mean[i] + picked->sd[i] * z[i];
  }
  return z;
}

// Each step of expectation and maximisation asks how likely each coordinate of each point is to have been moved.
void fit_pooled(std::span<const Point> points, const std::vector<std::size_t>& groups, Component& law) {
  constexpr int kSteps = 6;
  constexpr double kMostChance = 0.98, kMostValues = 3e5;
  struct Sums {
    double all = 0, moved = 0, first = 0, second = 0;
  };
  const auto stride =
      static_cast<std::size_t>(rng::ceil(static_cast<double>(points.size() * groups.size()) / kMostValues));
  law.chances.resize(groups.size());
  for (int step = 0; step < kSteps; ++step) {
    std::vector<Sums> of_groups(std::ranges::max(groups) + 1), of_coordinates(groups.size());
    for (std::size_t k = 0; k < points.size(); k += stride) {
      for (std::size_t i = 0; i < groups.size(); ++i) {
        const double z = points[k].z[i], odds = step == 0 ? square(z * z / 4)
                                                          : law.chances[i] / (1 - law.chances[i]) *
                                                                density_ratio(law.mean[i], law.sd[i], z);
        const double moved = points[k].weight * (odds / (1 + odds));
        for (Sums* sums : {&of_groups[groups[i]], &of_coordinates[i]})
          *sums = {sums->all + points[k].weight, sums->moved + moved, sums->first + moved * z,
                   sums->second + moved * z * z};
      }
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const Sums &group = of_groups[groups[i]], &own = of_coordinates[i];
      if (!(group.moved > 0)) continue;
      law.mean[i] = group.first / group.moved;
      law.sd[i] = rng::sqrt(std::max(group.second / group.moved - square(law.mean[i]), 1.0));
      // A coordinate that these points have not moved may still be moved in a twin of their region.
      law.chances[i] = std::min(0.7 * group.moved / group.all + 0.3 * own.moved / own.all, kMostChance);
    }
  }
}

void weigh_by(const Mixture& mixture, std::span<Point> points) {
  Densities densities(mixture);
  for (Point& point : points) point.weight = rng::exp(-densities.log_ratio_at(point.z));
}

double effective_size(std::span<const Point> points) {
  double sum = 0, squares = 0;
  for (const Point& point : points) sum += point.weight;
  for (const Point& point : points) squares += square(point.weight / sum);
  return sum > 0 ? 1 / squares : 0;
}

Mixture fit_mixture(std::span<const Point> points, Dice& dice) {
  constexpr double kClearGain = 0.03;  // It is in the mean logarithm of the density.
  const std::span<const Point> taught = points.first((points.size() + 1) / 2),
                               held_out = points.subspan(points.size() / 2);
  Mixture best;
  double best_score = -rng::infinity();
  for (int misses = 0; const int count : {1, 2, 3, 4, 6, 8, 12, 16}) {
    Mixture mixture = spread_over(taught, count, dice);
    refit(mixture, 0, taught);
    Densities densities(mixture);
    double score = 0;
    for (const Point& point : held_out) score += densities.log_ratio_at(point.z) / static_cast<double>(held_out.size());
    if (!best.empty() && !(score > best_score + kClearGain)) {
      if (++misses == 2) break;
      continue;
    }
    best = std::move(mixture);
    best_score = score;
    misses = 0;
  }
  refit(best, 0, points);
  return best;
}

void refit(Mixture& mixture, std::size_t first_free, std::span<const Point> points) {
  constexpr int kSteps = 5;
  for (int step = 0; step < kSteps; ++step) improve(mixture, first_free, points);
}

}  // namespace mcsim::rare
