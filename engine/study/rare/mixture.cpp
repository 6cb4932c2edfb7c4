#include "engine/study/rare/mixture.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "rng/address.hpp"
#include "rng/math.hpp"

namespace mcsim::rare {
namespace {

double square(double x) { return x * x; }

/// Gives each component's part of the density at a point.
class Densities {
 public:
  explicit Densities(const Mixture& mixture) : mixture_(mixture), parts_(mixture.size()) {
    for (const Component& component : mixture) {
      double& log_scale = log_scales_.emplace_back(rng::log(component.share));
      std::vector<double>& inverses = inverse_sds_.emplace_back();
      for (const double sd : component.sd) {
        if (sd != 1) log_scale -= rng::log(sd);
        inverses.push_back(1 / sd);
      }
    }
  }

  /// Gives the logarithm of the mixture's density over the standard normal one. The parts then add up to 1.
  double log_ratio_at(std::span<const double> z) {
    for (std::size_t c = 0; c < parts_.size(); ++c)
      parts_[c] = log_scales_[c] + (mixture_[c].is_spike ? of_spike(z) : of(c, z));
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

  static double of_spike(std::span<const double> z) {
    constexpr double kRate = (1 - 1 / (Component::kSpikeWidth * Component::kSpikeWidth)) / 2;
    double greatest = 0, sum = 0;
    for (const double x : z) greatest = std::max(greatest, x * x);
    for (const double x : z) sum += rng::exp(kRate * (x * x - greatest));
    return kRate * greatest + rng::log(sum / (Component::kSpikeWidth * static_cast<double>(z.size())));
  }

  const Mixture& mixture_;
  std::vector<double> log_scales_, parts_;
  std::vector<std::vector<double>> inverse_sds_;
};

struct ComponentSums {
  double weight = 0, squared_weight = 0;
  std::vector<double> first, second;
};

/// Noise in each of many coordinates would multiply the variance of the weights. So the shifts that could be noise are
/// shrunk together (James and Stein, 1961), and an sd leaves 1 only on clear evidence. It is never less, since a
/// narrower law gives weights of infinite variance.
void set_from(const ComponentSums& sums, Component& component) {
  constexpr double kLeastPoints = 5, kClearErrors = 3.5;
  const double points = square(sums.weight) / sums.squared_weight;
  if (!(points >= kLeastPoints)) return;
  double unclear = 0, unclear_squares = 0;
  const auto is_unclear = [&](double shift) { return square(shift) * points < square(kClearErrors); };
  const double margin =
      component.mean.size() > 2 ? rng::sqrt(4 * rng::log(static_cast<double>(component.mean.size())) / points) : 0;
  for (std::size_t i = 0; i < component.mean.size(); ++i) {
    const double mean = component.mean[i] = sums.first[i] / sums.weight;
    const double variance = sums.second[i] / sums.weight - mean * mean;
    component.sd[i] = variance > 1 + margin ? rng::sqrt(variance) : 1;
    unclear += is_unclear(mean) ? 1 : 0;
    unclear_squares += is_unclear(mean) ? mean * mean : 0;
  }
  const double kept = unclear > 2 ? std::max(1 - (unclear - 2) / (points * unclear_squares), 0.0) : 1;
  for (double& mean : component.mean) mean *= is_unclear(mean) ? kept : 1;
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

Component centred_component(int dimensions, double share, double sd, bool is_spike) {
  return {share, std::vector<double>(dimensions), std::vector<double>(dimensions, sd), is_spike};
}

std::vector<double> draw_from(const Mixture& mixture, Dice& dice) {
  const Component* picked = mixture.data();
  for (double left = dice.uniform(); picked != &mixture.back() && (left -= picked->share) > 0;) ++picked;
  std::vector<double> z(picked->mean.size());
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = picked->mean[i] + picked->sd[i] * dice.normal();
  if (picked->is_spike)
    z[static_cast<std::size_t>(dice.uniform() * static_cast<double>(z.size()))] *= Component::kSpikeWidth;
  return z;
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
  constexpr int kSteps = 6;
  for (int step = 0; step < kSteps; ++step) improve(mixture, first_free, points);
}

}  // namespace mcsim::rare
