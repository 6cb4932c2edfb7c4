#include "engine/study/fit/fit.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/run/path_error.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/store/run_state.hpp"
#include "engine/study/fit/findings.hpp"
#include "engine/study/fit/prober.hpp"
#include "engine/study/fit/search.hpp"
#include "engine/study/staged/staged_run.hpp"

namespace mcsim {
namespace fitting {
namespace {

struct StoredFit {
  SearchState state;
  std::vector<Readings::Entry> readings;
  std::vector<Probe> wanted;
  ProbeProgress progress;  ///< It is that of the first probe that is wanted.
  std::uint64_t paths_done = 0;
  std::string closing_run;  ///< It is the payload of that run's own checkpoint.
  std::string backend, device;
  double seconds = 0;
};

void stored_fields(Archive& archive, StoredFit& x) {
  archive.field("state", x.state);
  archive.field("readings", x.readings);
  archive.field("wanted", x.wanted);
  archive.field("units", x.progress.units);
  archive.field("batches", x.progress.totals.groups);
  archive.field("paths_done", x.paths_done);
  archive.field("closing_run", x.closing_run);
  archive.field("backend", x.backend);
  archive.field("device", x.device);
  archive.field("simulate_seconds", x.seconds);
}

/// A run ignores the `fit` section, and so does a model's hash. So its parts are hashed as if they were derived values.
Model with_fit_in_hash(Model model) {
  const Fit& fit = model.fit.value();
  const auto add = [&](const std::string& name, const std::optional<Expr>& value) {
    if (value) model.derived.push_back({{name}, *value});
  };
  for (const Definition& bounds : fit.bounds) add("bounds of " + bounds.name, bounds.value);
  for (const Fit::Target& target : fit.targets) {
    add("target of " + target.name, target.to);
    add("sd of " + target.name, target.sd);
  }
  add("to minimize", fit.minimize);
  add("to maximize", fit.maximize);
  for (const Expr& constraint : fit.constraints) add("subject to", constraint);
  return model;
}

std::optional<std::uint64_t> paths_given(const RunContext& context) {
  if (!context.options.paths && !context.model.run.paths) return {};
  return context.paths;
}

class FitProcedure final : public Procedure {
 public:
  FitProcedure(const Model& model, const RunOptions& options)
      : context_(model, options),
        problem_(model, context_.plain),
        prober_(context_, problem_),
        search_(problem_, paths_given(context_)),
        closing_options_(options) {
    closing_options_.interrupt = &context_.stop();
    // What the closing run would refuse is better said before the search.
    const Model closing = problem_.closing_model_at(problem_.start());
    design_experiment(closing, lower(closing), {.seed = context_.seed, .paths = context_.paths});
  }

  const RunContext& context() const override { return context_; }

  std::vector<Pass> next() override {
    while (!search_.is_over()) {
      if (readings_.wanted.empty()) {
        iterate();
        continue;
      }
      std::vector<Pass> passes = prober_.next(readings_.wanted);
      if (!passes.empty()) return passes;
      // An interrupt may have cut a pilot short, so the reading is not kept. The loop runs no pass after one.
      if (context_.stop()) return {Pass{}};
      take_reading();
    }
    std::vector<Pass> passes;
    in_closing_run([&] { passes = closing_->next(); });
    return passes;
  }

  void accept(std::vector<Outcome> outcomes) override {
    if (search_.is_over()) return in_closing_run([&] { closing_->accept(std::move(outcomes)); });
    prober_.accept(readings_.wanted.front(), std::move(outcomes));
    ++revision_;
  }

  Progress progress(std::uint64_t running) const override {
    if (!search_.is_over()) {
      const bool counts = !readings_.wanted.empty() && readings_.wanted.front().kind != Probe::Kind::Plan;
      const std::uint64_t units = running + kFitBatches * prober_.progress.units;
      const std::uint64_t done = paths_done_ + (counts ? units * context_.numbering.paths_per_unit : 0);
      std::uint64_t wanted = 0;
      for (const Probe& probe : readings_.wanted) wanted += probe.paths;
      return {done, paths_done_ + std::max(wanted, search_.paths_ahead()) + context_.plain.run.paths};
    }
    const Progress closing = closing_ ? closing_->progress(running) : Progress();
    return {paths_done_ + closing.done, paths_done_ + closing.total};
  }

  Findings finish(Execution execution) override {
    SearchState state = search_.state;
    if (state.ending == FitResult::Ending::Converged && !closing_failure_.empty()) {
      state.ending = FitResult::Ending::PathFailed;
      state.failure = "the answer, on fresh paths, " + closing_failure_;
    }
    Result run = closing_ ? std::get<Result>(closing_->finish(std::move(execution)))
                          : without_run(state.answer().x, std::move(execution));
    if (!search_.is_over() || run.status == Status::Interrupted) run.status = context_.status_when_stopped();
    if (context_.options.keeps_plot_data) run.execution.scenario = provenance_of(context_.model, context_.options);
    add_fit(run, problem_, state);
    return run;
  }

  StoredFile identity() const override {
    StoredFile file = context_.identity("fit checkpoint", with_fit_in_hash(context_.model));
    file.paths = paths_given(context_).value_or(0);
    return file;
  }

