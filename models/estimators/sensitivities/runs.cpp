#include "models/estimators/sensitivities/runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/estimators/sensitivities/backward.hpp"
#include "models/estimators/sensitivities/seeds.hpp"
#include "models/estimators/sensitivities/swept_loops.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::estimators {
namespace {

/// Each path has a value and a speed. Both are judged near the quantile, since a far tail may inflate either.
double spread_over_speed(std::vector<std::pair<double, double>> paths, double p) {
  constexpr double kFewestRanks = 8;
  if (paths.empty()) return 0;
  std::ranges::sort(paths);
  const auto count = static_cast<double>(paths.size());
  const double half = std::max(count * std::min(p, 1 - p) / 2, kFewestRanks);
  const auto at = [&](double rank) { return paths[static_cast<std::size_t>(std::clamp(rank, 0.0, count - 1))].first; };
  std::vector<double> values, near_speeds, speeds;
  for (const auto& [value, speed] : paths) {
    const bool is_near = std::abs(static_cast<double>(values.size()) - p * count) <= half;
    values.push_back(value);
    if (speed > 0) speeds.push_back(speed);
    if (speed > 0 && is_near) near_speeds.push_back(speed);
  }
  double spread = mean_deviation(values);
  for (const double sign : {-1, 1}) {
    const double width = 4 * std::abs(at(p * count + sign * half) - at(p * count));
    if (width > 0) spread = std::min(spread, width);
  }
  return spread / average(near_speeds.empty() ? speeds : near_speeds);
}

bool has_room_for_tapes(const ir::Program& program) {
  constexpr double kMostElements = 200'000;
  std::set<int> arrays;
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    if (s.kind == ir::Statement::Kind::Store) arrays.insert(s.target);
  });
  double elements = 0;
  for (const int array : arrays) elements += program.arrays[array].size;
  return elements <= kMostElements;
}

}  // namespace

SensitivityRuns::SensitivityRuns(const MovedModels& models, const Survey& survey, const SensitivityGrid& grid,
                                 Composition& path)
    : models_(models),
      survey_(survey),
      grid_(grid),
      path_(path),
      own_(own_program_at({})),
      own_block_(as_one_block(own_)),
      slopes_(slopes_of_setup(own_block_, models.directions())) {
  runs_[{}] = {};
  if (survey.windows()) turned_run_ = add_turned_run(path, program_at({}), *survey.windows());
  for (int i = 0; i < std::ssize(slopes_); ++i) {
    if (!is_from_host(i)) continue;
    const double step = 0x1p-18 * models.directions()[i].size();
    const ir::Program below = as_one_block(own_program_at({{i, -step}})),
                      above = as_one_block(own_program_at({{i, step}}));
    if (below.temps.size() != own_block_.temps.size() || above.temps.size() != own_block_.temps.size())
      throw InputError(models.directions()[i].at,
                       fmt::format("the model changes its form as '{}' moves", models.directions()[i].name));
    slopes_[i] = slopes_between(below, above, 2 * step);
  }
}

ir::Program SensitivityRuns::program_at(const MovedModels::Shifts& shifts) const {
  return grid_.follow(with_seeds_marked(models_.lower_at(shifts, grid_.options), models_.directions()));
}

ir::Program SensitivityRuns::own_program_at(const MovedModels::Shifts& shifts) const {
  return survey_.windows() ? with_distance(program_at(shifts), *survey_.windows()) : program_at(shifts);
}

bool SensitivityRuns::is_from_host(int direction) const {
  const Survey::Axis& axis = survey_.axis(direction);
  return axis.is_joint && survey_.allows_backwards() &&
         std::ranges::any_of(axis.reaches->columns, [](Reach reach) { return has(reach, Reach::Host); });
}

Term SensitivityRuns::term_at(const MovedModels::Shifts& shifts, std::optional<int> tangent) {
  const auto [slot, is_new] = runs_.try_emplace(shifts);
  Run& run = slot->second;
  if (is_new) {
    std::string note;
    for (const auto& [direction, shift] : shifts) {
      const Direction& d = models_.directions()[direction];
      note += fmt::format(", with {} moved to {} for a sensitivity", d.name, d.value + shift);
    }
    run.index = path_.add_run({}, note);
  }
  if (!tangent) return {run.index};
  const auto [place, is_first] = run.places.try_emplace(*tangent, run.tangents.size());
  if (is_first) run.tangents.push_back(*tangent);
  return {run.index, (place->second + 1) * (run.index == 0 ? own_.columns : models_.centre().program.columns)};
}

