#include "models/estimators/sensitivities/runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/estimators/sensitivities/backward.hpp"
#include "models/estimators/sensitivities/seeds.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::estimators {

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

void SensitivityRuns::want_tangents(int first_column, int count) {
  for (int i = 0; i < count; ++i) wanted_.insert(first_column + i);
}

/// A tangent costs about half a run, and a sweep backwards two and a half. The sweep also needs memory for its loops.
std::optional<ir::Program> SensitivityRuns::try_backwards(const std::vector<int>& tangents) const {
  constexpr std::size_t kTangentsForASweep = 5;
  constexpr double kMostElements = 200'000;
  const bool is_needed = std::ranges::any_of(tangents, [&](int direction) { return is_from_host(direction); });
  if (!is_needed && (!survey_.allows_backwards() || tangents.size() <= kTangentsForASweep * wanted_.size())) return {};
  std::vector<SetupSlopes> slopes;
  slopes.reserve(tangents.size());
  for (const int direction : tangents) slopes.push_back(slopes_[direction]);
  ir::Program program = differentiate_backwards(own_block_, slopes, {wanted_.begin(), wanted_.end()});
  ir::remove_dead_code(program);
  std::set<int> arrays;
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    if (s.kind == ir::Statement::Kind::Store) arrays.insert(s.target);
  });
  double elements = 0;
  for (const int array : arrays) elements += program.arrays[array].size;
  return is_needed || elements <= kMostElements ? std::optional(std::move(program)) : std::nullopt;
}

void SensitivityRuns::finish() {
  for (const auto& [shifts, run] : runs_) {
    std::optional<ir::Program> program = run.index == 0 ? try_backwards(run.tangents) : std::nullopt;
    std::vector<Direction> tangents;
    for (const int direction : run.tangents) tangents.push_back(models_.directions()[direction]);
    path_.run(run.index) =
        program ? std::move(*program) : differentiate(run.index == 0 ? own_ : program_at(shifts), tangents);
  }
}

}  // namespace mcsim::estimators
