#include "engine/study/outside_run.hpp"

#include <utility>

namespace mcsim {
namespace {

class OutsideRun final : public Procedure {
 public:
  OutsideRun(const Model& model, const RunOptions& options) : context_(model, options) {}

  const RunContext& context() const override { return context_; }
  std::vector<Pass> next() override {
    result_ = context_.options.simulator(context_.model, context_.options);
    return {};
  }
  void accept(std::vector<Outcome> /*outcomes*/) override {}
  /// The simulator has timed its own run. Any learning came before it, on the engine.
  Findings finish(Execution execution) override {
    Execution& own = result_.execution;
    own.learning_seconds = execution.learning_seconds;
    own.simulate_seconds += execution.learning_seconds;
    own.total_seconds += execution.learning_seconds;
    own.decisions = std::move(execution.decisions);
    return std::move(result_);
  }
  Progress progress(std::uint64_t /*running*/) const override {
    return {result_.paths, result_.paths > 0 ? result_.paths : context_.paths};
  }

  StoredFile identity() const override { return {}; }
  std::uint64_t revision() const override { return 0; }
  void save(StoredFile& /*file*/, const Execution& /*execution*/) override {}
  Execution resume(const StoredFile& /*file*/) override { return {}; }

 private:
  const RunContext context_;
  Result result_;
};

}  // namespace

std::unique_ptr<Procedure> make_outside_run(const Model& model, const RunOptions& options) {
  return std::make_unique<OutsideRun>(model, options);
}

}  // namespace mcsim
