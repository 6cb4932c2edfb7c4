#include "engine/study/fit/derivatives.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

Measured combined(std::initializer_list<std::pair<double, const Measured*>> terms) {
  Measured sum;
  for (const auto& [weight, term] : terms) add_scaled(sum, weight, *term);
  return sum;
}

/// Gives the size of a number as far as it stands out from twice its noise.
double clear_part(const Noisy& x, std::size_t place) {
  return rng::sqrt(std::max(squared(x.value[place]) - 4 * squared(x.error_at(place)), 0.0));
}

/// Gives the derivatives by one unknown out of those by all, which follow each other.
Noisy slice_of(const Noisy& all, std::size_t unknown, std::size_t size, double factor) {
  const auto cut = [&](const Vector& whole) {
    Vector part(size);
    for (std::size_t i = 0; i < size; ++i) part[i] = factor * whole[unknown * size + i];
    return part;
  };
  Noisy slice{cut(all.value)};
  for (const Vector& error : all.errors) slice.errors.push_back(cut(error));
  return slice;
}

class Differencer {
 public:
  Differencer(const Problem& problem, const DerivativeRequest& request, Readings& readings)
      : problem_(problem), request_(request), readings_(readings), size_(request.x.size()) {}

  std::optional<Derivatives> find() {
    const bool needs_curvatures = request_.needs_curvatures;
    centre_ = at({});
    if (!result_.failure.empty()) return Derivatives{.failure = result_.failure};
    result_.better_widths = request_.widths;
    if (needs_curvatures || !request_.uses_tangents) read_axes();
    if (needs_curvatures && !request_.uses_tangents) read_corners();
    if (is_waiting_) return {};
    if (!result_.failure.empty()) return std::move(result_);

    for (std::size_t j = 0; j < axes_.size(); ++j) difference(j);
    if (request_.uses_tangents) {
      take_tangents();
    } else if (needs_curvatures) {
      take_second_differences();
    }
    return std::move(result_);
  }

 private:
  /// It has the readings at -h, h, -2h and 2h. Next to a bound they are at h, 2h and 4h, with h pointing inwards.
  struct Axis {
    double h = 0;
    bool is_central = true;
    std::vector<Measured> points;

    /// Gives the reading at 2h, or at -2h.
    const Measured& far(int side) const { return points[!is_central ? 1 : side > 0 ? 3 : 2]; }
  };

  Measured at(std::initializer_list<std::pair<std::size_t, double>> moves) {
    Probe probe{request_.uses_tangents ? Probe::Kind::Tangents : Probe::Kind::Values, request_.x};
    probe.anchor = request_.x;
    Vector sum(size_);
    for (const auto& [j, move] : moves) add_scaled(sum, move, direction_of(j));
    for (std::size_t i = 0; const Unknown& unknown : problem_.unknowns()) {
      probe.x[i] = std::clamp(probe.x[i] + sum[i] * request_.scales[i], unknown.low, unknown.high);
      ++i;
    }
    const std::optional<Measured> measured = measure(problem_, readings_, std::move(probe), request_.sample);
    is_waiting_ = is_waiting_ || !measured;
    if (!measured) return {};
    ++result_.points;
    if (measured->failure.empty()) return *measured;
    result_.failure = measured->failure;
    for (const auto& [j, move] : moves) result_.better_widths[j] = rng::abs(axes_[j].h) / 4;
    return {};
  }

  Vector direction_of(std::size_t j) const { return request_.axes.empty() ? axis_of(j, size_) : request_.axes[j]; }

  /// Gives how far the bounds let a point go to one side. Slanting axes share that room, since corners add their moves.
  double room_along(std::size_t j, double side) const {
    const Vector direction = direction_of(j);
    double room = rng::infinity();
    for (std::size_t i = 0; i < size_; ++i) {
      const Unknown& unknown = problem_.unknowns()[i];
      const double x = request_.x[i], speed = side * direction[i] * request_.scales[i];
      if (rng::abs(direction[i]) < 1e-9) continue;
      room = std::min(
          {room, ((speed > 0 ? unknown.high : unknown.low) - x) / speed, unknown.span_at(x) / rng::abs(speed)});
    }
    return request_.axes.empty() ? room : room / 2;
  }

