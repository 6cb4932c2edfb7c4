// Runs a fit's probes, one at a time. All of them share one seed, so their paths have common random numbers.
#pragma once

#include <cstdint>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "engine/estimate/run_totals.hpp"
#include "engine/run/path_error.hpp"
#include "engine/run/run_context.hpp"
#include "engine/schedule/pass.hpp"
#include "engine/study/fit/probe.hpp"
#include "engine/study/fit/problem.hpp"
#include "engine/study/steps/step_levels.hpp"

namespace mcsim::fitting {

/// These give a line and no file, since a result must not depend on where the scenario lies.
std::string failure_text(const InputError& error);
std::string failure_text(const PathError& error);

/// It is what a probe has added up so far, which a checkpoint keeps.
struct ProbeProgress {
  std::uint64_t units = 0;  ///< Each batch has run so many.
  RunTotals totals;
};

class Prober {
 public:
  /// Both must outlive it.
  Prober(const RunContext& context, const Problem& problem);

  /// Gives the next passes of the first probe, or none once take() has its reading. The others are likely to follow.
  std::vector<Pass> next(std::span<const Probe> wanted);
  /// Passes that were cut short are dropped.
  void accept(const Probe& probe, std::vector<Outcome> outcomes);
  Reading take();

  /// It belongs to the probe that next() was last given, or after a resume to the one that it will be given first.
  ProbeProgress progress;

 private:
  struct Code {
    explicit Code(RunPlan planned) : plan(std::move(planned)), optimised(plan.experiment.model.program) {}
    RunPlan plan;
    Optimised optimised;
  };
  struct CodeAhead {
    Probe probe;
    std::future<std::shared_ptr<const Code>> code;
  };
  /// It is the pilot that plans the steps, as a run at the probe's point would.
  struct Pilot {
    Pilot(Model at_point, const RunOptions& options) : model(std::move(at_point)), context(model, options) {}
    Model model;
    RunContext context;
    StepLevels levels{context};
  };

  std::vector<Pass> next_of_pilot(const Probe& probe);
  std::shared_ptr<const Code> code_of(const Probe& probe, std::vector<ColumnPilot> pilots) const;
  void compile_ahead(std::span<const Probe> wanted, const std::vector<ColumnPilot>& pilots);
  void compile(std::span<const Probe> wanted);
  std::vector<Pass> next_round(const Probe& probe);
  std::vector<ColumnPilot> column_pilots(const Probe& probe);
  std::string failure_of(std::uint64_t program_path) const;

  const RunContext& context_;
  const Problem& problem_;
  const std::uint64_t seed_;
  const RunOptions options_;
  const int cores_;
  std::list<CodeAhead> ahead_;
  std::unique_ptr<Pilot> pilot_;
  std::shared_ptr<const Code> code_;
  std::shared_ptr<CompiledJob> job_;
  std::uint64_t most_units_ = 0, round_units_ = 0;  // A round may give each batch so many, and this one does.
  Stopwatch round_stopwatch_;
  std::optional<Reading> reading_;
  Vector anchor_;
  std::map<int, std::vector<ColumnPilot>> pilots_at_anchor_;  // The key is the level.
  std::optional<double> steps_on_level_0_;                    // It counts those of one path, and only routes passes.
};

}  // namespace mcsim::fitting