// A difference with twice the step has four times the bias, so a third of the gap between the two takes it away.
std::vector<Term> SensitivityRuns::terms_of(const Request& request, const Route& route) {
  const bool corrects = !route.differences.empty() && !request.step && !survey_.is_of_stream_1();
  const auto points_at = [&](double stretch) {
    // A second difference is far noisier than a first, so it takes longer steps.
    if (route.differences.size() == 2 && corrects) stretch *= 2;
    return points_of(route.differences, [&](int direction, int order) {
      const Survey::Axis& axis = survey_.axis(direction);
      return request.step ? stencil(order, 0, *request.step) : stencil(order, axis.side, stretch * axis.step);
    });
  };
  std::vector<Term> terms;
  const auto add = [&](const MovedModels::Shifts& shifts, double weight, double correction) {
    const Term made = term_at(shifts, route.tangent);
    const auto same = std::ranges::find(terms, made.run, &Term::run);
    Term& term = same != terms.end() ? *same : terms.emplace_back(made);
    term.weight += weight + correction;
    term.correction += correction;
  };
  for (const auto& [shifts, weight] : points_at(1)) add(shifts, weight, corrects ? weight / 3 : 0);
  if (!corrects) return terms;
  for (const auto& [shifts, weight] : points_at(2)) add(shifts, 0, -weight / 3);
  return terms;
}

Derivation SensitivityRuns::derive(const Request& request, const Route& route, const std::vector<int>& columns) {
  const int distance = models_.centre().program.columns;
  Derivation derivation{terms_of(request, route), route.crosses_boundaries ? turned_run_ : -1, distance};
  if (route.tangent && std::ranges::count(derivation.terms, 0, &Term::run) > 0)
    wanted_.insert(columns.begin(), columns.end());
  if (route.crosses_boundaries) wanted_.insert(distance);
  return derivation;
}

double SensitivityRuns::step_along_tangent(int direction, const DerivedPlan::Level& level) {
  constexpr double kShareOfSpread = 0.05, kShareOfSize = 0.01;
  // A tail mean is an average over many paths however short the step is, and only the sketch's bins limit that.
  const double shortening = level.kind == DerivedPlan::Level::Kind::Quantile ? 1 : 32;
  const std::vector<Direction>& all = models_.directions();
  if (!pilot_of_tangents_)
    pilot_of_tangents_ = run_measured_pilot(differentiate(with_seeds_marked(models_.centre(), all), all), 1024);
  std::vector<std::pair<double, double>> paths;  // Each has its value and its speed.
  for (const std::vector<double>& path : *pilot_of_tangents_) {
    if (path.empty() || std::isnan(path[level.column])) continue;
    const double speed = std::abs(path[(direction + 1) * models_.centre().program.columns + level.column]);
    paths.emplace_back(path[level.column], speed);
  }
  const double step = kShareOfSpread * spread_over_speed(std::move(paths), level.p);
  if (!(step > 0 && step < HUGE_VAL)) return kShareOfSize * all[direction].size() / shortening;
  // Levels whose steps are equal share their copies.
  return std::ldexp(1, std::ilogb(1.5 * step)) / shortening;
}

/// Sweeps the whole path if it has few outputs, and else those of its loops that have few results.
std::optional<ir::Program> SensitivityRuns::try_backwards(const std::vector<int>& tangents) const {
  const bool is_needed = std::ranges::any_of(tangents, [&](int direction) { return is_from_host(direction); });
  if (!is_needed && (!survey_.allows_backwards() || tangents.size() <= kTangentsForASweep)) return {};
  std::vector<SetupSlopes> slopes;
  slopes.reserve(tangents.size());
  for (const int direction : tangents) slopes.push_back(slopes_[direction]);
  std::optional<ir::Program> program =
      is_needed || tangents.size() > kTangentsForASweep * wanted_.size()
          ? differentiate_backwards(own_block_, slopes, {wanted_.begin(), wanted_.end()})
          : differentiate_with_swept_loops(own_block_, directions_of(tangents), slopes);
  if (!program) return {};
  ir::remove_dead_code(*program);
  return is_needed || has_room_for_tapes(*program) ? std::move(program) : std::nullopt;
}

std::vector<Direction> SensitivityRuns::directions_of(const std::vector<int>& tangents) const {
  std::vector<Direction> directions;
  directions.reserve(tangents.size());
  for (const int direction : tangents) directions.push_back(models_.directions()[direction]);
  return directions;
}

void SensitivityRuns::finish() {
  tangent_columns_.finish();
  for (const auto& [shifts, run] : runs_) {
    std::optional<ir::Program> program = run.index == 0 ? try_backwards(run.tangents) : std::nullopt;
    path_.run(run.index) = program
                               ? std::move(*program)
                               : differentiate(run.index == 0 ? own_ : program_at(shifts), directions_of(run.tangents));
  }
}

}  // namespace mcsim::estimators
