// One point of a sweep, as a procedure.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "engine/run/procedure.hpp"
#include "engine/study/sweep/point_compiler.hpp"

namespace mcsim {

/// A point that the compiler has made ready takes small passes. Any other is the procedure of a single run, and so is
/// one whose pass meets a failing path or an overflow, which only that procedure can explain or mend.
class PointRun final : public Procedure {
 public:
  /// `shared` is the context of the whole sweep, and `options` are those of each point.
  PointRun(const RunContext& shared, const RunOptions& options, const SweepPoints& points, std::uint64_t index,
           std::optional<ReadyPoint> ready);

  const RunContext& context() const override { return single_ ? single_->context() : shared_; }
  std::vector<Pass> next() override;
  void accept(std::vector<Outcome> outcomes) override;
  Findings finish(Execution execution) override;
  Progress progress(std::uint64_t /*running*/) const override { return {}; }

  StoredFile identity() const override { return {}; }
  std::uint64_t revision() const override;
  void save(StoredFile& file, const Execution& execution) override;
  /// A state that does not suit the point's paths is passed over, since running again gives the same numbers.
  Execution resume(const StoredFile& file) override;

 private:
  /// A small pass starts at path 0, so one that is to have more paths runs anew.
  struct SmallPass {
    std::shared_ptr<const ReadyPoint> point;
    RunTotals totals;
    std::uint64_t paths = 0;
  };

  void make_single_run();
  std::vector<Pass> next_small_pass();
  std::vector<Pass> run(SmallPass& pass, std::uint64_t paths);
  SmallPass& pairs_on(int level);

  const RunContext& shared_;
  const RunOptions& options_;
  const SweepPoints& points_;
  const std::uint64_t index_;
  std::shared_ptr<const ReadyPoint> ready_;
  SmallPass own_;
  std::map<int, SmallPass> pairs_;  // The key is the level.
  SmallPass* running_ = nullptr;
  PilotResults known_;
  std::optional<StepPlan> plan_;
  std::optional<Model> model_;
  std::unique_ptr<Procedure> single_;
};

}  // namespace mcsim
