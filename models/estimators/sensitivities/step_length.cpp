#include "models/estimators/sensitivities/step_length.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "models/estimators/pilot.hpp"
#include "models/estimators/sensitivities/sightings.hpp"
#include "models/ir/evaluator.hpp"

namespace mcsim::estimators {
namespace {

// As fractions of the parameter's size.
constexpr double kLongestStep = 0x1p-7;
constexpr double kShortestStep = 0x1p-40;

constexpr double kStepsToEdge = 16;
constexpr double kMostMeanShift = 0.05;  // over both sides, in mean absolute deviations
constexpr std::ptrdiff_t kRareHits = 16;
/// The ode solver's choice of steps can move a value by about this share of it.
constexpr double kSolverNoise = 1e-7;

std::vector<double> sides_of(int side) { return side == 0 ? std::vector{-1.0, 1.0} : std::vector{1.0 * side}; }

/// How far a column's mean surely moves: two standard errors less than it seems to. So paths that merely fall out of
/// step with their twins, as after a rejection, do not shorten the step.
double sure_shift(const Pilot& centre, const Pilot& moved, int column) {
  std::vector<double> changes;
  for (std::size_t i = 0; i < std::min(centre.size(), moved.size()); ++i) {
    if (centre[i].empty() || moved[i].empty()) continue;
    if (const double change = moved[i][column] - centre[i][column]; !std::isnan(change)) changes.push_back(change);
  }
  if (changes.size() < 2) return 0;
  const double mean = average(changes);
  for (double& x : changes) x = (x - mean) * (x - mean);
  return std::max(0.0, std::abs(mean) - 2 * std::sqrt(average(changes) / static_cast<double>(changes.size() - 1)));
}

/// 1 where a path counts a column and 0 elsewhere, since the share that a `given` counts may move too.
Pilot counted_flags(Pilot pilot) {
  for (std::vector<double>& path : pilot) {
    for (double& x : path) x = std::isnan(x) ? 0 : 1;
  }
  return pilot;
}

/// How many times too far the move is, for the column that it moves most.
double excess(const Pilot& centre, const std::vector<Pilot>& sides, const std::vector<int>& columns) {
  double most = 0;
  for (const int column : columns) {
    const double spread = mean_deviation(counted_values(centre, column));
    double shift = 0;
    for (const Pilot& moved : sides) shift += sure_shift(centre, moved, column) * 2 / static_cast<double>(sides.size());
    if (spread > 0) most = std::max(most, shift / (kMostMeanShift * spread));
  }
  return most;
}

/// The model moved by `step` to each side. A side outside the domain has no paths.
std::vector<Pilot> moved_pilots(const MovedModels& models, int direction, int side, double step) {
  std::vector<Pilot> pilots;
  for (const double sign : sides_of(side)) {
    const std::optional<LoweredModel> moved = models.try_at({{direction, sign * step}});
    pilots.push_back(moved ? models.pilot_of(*moved) : Pilot());
  }
  return pilots;
}

/// Of one column, over all sides. A path that enters or leaves a `given` moves by 1.
struct Movement {
  double paths = 0, distance = 0;
  double compared = 0, distance_while_counted = 0;  // These are of the paths that count it on both sides.
};

Movement movement(const Pilot& centre, const std::vector<Pilot>& sides, int column) {
  Movement total;
  for (const Pilot& moved : sides) {
    for (std::size_t i = 0; i < std::min(centre.size(), moved.size()); ++i) {
      if (centre[i].empty() || moved[i].empty()) continue;
      const double from = centre[i][column];
      const double to = moved[i][column];
      if (!std::isunordered(from, to)) total.compared += 1;
      if (from == to || (std::isnan(from) && std::isnan(to))) continue;
      total.paths += 1;
      total.distance += std::isunordered(from, to) ? 1 : std::abs(to - from);
      total.distance_while_counted += std::isunordered(from, to) ? 0 : std::abs(to - from);
    }
  }
  return total;
}

/// The sum over paths of the size of their second differences.
double bend(const Pilot& centre, const std::vector<Pilot>& sides, int column) {
  double total = 0;
  for (std::size_t i = 0; i < std::min({centre.size(), sides[0].size(), sides[1].size()}); ++i) {
    if (centre[i].empty() || sides[0][i].empty() || sides[1][i].empty()) continue;
    const double second = (sides[0][i][column] - centre[i][column]) + (sides[1][i][column] - centre[i][column]);
    if (!std::isnan(second)) total += std::abs(second);
  }
  return total;
}

/// Whether all but a few paths have one value, so that the pilot shows no spread to measure a shift by.
bool is_rare(const Pilot& pilot, int column) {
  std::vector<double> values = counted_values(pilot, column);
  if (values.empty()) return false;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  const auto others = std::ssize(values) - std::ranges::count(values, *middle);
  return others <= std::min(kRareHits, std::ssize(values) / 16);
}

/// The same as `excess` for rare columns. A tail grows so fast that few paths may change even kStepsToEdge steps away.
/// From the edge of a domain, as for bernoulli(0), hits grow in proportion, and the step itself is judged.
double rare_excess(const Pilot& centre, const std::vector<Pilot>& near, const std::vector<Pilot>& far,
                   const std::vector<int>& columns) {
  const auto size = static_cast<double>(centre.size());
  const bool is_central = near.size() == 2;
  double most = 0;
  for (const int column : columns) {
    const Movement close = movement(centre, near, column);
    const Movement distant = movement(centre, far, column);
    const bool stays_rare = std::ranges::all_of(far, [&](const Pilot& moved) { return is_rare(moved, column); });
    // The common value itself may follow the parameter.
    if (close.paths > size / 2 && close.distance < distant.distance / 2 && (stays_rare || !is_central)) continue;
    const double changed = is_central ? std::max(close.paths, distant.paths) : close.paths;
    const double allowed = std::max(1.0, is_central ? std::min(2.0 * kRareHits, size / 8) : size / 16);
    if (changed > allowed) most = std::max(most, close.paths > size / 4 ? 8.0 : 2.0);
  }
  return most;
}

double step_inside_domain(const MovedModels& models, int direction, int side) {
  const double size = models.directions()[direction].size();
  double step = kLongestStep * size;
  const auto has_room = [&](double sign) {
    const std::optional<LoweredModel> far = models.try_at({{direction, sign * kStepsToEdge * step}});
    return far && models.has_same_counts(*far);
  };
  while (kStepsToEdge * step > kNeighbourShift * size && !std::ranges::all_of(sides_of(side), has_room)) step /= 4;
  return step;
}

/// Lists the way that setup takes at each of its tests and corners. Where those change, the mean may have a kink.
std::vector<double> ways_of_setup(const ir::Program& program) {
  using enum ir::Op;
  ir::Evaluator setup(program);
  setup.run_setup();
  std::vector<double> ways;
  for (const ir::Statement& s : program.setup) {
    if (s.result < 0 || s.kind == ir::Statement::Kind::Loop) continue;
    const auto x = [&](int i) { return setup.value(s.operands[i]); };
    const bool is_whole =
        program.temps[s.result].type != ir::Type::Real || s.op == Floor || s.op == Ceil || s.op == Round;
    if (is_whole || s.op == Sign) ways.push_back(setup.value({s.result}));
    if (s.op == Min || s.op == Max) ways.push_back(x(0) < x(1) ? 1 : 0);
    if (s.op == Pos || s.op == Abs) ways.push_back(x(0) < 0 ? 1 : 0);
  }
  return ways;
}

/// Gives the mean absolute deviation, unless a few far values make most of it.
double spread_of_bulk(std::vector<double> values) {
  const double deviation = mean_deviation(values);
  std::ranges::sort(values);
  const double middle_half = values.empty() ? 0 : values[values.size() * 3 / 4] - values[values.size() / 4];
  return middle_half > 0 ? std::min(deviation, 2 * middle_half) : deviation;
}

/// Gives how far a path moves on average, in its column's mean absolute deviations, for the column that moves most.
double relative_movement(const Pilot& centre, const std::vector<Pilot>& sides, const std::vector<int>& columns) {
  double most = 0;
  for (const int column : columns) {
    const double spread = spread_of_bulk(counted_values(centre, column));
    const Movement moved = movement(centre, sides, column);
    if (spread > 0)
      most = std::max(most, moved.compared > 0 ? moved.distance_while_counted / moved.compared / spread : HUGE_VAL);
  }
  return most;
}

double total_size(const Pilot& pilot, int column) {
  double size = 0;
  for (const double x : counted_values(pilot, column)) size += std::abs(x);
  return size;
}

double error_of_mean(std::vector<double> values) {
  const double mean = average(values);
  for (double& x : values) x = (x - mean) * (x - mean);
  return std::sqrt(average(values) / static_cast<double>(values.size()));
}

/// Tells whether doubling the step clearly changes some column's difference, by more than its own noise.
bool bends_within(const MovedModels& models, int direction, int side, double step, const std::vector<int>& columns) {
  // Equal paths have no noise to hide a bias, but for that of the solver.
  const bool is_exact = models.centre().has_equal_paths;
  const double share_of_slope = is_exact ? 1e-3 : 0.1, share_of_value = is_exact ? kSolverNoise : 0;
  const auto ends_of = [&](double width) {
    std::vector<Pilot> ends = moved_pilots(models, direction, side, width);
    if (side != 0) ends.push_back(models.centre_pilot());
    return ends;
  };
  const std::vector<Pilot> near = ends_of(step), far = ends_of(2 * step);
  const std::size_t paths = std::min({near[0].size(), near[1].size(), far[0].size(), far[1].size()});
  return std::ranges::any_of(columns, [&](int column) {
    std::vector<double> slopes, gaps;
    double size = 0;
    for (std::size_t i = 0; i < paths; ++i) {
      if (near[0][i].empty() || near[1][i].empty() || far[0][i].empty() || far[1][i].empty()) continue;
      const double slope = near[1][i][column] - near[0][i][column];
      const double gap = slope - (far[1][i][column] - far[0][i][column]) / 2;
      if (std::isnan(gap)) continue;
      slopes.push_back(slope);
      gaps.push_back(gap);
      size = std::abs(near[1][i][column]);
    }
    return std::abs(average(gaps)) > std::max({3 * error_of_mean(gaps), error_of_mean(slopes),
                                               share_of_slope * std::abs(average(slopes)), share_of_value * size});
  });
}

}  // namespace

std::vector<int> find_jumps(const MovedModels& models, int direction, int side, const std::vector<int>& columns) {
  const double shortest = kShortestStep * models.directions()[direction].size();
  const Pilot& centre = models.centre_pilot();
  const std::vector<Pilot> tiny = moved_pilots(models, direction, side, shortest);
  std::vector<int> jumps = columns;
  std::erase_if(jumps, [&](int column) { return movement(centre, tiny, column).paths < 2; });
  std::erase_if(jumps, [&](int column) {
    const double size = total_size(centre, column);
    return models.centre().uses_solver && movement(centre, tiny, column).distance < kSolverNoise * size;
  });
  const auto keep_above = [&](double share, double step) {
    const std::vector<Pilot> longer = moved_pilots(models, direction, side, step);
    std::erase_if(jumps, [&](int column) {
      return movement(centre, tiny, column).distance < share * movement(centre, longer, column).distance;
    });
  };
  if (!jumps.empty()) keep_above(0.75, 16 * shortest);
  if (!jumps.empty()) keep_above(1e-6, step_inside_domain(models, direction, side));  // less is rounding
  return jumps;
}

// A second difference grows as the step at a kink, and as its square elsewhere.
std::vector<int> find_kinks(const MovedModels& models, int direction, const std::vector<int>& columns) {
  const double step = kNeighbourShift * models.directions()[direction].size() / 16;
  const Pilot& centre = models.centre_pilot();
  const std::vector<Pilot> near = moved_pilots(models, direction, 0, step);
  const std::vector<Pilot> far = moved_pilots(models, direction, 0, 15 * step);
  std::vector<int> kinks;
  std::ranges::copy_if(columns, std::back_inserter(kinks), [&](int column) {
    const double wide = bend(centre, far, column);
    return std::abs(wide - 15 * bend(centre, near, column)) < wide / 1000;
  });
  return kinks;
}

bool may_have_kink(const Pilot& centre, const Neighbourhood& near, const std::vector<int>& columns) {
  if (near.side != 0 || columns.empty()) return false;
  const std::vector<Pilot> sides = {run_measured_pilot(near.models[0].program, kShortPilotPaths),
                                    run_measured_pilot(near.models[1].program, kShortPilotPaths)};
  return std::ranges::any_of(columns, [&](int column) {
    const double size = total_size(centre, column);
    return bend(centre, sides, column) > std::max(1e-3 * movement(centre, sides, column).distance, 0x1p-46 * size);
  });
}

double lengthen_step(const MovedModels& models, int direction, int side, const std::vector<int>& columns, double step) {
  constexpr double kWantedMovement = 0.09, kMostGrowth = 64, kRoom = 12;
  constexpr int kMostTries = 8;
  const Pilot& centre = models.centre_pilot();
  // A few paths may all agree by chance, whatever the step.
  constexpr std::size_t kFewestPaths = 32;
  if (centre.size() < kFewestPaths) return step;
  const std::vector<double> ways = ways_of_setup(models.centre().program);
  std::vector<int> rare;
  std::ranges::copy_if(columns, std::back_inserter(rare), [&](int column) { return is_rare(centre, column); });
  const auto has_room = [&](double tried) {
    return std::ranges::all_of(sides_of(side), [&](double sign) {
      // A central second difference goes four steps out, and a one-sided one twelve.
      const std::optional<LoweredModel> far = models.try_at({{direction, sign * tried * (side == 0 ? 4.5 : kRoom)}});
      return far && models.has_same_counts(*far) && ways_of_setup(far->program) == ways;
    });
  };
  // Gives how many times longer the step could be.
  const auto slack_at = [&](double tried) {
    const std::vector<Pilot> sides = moved_pilots(models, direction, side, tried);
    if (!rare.empty() &&
        rare_excess(centre, sides, moved_pilots(models, direction, side, kStepsToEdge * tried), rare) > 0)
      return 0.0;
    std::vector<Pilot> flags;
    std::ranges::transform(sides, std::back_inserter(flags), counted_flags);
    const double moved =
        std::max(relative_movement(centre, sides, columns), relative_movement(counted_flags(centre), flags, columns));
    return kWantedMovement / moved;
  };
  const double shortest = step;
  double best = step, slack = slack_at(step), most_growth = kMostGrowth;
  for (int tries = 0; tries < kMostTries && slack > 1.3 && most_growth > 1.3; ++tries) {
    const double growth = std::min(slack, most_growth), tried = step * growth;
    const double next_slack = has_room(tried) ? slack_at(tried) : 0;
    if (next_slack < 0.7) {
      most_growth = std::sqrt(growth);
      continue;
    }
    step = tried;
    slack = next_slack;
    // A step that moves nothing at all shows no spread to suit.
    if (slack < HUGE_VAL || !rare.empty()) best = step;
  }
  // One term may bend sharply while another makes the spread.
  while (side == 0 && best > 2 * shortest && bends_within(models, direction, side, best, columns)) best /= 2;
  return best;
}

double choose_step(const MovedModels& models, int direction, int side, const std::vector<int>& columns) {
  const double shortest = kShortestStep * models.directions()[direction].size();
  const Pilot& centre = models.centre_pilot();
  double step = step_inside_domain(models, direction, side);
  if (models.centre().has_equal_paths) {
    while (step > shortest && bends_within(models, direction, side, step, columns)) step /= 2;
    return step;
  }
  std::vector<int> rare;
  std::ranges::copy_if(columns, std::back_inserter(rare), [&](int column) { return is_rare(centre, column); });
  while (step > shortest) {
    std::vector<Pilot> values;
    std::vector<Pilot> flags;
    for (const double sign : sides_of(side)) {
      values.push_back(models.pilot_of(models.lower_at({{direction, sign * step}})));
      flags.push_back(counted_flags(values.back()));
    }
    double too_far = std::max(excess(centre, values, columns), excess(counted_flags(centre), flags, columns));
    const double too_far_for_rare =
        rare.empty() ? 0
                     : rare_excess(centre, values, moved_pilots(models, direction, side, kStepsToEdge * step), rare);
    // Near the goal, the shift is about proportional to the step, and needs no second look.
    const bool was_near = too_far < 4 && too_far_for_rare == 0;
    // A rare column's few hits would call for a jump far past its goal.
    too_far = too_far_for_rare > 0 ? too_far_for_rare : too_far;
    for (; too_far > 1 && step > shortest; too_far /= 2) step /= 2;
    if (was_near) break;
  }
  return step;
}

}  // namespace mcsim::estimators
