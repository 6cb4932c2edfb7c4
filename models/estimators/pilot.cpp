#include "models/estimators/pilot.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "models/estimators/draw_counts.hpp"
#include "models/ir/evaluator.hpp"

namespace mcsim::estimators {
namespace {

constexpr double kBudget = 4e6;  // statements
constexpr std::uint64_t kSeed = 0x70696c6f74;

}  // namespace

Pilot run_pilot(ir::Program program, int most_paths, const PilotWatcher& watch) {
  const DrawCounts draw_counts = count_draws(program);
  Pilot pilot;
  if (draw_counts.other_work + draw_counts.step_work > 10 * kBudget) return pilot;
  program.steps = {.number = std::min(draw_counts.steps, std::ceil(kBudget / (draw_counts.step_work + 1)))};
  ir::Evaluator evaluator(program);
  ir::PathObserver observer;
  if (watch) observer.alter = [&](const ir::Statement& s, double& /*result*/) { watch(pilot.size(), s, evaluator); };
  if (watch) evaluator.run_setup();
  for (double work = 0; work < kBudget && std::ssize(pilot) < most_paths;) {
    const ir::PathResult path = evaluator.run_path(kSeed, pilot.size(), observer);
    // A path reports the pieces that its steps were cut into, and `step_work` counts only a few of those.
    const auto reported = static_cast<double>(path.steps);
    const double steps = std::max(std::min(reported, program.steps.number), reported / kTurnsOfOpenLoop);
    work += draw_counts.other_work + draw_counts.step_work * steps;
    pilot.push_back(path.failure ? std::vector<double>() : path.columns);
  }
  return pilot;
}

Pilot run_measured_pilot(const ir::Program& program, int most_paths, const PilotWatcher& watch) {
  constexpr double kEnoughPaths = 512;
  if (program.sites.empty()) most_paths = 2;  // Paths that draw nothing are all the same.
  const DrawCounts counts = count_draws(program);
  if ((counts.other_work + counts.step_work * counts.steps) * kEnoughPaths <= kBudget ||
      (counts.stops && counts.step_work * kEnoughPaths * 100 <= kBudget))
    return run_pilot(program, most_paths, watch);
  ir::Evaluator evaluator(program);
  evaluator.run_setup();
  Pilot pilot;
  double work = 0;
  std::atomic<bool> is_too_long = false;
  ir::PathObserver observer{.abort = &is_too_long};
  observer.alter = [&](const ir::Statement& s, double& /*result*/) {
    if (++work > 2 * kBudget) is_too_long = true;
    if (watch) watch(pilot.size(), s, evaluator);
  };
  while (work < kBudget && std::ssize(pilot) < most_paths) {
    const ir::PathResult path = evaluator.run_path(kSeed, pilot.size(), observer);
    if (is_too_long) return pilot.empty() && !watch ? run_pilot(program, most_paths) : pilot;
    pilot.push_back(path.failure ? std::vector<double>() : path.columns);
  }
  return pilot;
}

std::vector<double> counted_values(const Pilot& pilot, int column) {
  std::vector<double> values;
  for (const std::vector<double>& path : pilot) {
    if (!path.empty() && !std::isnan(path[column])) values.push_back(path[column]);
  }
  return values;
}

double average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double mean_deviation(std::vector<double> values) {
  if (values.empty()) return 0;
  const double first = values.front();
  for (double& x : values) x -= first;
  const double mean = average(values);
  for (double& x : values) x = std::abs(x - mean);
  return average(values) > 0x1p-40 * std::abs(first) ? average(values) : 0;
}

}  // namespace mcsim::estimators
