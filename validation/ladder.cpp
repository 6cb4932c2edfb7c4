#include "validation/ladder.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include "engine/cpu/cpu_backend.hpp"
#include "validation/forms.hpp"
#include "validation/reference/step_errors.hpp"

namespace mcsim::validation {
namespace {

/// Runs single paths up all the rungs.
class Climber {
 public:
  Climber(const std::deque<ReferenceModel>& rungs, const ReferenceJob& job, double most_work)
      : rungs_(rungs), job_(job), most_work_(most_work) {}

  void run(std::uint64_t path, Climb& climb) {
    constexpr std::uint64_t kOwnStreams = 1ULL << 61U;  // No other run uses these.
    constexpr std::uint64_t kRestartWork = 1000;
    const reference::Script& script = *rungs_[kFineRung].script;
    random_.restart(job_.seed, kOwnStreams + 2 * path);
    brownian_.random.restart(job_.seed, kOwnStreams + 2 * path + 1);
    brownian_.restart(script.grid.first().t, script.sde ? script.sde->factor.size() : 0);
    const bool is_sound = run_rung(kFineRung, path, climb);
    const bool middle_is_sound = run_rung(kMiddleRung, path, climb);
    const bool coarse_is_sound = run_rung(kCoarseRung, path, climb);
    run_rung(kBareRung, path, climb);
    blow_ups += is_sound && !(middle_is_sound && coarse_is_sound) ? 1 : 0;
    work += kRestartWork;
  }

  std::uint64_t work = 0, blow_ups = 0;

 private:
  bool run_rung(std::size_t rung, std::uint64_t path, Climb& climb) {
    reference::PathRunner runner = rungs_[rung].make_runner();
    reference::Interpreter& in = runner.interpreter();
    in.random = random_;
    in.brownian = &brownian_;
    in.interrupt = job_.interrupt;
    in.most_work = most_work_;
    bool is_sound = true;
    try {
      const std::vector<double>& row = runner.run();
      std::ranges::transform(row, climb.rows[rung].data() + path * row.size(),
                             [&](double x) { return runner.weight() * x; });
    } catch (const reference::PathFailure&) {
      is_sound = false;
    }
    work += in.work;
    return is_sound;
  }

  const std::deque<ReferenceModel>& rungs_;
  const ReferenceJob& job_;
  double most_work_;
  reference::Random random_;
  reference::BrownianPath brownian_;
};

/// Gives a number for every path, whose mean and error are those of the mean of the paths that are counted.
std::vector<double> influences(const Climb& climb, std::size_t rung, std::size_t column) {
  constexpr double kLeastCounted = 8;
  const std::size_t width = climb.rows[rung].size() / climb.paths;
  std::vector<double> values(climb.paths);
  RunningSums sums;
  for (std::size_t path = 0; path < values.size(); ++path) {
    values[path] = climb.rows[rung][path * width + column];
    if (!std::isnan(values[path])) sums.add(values[path]);
  }
  const Summary counted = sums.summary();
  if (counted.count < kLeastCounted) return {};
  const double share = counted.count / static_cast<double>(climb.paths);
  if (share == 1) return values;
  for (double& x : values) x = counted.mean + (std::isnan(x) ? 0 : (x - counted.mean) / share);
  return values;
}

}  // namespace

Ladder::Ladder(const Model& model, const LoweredModel& bare, int splits) {
  rungs_.emplace_back(bare_form(model), bare);
  const Model refined = refined_form(model);
  for (const int factor : {1, 4, 16}) rungs_.emplace_back(refined, bare, 0, factor * splits);
}

Climb Ladder::climb(const ReferenceJob& job, double most_work) const {
  Climb climb = {.paths = job.paths};
  for (std::vector<double>& rows : climb.rows) rows.assign(job.paths * finest().columns.count, std::nan(""));
  std::atomic<std::uint64_t> next = 0;
  const auto share = [&] {
    Climber climber(rungs_, job, most_work);
    for (std::uint64_t path = next++; path < job.paths; path = next++) climber.run(path, climb);
    return std::array{climber.work, climber.blow_ups};
  };
  const std::uint64_t threads = job.threads > 0 ? job.threads : cpu::usable_cores();
  std::vector<std::future<std::array<std::uint64_t, 2>>> shares;
  while (shares.size() < std::min(threads, job.paths)) shares.push_back(std::async(std::launch::async, share));
  for (auto& done : shares) {
    const auto [work, blow_ups] = done.get();
    climb.work += static_cast<double>(work);
    climb.blow_ups += blow_ups;
  }
  return climb;
}

std::optional<Extrapolation> Ladder::extrapolate(const Climb& climb, std::size_t column) const {
  const bool has_root_errors = reference::has_root_errors(*finest().script);
  std::array<std::vector<double>, kRungs> f;
  for (std::size_t rung = 0; rung < kRungs; ++rung) {
    f[rung] = influences(climb, rung, column);
    if (rung != kBareRung && f[rung].empty()) return std::nullopt;
  }
  RunningSums finest, limit, doubt, gap;
  constexpr std::uint64_t kEnoughGaps = 50;
  std::uint64_t gaps = 0;
  for (std::size_t path = 0; path < climb.paths; ++path) {
    const double fine = f[kFineRung][path];
    const double last = fine - f[kMiddleRung][path], first = f[kMiddleRung][path] - f[kCoarseRung][path];
    // An error in h shrinks fourfold from rung to rung, and one in its root twofold. The second form removes both.
    const double unsettled = has_root_errors ? (2 * last - first) / 3 : (4 * last - first) / 3;
    const double value = fine + (has_root_errors ? last + unsettled : last / 3);
    finest.add(fine);
    limit.add(value);
    doubt.add(unsettled);
    if (f[kBareRung].empty()) continue;
    gap.add(value - f[kBareRung][path]);
    gaps += value != f[kBareRung][path] ? 1 : 0;
  }
  return Extrapolation{finest.summary(), limit.summary(), doubt.summary(),
                       f[kBareRung].empty() ? std::nullopt : std::optional(gap.summary()),
                       gaps < std::min(kEnoughGaps, climb.paths / 2)};
}

}  // namespace mcsim::validation
