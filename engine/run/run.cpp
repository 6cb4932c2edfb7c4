#include "engine/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/run/stopwatch.hpp"
#include "engine/run/summarise.hpp"
#include "engine/run/tally_scales.hpp"
#include "engine/run/team.hpp"
#include "models/ir/optimise.hpp"
#include "rng/address.hpp"

namespace mcsim {
namespace {

/// What the back ends run.
struct Optimised {
  explicit Optimised(const ir::Program& lowered) : program(ir::optimise(lowered)), setup(program) { setup.run_setup(); }
  ir::Program program;
  ir::Evaluator setup;
};

/// A job that keeps alive what it refers to.
std::shared_ptr<const Job> make_job(const std::shared_ptr<const Optimised>& code, std::uint64_t seed,
                                    const std::vector<double>& tally_scales, bool skip_failures) {
  const auto owner = std::make_shared<std::pair<std::shared_ptr<const Optimised>, Job>>(
      code, Job{code->program, code->setup, seed, tally_scales, skip_failures});
  return {owner, &owner->second};
}

/// The totals of a prefix of the paths, and the scales that its tallies are in.
struct Prefix {
  Totals totals;
  std::vector<double> tally_scales;
};

class Run {
 public:
  Run(const Model& model, const RunOptions& options)
      : model_(model),
        options_(options),
        lowered_(lower(model)),
        optimised_(std::make_shared<Optimised>(lowered_.program)),
        paths_(options.paths.value_or(lowered_.run.paths)),
        seed_(options.seed.value_or(lowered_.run.seed)),
        hardware_{options.backend.value_or(model.run.backend), options.threads.value_or(lowered_.run.threads),
                  options.devices.empty() ? model.run.devices : options.devices} {
    if (paths_ < 1 || paths_ > rng::kMaxPaths) {
      throw InputError({}, fmt::format("paths is {}; it must be from 1 to {}", paths_, rng::kMaxPaths));
    }
    if (hardware_.backend == Backend::Reference) {
      throw BackendError("the reference back end is run by validation::run_reference");
    }
  }

  Result result() {
    report_progress({});
    const std::vector<double> pilot_scales = pilot_tally_scales(lowered_.program, seed_, options_.interrupt);
    const Prefix prefix = simulate(pilot_scales);
    Result result = summarise(lowered_, prefix.totals, prefix.tally_scales);
    result.name = model_.name;
    result.seed = seed_;
    result.status = result.paths == paths_ ? Status::Complete : Status::Interrupted;
    if (prefix.totals.first_failed) result.warnings.push_back(bias_warning(prefix.totals, *prefix.totals.first_failed));
    for (std::size_t i = 0; i < pilot_scales.size(); ++i) {
      if (prefix.tally_scales[i] == pilot_scales[i]) continue;
      result.warnings.push_back(
          fmt::format("a few weights of tally '{}' are far above the rest, so each was rounded to a multiple of {:.2g}",
                      lowered_.tallies[i].name, 1 / prefix.tally_scales[i]));
    }
    result.execution = execution_;
    result.execution.steps = prefix.totals.steps;
    result.execution.total_seconds = stopwatch_.seconds();
    return result;
  }

 private:
  /// Starts again with a coarser unit whenever a tally overflows.
  Prefix simulate(std::vector<double> scales) {
    Prefix prefix{{}, scales};
    // A prefix that ends before the weight that overflowed would have other scales in a run of its own.
    std::uint64_t least_paths = 0;
    while (true) {
      Outcome outcome = run_with(scales);
      if (outcome.stop && outcome.stop->first_failed && !model_.run.skip_failures) fail(*outcome.stop->first_failed);
      const std::uint64_t reached = outcome.totals.paths;
      const std::vector<double> used = scales;
      if (shrink_overflowed_scales(outcome.totals, scales)) {  // the sums, though no single weight
        least_paths = std::max(least_paths, reached);
        continue;
      }
      if (reached >= least_paths) prefix = {std::move(outcome.totals), used};
      if (!outcome.stop) return prefix;
      shrink_overflowed_scales(*outcome.stop, scales);
      least_paths = std::max(least_paths, reached + outcome.stop->paths);
    }
  }

  Outcome run_with(const std::vector<double>& scales) {
    Team team(make_job(optimised_, seed_, scales, model_.run.skip_failures), hardware_, options_.interrupt);
    execution_.compile_seconds = stopwatch_.seconds() - execution_.simulate_seconds;
    const Stopwatch simulation;
    Outcome outcome = team.run({0, paths_}, [&](const Tick& tick) { report_progress(tick); });
    execution_.simulate_seconds += simulation.seconds();
    team.describe(execution_);
    return outcome;
  }

  void report_progress(const Tick& tick) const {
    if (options_.on_progress) options_.on_progress({tick.done, paths_, tick.seconds});
  }

  /// Runs the path again, on the program as it was written.
  ir::Failure explain(std::uint64_t path) const {
    const ir::PathResult again = ir::Evaluator(lowered_.program).run_path(seed_, path, {.abort = options_.interrupt});
    if (again.failure) return *again.failure;
    return {model_.at, again.aborted ? "the search for the cause was interrupted"
                                     : "it does not fail when replayed, which is a fault in mcsim"};
  }

  [[noreturn]] void fail(std::uint64_t path) const {
    const ir::Failure failure = explain(path);
    throw path_error(path, failure.at, failure.message);
  }

  /// It gives no file name, since the digest must not depend on where the scenario lies.
  std::string bias_warning(const Totals& totals, std::uint64_t first) const {
    const ir::Failure failure = explain(first);
    return fmt::format(
        "{} of {} paths failed and were left out, which may bias the results; the first was path {}{}: {}",
        totals.failed_paths, totals.paths, first,
        failure.at.line > 0 ? fmt::format(", at line {}", failure.at.line) : "", failure.message);
  }

  const Stopwatch stopwatch_;
  const Model& model_;
  const RunOptions& options_;
  const LoweredModel lowered_;
  const std::shared_ptr<const Optimised> optimised_;
  const std::uint64_t paths_, seed_;
  const Hardware hardware_;
  Execution execution_;
};

}  // namespace

PathError path_error(std::uint64_t path, const Position& at, std::string_view cause) {
  return {path, describe(at, fmt::format("path {} failed: {}", path, cause))};
}

Result run(const Model& model, const RunOptions& options) { return Run(model, options).result(); }

}  // namespace mcsim