  std::uint64_t revision() const override { return revision_ + (closing_ ? closing_->revision() : 0); }

  void save(StoredFile& file, const Execution& execution) override {
    StoredFit stored{search_.state,     readings_.known,  readings_.wanted,          prober_.progress, paths_done_, {},
                     execution.backend, execution.device, execution.simulate_seconds};
    if (closing_ && closing_->revision() > 0) {
      StoredFile part = closing_->identity();
      closing_->save(part, execution);
      stored.closing_run = std::move(part.payload);
    }
    Archive archive;
    archive.value(stored);
    file.payload = archive.take_text();
  }

  Execution resume(const StoredFile& file) override {
    if (file.paths != identity().paths) {
      refuse_stored(file.path, "this checkpoint is of a fit with other paths, which its stages depend on",
                    "repeat the command that wrote it, or give --checkpoint another file");
    }
    StoredFit stored;
    Archive(file.payload, file.path).value(stored);
    search_.state = std::move(stored.state);
    readings_.known = std::move(stored.readings);
    readings_.wanted = std::move(stored.wanted);
    prober_.progress = std::move(stored.progress);
    paths_done_ = stored.paths_done;
    ++revision_;
    if (!stored.closing_run.empty()) {
      in_closing_run([&] {
        StoredFile part = closing_->identity();
        part.payload = std::move(stored.closing_run);
        part.path = file.path;
        closing_->resume(part);
      });
    }
    return {.backend = stored.backend, .device = stored.device, .simulate_seconds = stored.seconds};
  }

 private:
  /// Once the search has moved on, only the readings around its new point are of any use.
  void iterate() {
    const int stage = search_.state.stage;
    search_.advance(readings_);
    if (!readings_.wanted.empty()) return;
    ++revision_;
    std::erase_if(readings_.known, [&](const Readings::Entry& entry) {
      return search_.is_over() || search_.state.stage != stage || entry.probe.anchor != search_.state.x;
    });
  }

  void take_reading() {
    Probe probe = std::move(readings_.wanted.front());
    readings_.wanted.erase(readings_.wanted.begin());
    if (probe.kind != Probe::Kind::Plan) paths_done_ += probe.paths;
    readings_.known.push_back({std::move(probe), prober_.take()});
    // The search may have no use for the rest after a failure, and asks again for what it has.
    if (!readings_.known.back().reading.failure.empty()) readings_.wanted.clear();
    ++revision_;
  }

  /// A fit whose closing run fails still has its best point to show.
  template <class Action>
  void in_closing_run(const Action& action) {
    if (!closing_failure_.empty()) return;
    if (!closing_) start_closing_run();
    try {
      if (closing_) action();
    } catch (const PathError& error) {
      closing_failure_ = failure_text(error);
      closing_.reset();
    }
  }

  void start_closing_run() {
    closing_model_ = problem_.closing_model_at(search_.state.answer().x);
    try {
      closing_ = make_staged_run(closing_model_, closing_options_);
    } catch (const InputError& error) {
      closing_failure_ = failure_text(error);
    }
  }

  Result without_run(const Vector& x, Execution execution) const {
    const LoweredModel lowered = lower(problem_.closing_model_at(x));
    return {.name = context_.model.name,
            .seed = context_.seed,
            .confidence = lowered.run.confidence,
            .parameters = lowered.parameters,
            .execution = std::move(execution)};
  }

  const RunContext context_;
  const Problem problem_;
  Prober prober_;
  Search search_;
  Readings readings_;
  std::uint64_t paths_done_ = 0, revision_ = 0;
  RunOptions closing_options_;
  Model closing_model_;
  std::unique_ptr<Procedure> closing_;
  std::string closing_failure_;
};

void refuse_unfit(const Model& model, const RunOptions& options) {
  if (!model.fit) {
    throw InputError(model.at, "this scenario has no 'fit' section",
                     "add one, as in fit: {parameters: {a: [0, 1]}, minimize: cost}");
  }
  if (model.sweep) {
    throw InputError(model.sweep->at, "a fit cannot go with a sweep",
                     "remove the sweep; to fit to several cases at once, make them the elements of a vector");
  }
  if (is_weighted(model) || has_contributions(model))
    throw InputError(model.fit->at, "a fit cannot go with 'rare', 'weight' or 'contributions'",
                     "leave them out for the fit");
  if (needs_learning(model)) {
    throw InputError(model.fit->at,
                     "a fit cannot go with decisions or conditional means, which would have to be learnt again at each "
                     "of its points",
                     "use a sweep over the parameter, which does that");
  }
  if (options.shard)
    refuse_to_store(options, {}, "a fit", "each iteration needs the paths of all shards", "use MPI ranks");
  if (options.simulator != nullptr) throw InputError({}, "the reference back end cannot run a fit");
  if (options.samples != nullptr || options.step_bias)
    throw InputError({}, "a fit takes neither samples nor the step bias", "run the scenario with the fitted values");
}

}  // namespace
}  // namespace fitting

std::unique_ptr<Procedure> make_fit(const Model& model, const RunOptions& options) {
  fitting::refuse_unfit(model, options);
  return std::make_unique<fitting::FitProcedure>(model, options);
}

}  // namespace mcsim