  void read_axes() {
    for (std::size_t j = 0; j < size_; ++j) {
      const double below = room_along(j, -1), above = room_along(j, 1);
      const double h = std::min({request_.widths[j], (below + above) / 8, std::max(below, above) / 4});
      if (!(h > 0)) result_.failure = "the bounds leave no room for a difference";
      const bool is_central = std::min(below, above) >= 2 * h;
      Axis& axis = axes_.emplace_back(Axis{is_central || above > below ? h : -h, is_central});
      for (const double steps : axis.is_central ? Vector{-1, 1, -2, 2} : Vector{1, 2, 4})
        axis.points.push_back(at({{j, steps * axis.h}}));
    }
  }

  void read_corners() {
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        for (int side = 1; side >= (axes_[i].is_central && axes_[j].is_central ? -1 : 1); side -= 2)
          corners_.push_back(at({{i, 2 * side * axes_[i].h}, {j, 2 * side * axes_[j].h}}));
      }
    }
  }

  /// Gives the difference with the step h, or else 2h. The bias of each is of the second order.
  Measured quotient(const Axis& axis, bool is_wide) const {
    const double weight = (is_wide ? 0.25 : 0.5) / axis.h;
    const Measured* first = &axis.points[!is_wide ? 0 : axis.is_central ? 2 : 1];
    if (axis.is_central) return scaled(weight, combined({{-1, first}, {1, first + 1}}));
    const Measured near = combined({{-1, &centre_}, {1, first}}), far = combined({{-1, &centre_}, {1, first + 1}});
    return combined({{4 * weight, &near}, {-weight, &far}});
  }

  static Measured scaled(double factor, const Measured& x) { return combined({{factor, &x}}); }

  Noisy second_difference(const Axis& axis, bool is_wide) const {
    const Measured* first = &axis.points[!is_wide ? 0 : axis.is_central ? 2 : 1];
    const Measured* middle = axis.is_central ? &centre_ : first;
    const Measured below = combined({{1, axis.is_central ? first : &centre_}, {-1, middle}});
    const Measured above = combined({{1, first + 1}, {-1, middle}});
    const double weight = (is_wide ? 0.25 : 1) / (axis.h * axis.h);
    return combined({{weight, &below}, {weight, &above}}).total(problem_.step_order());
  }

  // The wider difference has four times the bias, so a third of the gap between the two takes it away. What remains is
  // under a quarter of that, and should stay under half of the noise. Where paths jump, a wider step has less noise.
  void difference(std::size_t j) {
    const Measured narrow = quotient(axes_[j], false), wide = quotient(axes_[j], true);
    const Measured gap = combined({{1, &narrow}, {-1, &wide}});
    result_.slopes.push_back(combined({{1, &narrow}, {1.0 / 3, &gap}}));
    const double order = problem_.step_order(), enough = request_.uses_tangents ? 1e-2 : 1e-7;
    const Noisy near = narrow.total(order), far = wide.total(order), change = gap.total(order);
    const Noisy bends = second_difference(axes_[j], true);
    Noisy change_of_bends = second_difference(axes_[j], false);
    add_scaled(change_of_bends, -1, bends);
    Vector& doubts = result_.slope_doubts.emplace_back();
    const double width = rng::abs(axes_[j].h);
    double excess = 0, rows = 0, narrow_noise = 0, wide_noise = 0;
    bool is_flat = false;
    for (std::size_t i = 0; i < near.value.size(); ++i) {
      const double noise = near.error_at(i), slope = rng::abs(near.value[i]), bend = rng::abs(bends.value[i]);
      doubts.push_back(clear_part(change, i) / 12);
      if (!request_.is_ignored.empty() && request_.is_ignored[i]) continue;
      is_flat = is_flat || (slope + bend == 0 && problem_.sources()[i].kind != Source::Kind::Constant);
      if (slope + bend == 0) continue;
      double allowed = noise / 2;
      if (request_.needs_curvatures && !request_.uses_tangents) {
        // A second difference is not corrected, and these limits keep it right to about 10%.
        allowed = std::min(allowed, 0.0075 * (slope + width * bend));
        excess = rng::hypot(
            excess, clear_part(change_of_bends, i) / (0.075 * bend + 1e-3 * slope + change_of_bends.error_at(i)));
      }
      excess = rng::hypot(excess, doubts[i] / (allowed + enough * (slope + bend)));
      narrow_noise = rng::hypot(narrow_noise, noise / (slope + bend));
      wide_noise = rng::hypot(wide_noise, far.error_at(i) / (slope + bend));
      rows += noise > 0 ? 1 : 0;
    }
    excess /= rng::sqrt(std::max(rows, 1.0));
    const bool is_rough = narrow_noise > 1.06 * wide_noise;
    constexpr double kLeastWidth = 0x1p-16;
    if (excess > 1) {
      result_.better_widths[j] = std::max(width / std::clamp(1.5 * rng::sqrt(excess), 2.0, 16.0), kLeastWidth);
      result_.is_biased = result_.is_biased || (excess > 2 && width > kLeastWidth);
    } else if (excess < 0.125 && (is_flat || (is_rough && width < 0.125))) {
      result_.better_widths[j] = 2 * width;
    }
  }

  /// The differences were then of the tangents, and so give the curvatures.
  void take_tangents() {
    const std::size_t values = problem_.sources().size();
    const std::vector<Measured> bends = std::exchange(result_.slopes, std::vector<Measured>(size_));
    result_.slope_doubts.clear();
    for (std::size_t j = 0; j < size_; ++j) {
      for (const Noisy& level : centre_.levels)
        result_.slopes[j].levels.push_back(slice_of(level, j, values, request_.scales[j]));
    }
    std::vector<Noisy> totals(bends.size());
    for (std::size_t i = 0; i < bends.size(); ++i) {
      totals[i] = bends[i].total(problem_.step_order());
      std::vector<Noisy>& row = result_.curvatures.emplace_back();
      for (std::size_t j = 0; j <= i; ++j) {
        row.push_back(slice_of(totals[i], j, values, request_.scales[j] / 2));
        add_scaled(row[j], 1, slice_of(totals[j], i, values, request_.scales[i] / 2));
      }
    }
  }

  void take_second_differences() {
    auto corner = corners_.begin();
    for (std::size_t i = 0; i < size_; ++i) {
      std::vector<Noisy>& row = result_.curvatures.emplace_back(i);
      for (std::size_t j = 0; j < i; ++j) {
        const int sides = axes_[i].is_central && axes_[j].is_central ? 2 : 1;
        for (int side = 1; side > 1 - 2 * sides; side -= 2) {
          const Measured ahead = combined({{1, &*corner++}, {-1, &axes_[i].far(side)}});
          const Measured here = combined({{1, &axes_[j].far(side)}, {-1, &centre_}});
          add_scaled(row[j], 0.25 / (sides * axes_[i].h * axes_[j].h),
                     combined({{1, &ahead}, {-1, &here}}).total(problem_.step_order()));
        }
      }
      row.push_back(second_difference(axes_[i], true));
    }
  }

  const Problem& problem_;
  const DerivativeRequest& request_;
  Readings& readings_;
  const std::size_t size_;
  Measured centre_;
  std::vector<Axis> axes_;
  std::vector<Measured> corners_;
  bool is_waiting_ = false;
  Derivatives result_;
};

}  // namespace

std::optional<Derivatives> find_derivatives(const Problem& problem, const DerivativeRequest& request,
                                            Readings& readings) {
  return Differencer(problem, request, readings).find();
}

bool is_noisier(const Derivatives& first, const Derivatives& second) {
  for (std::size_t j = 0; j < first.slopes.size(); ++j) {
    const Noisy &one = first.slopes[j].levels[0], &other = second.slopes[j].levels[0];
    double balance = 0;
    for (std::size_t i = 0; i < one.value.size(); ++i) {
      const double rounding = 1e-6 * rng::abs(one.value[i]), own = one.error_at(i) + rounding;
      if (other.error_at(i) > 0) balance += std::min(squared(own / (other.error_at(i) + rounding)), 10.0) - 1.5;
    }
    if (balance > 0) return true;
  }
  return false;
}

}  // namespace mcsim::fitting
