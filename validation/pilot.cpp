#include "validation/pilot.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace mcsim::validation {
namespace {

struct PilotPath {
  std::vector<double> columns;
  std::map<std::pair<int, int>, double> deposits;
};

PilotPath run_pilot_path(reference::PathRunner& runner, std::uint64_t seed, std::uint64_t path, std::size_t width) {
  runner.interpreter().random.restart(seed, ~path);  // streams that no run uses
  try {
    return {runner.run(), runner.interpreter().deposits};
  } catch (const reference::PathFailure&) {
    constexpr std::uint64_t kExceptionWork = 2000;
    runner.interpreter().work += kExceptionWork;
    return {std::vector<double>(width, std::nan(""))};
  }
}

}  // namespace

Pilot run_pilot(const Model& model, const LoweredModel& lowered, std::uint64_t seed, double work) {
  constexpr std::uint64_t kJitters = 8;  // each disturbs the parameters in its own way
  constexpr double kRestartWork = 500, kMostPaths = 4000, kMostOverrun = 20;
  const std::size_t width = lowered.program.columns;
  const ReferenceModel plain_model(model, lowered);
  reference::PathRunner plain = plain_model.make_runner();
  plain.interpreter().most_work = kMostOverrun * work;
  std::deque<ReferenceModel> jittered_models;
  std::deque<reference::PathRunner> jittered;

  Pilot pilot = {.shifts = std::vector<std::vector<double>>(width), .recounted = std::vector<double>(width)};
  if (const auto& solver = plain_model.script->solver) pilot.leeway = solver->leeway();
  const double most_paths = pilot.leeway > 0 && lowered.program.sites.empty() ? kJitters : kMostPaths;
  const auto spent = [&] { return static_cast<double>(plain.interpreter().work); };
  for (std::uint64_t path = 0; path == 0 || (pilot.paths < most_paths && spent() + kRestartWork * pilot.paths < work);
       ++path) {
    if (path < kJitters) jittered.push_back(jittered_models.emplace_back(model, lowered, path + 1).make_runner());
    PilotPath first = run_pilot_path(plain, seed, path, width);
    if (pilot.doubt.empty()) pilot.doubt = plain.doubt();
    const PilotPath second = run_pilot_path(jittered[path % kJitters], seed, path, width);
    for (std::size_t i = 0; i < width; ++i) {
      const double shift = std::abs(first.columns[i] - second.columns[i]);
      if (!std::isnan(shift))
        pilot.shifts[i].push_back(std::max(shift, plain_model.leeways[i] * std::abs(first.columns[i])));
      pilot.recounted[i] += std::isnan(first.columns[i]) != std::isnan(second.columns[i]);
    }
    for (const auto& [place, weight] : first.deposits) pilot.bin_shifts[place] += pilot.leeway * std::abs(weight);
    for (const auto& [place, weight] : second.deposits) first.deposits[place] -= weight;
    for (const auto& [place, shift] : first.deposits) pilot.bin_shifts[place] += std::abs(shift);
    ++pilot.paths;
  }
  pilot.work_per_path = spent() / pilot.paths;
  for (std::vector<double>& shifts : pilot.shifts) std::ranges::sort(shifts);
  for (double& count : pilot.recounted) count /= pilot.paths;
  for (auto& bin : pilot.bin_shifts) bin.second /= pilot.paths;
  return pilot;
}

}  // namespace mcsim::validation
