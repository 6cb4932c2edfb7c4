#include "engine/study/learning/learning_run.hpp"

#include <optional>
#include <string>
#include <utility>

#include "engine/run/plot_data.hpp"
#include "engine/schedule/worker_pool.hpp"
#include "engine/store/run_state.hpp"
#include "engine/study/learning/curriculum.hpp"
#include "engine/study/learning/decision_plots.hpp"
#include "engine/study/methods.hpp"
#include "engine/study/rare/weight_learning.hpp"

namespace mcsim {
namespace {

Task<std::shared_ptr<const Learnt>> learn(const RunContext& context, TaskRunner& runner, bool bounds_errors,
                                          bool has_weights) {
  std::shared_ptr<const Learnt> learnt = std::make_shared<const Learnt>();
  if (has_regressions(context.model)) learnt = co_await learning::learn_all(context, runner, bounds_errors);
  if (has_weights && (is_weighted(context.model) || has_contributions(context.model)))
    learnt = co_await rare::learn_weights(context, runner, *learnt);
  co_return learnt;
}

class LearningRun final : public Procedure {
 public:
  LearningRun(std::string_view command, const Model& model, const RunOptions& options)
      : command_(command), context_(model, options), options_(options), model_(model), task_(prepare()) {
    if (command != "run") leave_out_weights();
    options_.interrupt = &context_.stop();
    // Until all is learnt, a run in which no decision fires stands in. It has the same identity, and its refusals come
    // before the training.
    auto nothing = std::make_shared<Learnt>();
    nothing->rules.resize(model.decisions.size());
    nothing->means.resize(model.conditional_means.size());
    hand_over(std::move(nothing));
    if (command == "run" && options.simulator == nullptr)
      context_.design({.seed = context_.seed, .paths = context_.paths, .step_bias = options.step_bias});
  }

  const RunContext& context() const override { return context_; }

  std::vector<Pass> next() override {
    if (is_prepared_) return run_->next();
    // The loop runs no pass after a stop, and the last outcomes may have been cut short.
    if (context_.stop()) return {Pass{}};
    if (!stopwatch_) stopwatch_.emplace();
    if (std::vector<Pass> passes = runner_.next(task_); !passes.empty()) return passes;
    plots_ = task_.await_resume();
    seconds_ = stopwatch_->seconds();
    is_prepared_ = true;
    return run_->next();
  }

  void accept(std::vector<Outcome> outcomes) override {
    is_prepared_ ? run_->accept(std::move(outcomes)) : runner_.accept(std::move(outcomes));
  }

  Progress progress(std::uint64_t running) const override { return run_->progress(is_prepared_ ? running : 0); }

  Findings finish(Execution execution) override {
    execution.learning_seconds = seconds_;
    execution.decisions = std::move(plots_);
    Findings findings = run_->finish(std::move(execution));
    change_header(findings, [&](auto& header) {
      if constexpr (std::is_same_v<decltype(header), Result&>) {
        if (header.status == Status::Interrupted) header.status = context_.status_when_stopped();
        if (context_.model.rare && !model_.rare) header.warnings.emplace_back("these are plain paths, without 'rare'");
        if (!has_learnt_) header.warnings.emplace_back("the run ended while it was still learning");
      }
    });
    return findings;
  }

  StoredFile identity() const override { return run_->identity(); }
  std::uint64_t revision() const override { return has_learnt_ ? run_->revision() : 0; }
  void save(StoredFile& file, const Execution& execution) override {
    file.paths = run_->identity().paths;  // The default is known only once the rule is.
    run_->save(file, execution);
  }

  Execution resume(const StoredFile& file) override {
    RunState state;
    Archive archive(file.payload, file.path);
    archive.value(state);
    if (!state.regressions || state.regressions->rules.size() != model_.decisions.size() ||
        state.regressions->means.size() != model_.conditional_means.size())
      archive.refuse();
    hand_over(state.regressions);
    has_learnt_ = true;
    return run_->resume(file);
  }

 private:
  /// Sobol indices need plain paths. Without `rare` the model is the same, but without its own `weight` it is not.
  void leave_out_weights() {
    if (model_.weight) throw InputError(model_.weight->at, "Sobol indices cannot go with a 'weight'");
    model_.rare.reset();
    for (Output& output : model_.outputs) output.contributions.reset();
  }

  Task<std::vector<DecisionPlot>> prepare() {
    if (!has_learnt_) {
      const std::shared_ptr<const Learnt> learnt =
          co_await learn(context_, runner_, command_ == "run", command_ == "run");
      hand_over(learnt);
      has_learnt_ = true;
    }
    if (!options_.keeps_plot_data || options_.shard || model_.decisions.empty()) co_return std::vector<DecisionPlot>();
    const learning::Course course = learning::course_on(context_, runner_, model_, kRule);
    co_return co_await learning::plot_decisions(course);
  }

  void hand_over(std::shared_ptr<const Learnt> learnt) {
    run_.reset();
    model_.learnt = std::move(learnt);
    run_ = make_procedure(command_, model_, options_);
  }

  const std::string_view command_;
  const RunContext context_;
  RunOptions options_;
  Model model_;
  std::unique_ptr<Procedure> run_;
  TaskRunner runner_;
  const Task<std::vector<DecisionPlot>> task_;
  bool has_learnt_ = false, is_prepared_ = false;
  std::vector<DecisionPlot> plots_;
  std::optional<Stopwatch> stopwatch_;
  double seconds_ = 0;
};

}  // namespace

std::unique_ptr<Procedure> make_learning_run(std::string_view command, const Model& model, const RunOptions& options) {
  return std::make_unique<LearningRun>(command, model, options);
}

Model with_learning(Model model, const RunOptions& options) {
  if (!needs_learning(model)) return model;
  Model written = model;
  written.run.time_limit.reset();
  const RunContext context(written, options);
  WorkerPool pool(Hardware{std::string(backends().front().name), context.hardware.threads});
  TaskRunner runner;
  const Task<std::shared_ptr<const Learnt>> task = learn(context, runner, false, true);
  for (std::vector<Pass> passes = runner.next(task); !passes.empty(); passes = runner.next(task)) {
    runner.accept(pool.run(std::move(passes), context.stop(), [](const Tick&) { return 0.0; }));
    if (context.stop()) throw InputError({}, "the learning was interrupted");
  }
  model.learnt = task.await_resume();
  return model;
}

}  // namespace mcsim
