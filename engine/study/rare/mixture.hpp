// Mixtures of normal laws on the host: their draws, their densities and their fit to weighted points.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "models/lower/rare/steering.hpp"

namespace mcsim::rare {

/// The standard fixes this engine's output, so the numbers are the same everywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  double uniform();
  double normal();

 private:
  std::mt19937_64 engine_;
};

struct Point {
  std::vector<double> z;
  double progress = 0;
  double size = 0;    ///< It is the absolute value of the output.
  double weight = 1;  ///< It counts this much in a fit.
};

using Mixture = std::vector<Component>;

Component centred_component(int dimensions, double share, double sd);
/// About one of its coordinates is very wide, and the others are plain.
Component spike(int dimensions, double share);
std::vector<double> draw_from(const Mixture& mixture, Dice& dice);
/// Sets each weight to the standard normal density at the point, over the mixture's.
void weigh_by(const Mixture& mixture, std::span<Point> points);
/// Gives the square of the sum of the weights, over the sum of their squares.
double effective_size(std::span<const Point> points);

/// Fits as many components as predict the second half of the points best from the first.
Mixture fit_mixture(std::span<const Point> points, Dice& dice);
/// Fits a sparse law whose coordinates have one mean and one sd in each of the numbered groups.
void fit_pooled(std::span<const Point> points, const std::vector<std::size_t>& groups, Component& law);
/// Fits all the shares again, and the components from `first_free` on.
void refit(Mixture& mixture, std::size_t first_free, std::span<const Point> points);

}  // namespace mcsim::rare
