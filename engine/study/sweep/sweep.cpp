#include "engine/study/sweep/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <mutex>
#include <utility>

#include "engine/run/path_error.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/store/stored_model.hpp"
#include "engine/store/stored_sweep.hpp"
#include "engine/study/sweep/point_run.hpp"
#include "engine/study/sweep/point_states.hpp"
#include "engine/study/table_ends.hpp"
#include "models/read/mentions.hpp"

namespace mcsim {
namespace {

/// Gives a message's first line without the file's name, since a result must not depend on where the scenario lies.
std::string placeless(const std::string& message, const Model& model) {
  std::string line = message.substr(0, message.find('\n'));
  for (std::size_t colon = line.find(':'); colon != std::string::npos; colon = line.find(':', colon + 1)) {
    int number = 0;
    int length = 0;
    if (std::sscanf(&line[colon], ":%9d:%*9d: %n", &number, &length) == 1 && length > 0) {
      return fmt::format("line {}: {}", number, line.substr(colon + length));
    }
  }
  const std::string file = to_string(model.at) + ": ";
  return line.starts_with(file) ? line.substr(file.size()) : line;
}

/// The time limit is for each point, and not for the sweep.
Model without_time_limit(Model model) {
  model.run.time_limit.reset();
  return model;
}

RunOptions options_of_points(const RunOptions& sweep) {
  return {.paths = sweep.paths,
          .seed = sweep.seed,
          .backend = sweep.backend,
          .threads = sweep.threads,
          .interrupt = sweep.interrupt,
          .step_bias = sweep.step_bias,
          .keeps_plot_data = false,
          .simulator = sweep.simulator,
          .is_sweep_point = true};
}

class SweepRun final : public Procedure, Parts {
 public:
  SweepRun(const Model& model, const RunOptions& options)
      : model_(model),
        points_(model, options.seed),
        sound_model_(without_time_limit(points_.sound_model())),
        context_(sound_model_, options),
        point_options_(options_of_points(options)),
        states_(points_),
        shard_(options.shard ? options.shard : Shard{1, 1}),
        sweep_{.name = model.name,
               .seed = points_.seed(),
               .size = points_.size(),
               .swept = points_.names(),
               .warnings = sweep_warnings(model, false)} {
    if (options.samples != nullptr) {
      throw InputError({}, "--samples cannot go with a sweep", "run one point, with a --set for each swept parameter");
    }
    // An option that suits no point is refused once, and not at each of them.
    if (options.step_bias) design_experiment(sound_model_, context_.plain, {.step_bias = true});
    if (std::ranges::count(model.tables, Table::Beyond::Unsaid, &Table::beyond) > 0) check_table_ends();
    if (context_.plain.has_tested_noise && !paths_depend_on(model, points_.names())) points_.skip_noise_test();
    for (const ParameterValue& parameter : context_.plain.parameters) {
      if (parameter.hash.empty() && is_long(parameter)) hashed_.emplace_back(parameter).hash = hash_of(parameter);
    }
    if (options.simulator == nullptr && !model.run.time_limit && has_small_points(context_)) {
      compiler_.emplace(points_, point_options_);
    }
  }

  const RunContext& context() const override { return context_; }
  std::vector<Pass> next() override { return {}; }
  void accept(std::vector<Outcome> /*outcomes*/) override {}
  Parts* parts() override { return this; }

  Progress progress(std::uint64_t /*running*/) const override {
    const std::lock_guard lock(mutex_);
    return {sweep_.points.size(), (sweep_.size + shard_.count - shard_.number) / shard_.count};
  }

  /// After an interrupt it gives the points up to the first that is missing.
  Findings finish(Execution execution) override {
    sweep_.interrupted = progress(0).done < progress(0).total;
    const std::vector<bool> left = missing();
    const auto first = std::find(left.begin(), left.end(), true);
    sweep_.points.settle(first == left.end() ? sweep_.size : (first - left.begin()) / shard_.count);
    set_execution(std::move(execution));
    return std::move(sweep_);
  }

  // The model's hash leaves out the paths, the seed and the time limit. Here a formula for one may differ from point to
  // point, and a limit ends a point for good, so they count as parameters.
  StoredFile identity() const override {
    const RunOptions& options = context_.options;
    Model hashed = model_;
    const RunSection& run = model_.run;
    if (!options.paths && run.paths && run.paths->kind != Expr::Kind::Number) {
      hashed.parameters.push_back({{"run.paths"}, {*run.paths}});
    }
    if (!options.seed && run.seed_expression) hashed.parameters.push_back({{"run.seed"}, {*run.seed_expression}});
    if (run.time_limit) hashed.parameters.push_back({{"run.time_limit"}, {Expr{.number = *run.time_limit}}});
    StoredFile header = context_.identity("sweep checkpoint", hashed);
    header.seed = points_.seed();
    header.paths = paths_a_point();
    return header;
  }

  std::uint64_t revision() const override { return revision_; }

  void save(StoredFile& file, const Execution& execution) override {
    std::unique_lock lock(mutex_);
    set_execution(execution);
    const bool keeps_shorter = shorter_ && sweep_.points.empty();
    if (keeps_shorter) file.paths = shorter_->first;
    // These copies share their content, so the points that are running need not wait for the file.
    const auto sweep = std::make_shared<SweepResult>(keeps_shorter ? shorter_->second : sweep_);
    lock.unlock();
    file.long_payload = [sweep, states = file.is_shard() ? PointStates::List() : states_.list()](const TextSink& sink) {
      Archive archive(sink);
      archive.value(*sweep);
      states.write(archive);
      sink(archive.text());
    };
  }

  Execution resume(const StoredFile& file) override {
    SweepResult stored;
    Archive archive = reader_of(file);
    archive.value(stored);
    states_.restore(archive);
    if (file.paths > paths_a_point() && !stored.points.empty()) {
      refuse_stored(file.path,
                    fmt::format("this sweep checkpoint has {} paths a point, and cannot go back to fewer ({})",
                                file.paths, paths_a_point()),
                    fmt::format("give --paths {} or more, or give --checkpoint another file", file.paths));
    }
    Execution earlier = stored.execution;
    const bool has_default_cap = !context_.options.paths && !model_.run.paths;
    if (file.paths < paths_a_point() && has_default_cap && file.format == 1 && file.paths == context_.plain.run.paths) {
      // Format 1 wrote the default paths for the default cap too, so only a point that they may have ended runs again.
      stored.points.erase_if([&](const SweptPoint& point) {
        return point.result.missed_precision || point.result.paths == context_.numbering.rounded_up(file.paths);
      });
      sweep_.points = std::move(stored.points);
    } else if (file.paths < paths_a_point()) {
      shorter_.emplace(file.paths, std::move(stored));
    } else {
      sweep_.points = std::move(stored.points);
    }
    return earlier;
  }

 private:
  /// With a precision, this is the cap.
  std::uint64_t paths_a_point() const { return context_.paths_asked; }

  /// It tries a few points, evenly spread from the first to the last.
  void check_table_ends() {
    const std::uint64_t count = std::min<std::uint64_t>(points_.size(), 8);
    for (std::uint64_t i = 0; i < count; ++i) {
      try {
        const Model point = points_.model_at(i * (points_.size() - 1) / std::max<std::uint64_t>(count - 1, 1));
        warn_of_table_ends(point, points_.seed(), paths_a_point(), context_.stop(), sweep_.warnings);
      } catch (const InputError&) {
        continue;  // The point fails by itself, when its turn comes.
      }
    }
  }

  void set_execution(Execution execution) {
    if (outside_) std::tie(execution.backend, execution.device) = *outside_;
    if (outside_) execution.simulate_seconds += std::exchange(execution.compile_seconds, 0);
    execution.scenario = provenance_of(points_.base(), context_.options);
    sweep_.execution = std::move(execution);
  }

  std::vector<bool> missing() const override {
    std::vector<bool> is_missing(sweep_.size);
    for (std::uint64_t i = shard_.number - 1; i < sweep_.size; i += shard_.count) is_missing[i] = true;
    sweep_.points.entries().for_each([&](const SweptPoints::Entry& point) { is_missing.at(point.index) = false; });
    return is_missing;
  }

  std::unique_ptr<Procedure> start(std::uint64_t index) override {
    const std::optional<StoredFile> state = states_.find(index);
    auto point =
        std::make_unique<PointRun>(context_, point_options_, points_, index,
                                   compiler_ && !state ? compiler_->prepare(index, context_.stop()) : std::nullopt);
    if (state) point->resume(*state);
    return point;
  }

  void end(std::uint64_t index, Procedure& point) override {
    if (context_.options.checkpoint && point.revision() > 0 && states_.wants(index)) {
      StoredFile state;
      point.save(state, {});
      states_.keep(index, state);
      ++revision_;
    }
    if (context_.stop()) return;  // The point may have been cut short.
    Result result = std::get<Result>(point.finish({}));
    if (context_.options.simulator != nullptr) {
      const std::lock_guard lock(mutex_);
      outside_.emplace(result.execution.backend, result.execution.device);
    }
    reuse_hashes(result.parameters, hashed_);
    add(finished_point(index, points_.values_at(index), std::move(result)));
  }

  void fail(std::uint64_t index, const std::exception_ptr& error) override {
    if (context_.stop()) return;  // The search for the cause may have been cut short.
    try {
      std::rethrow_exception(error);
    } catch (const std::exception& cause) {
      SweptPoint point = failed_point(index, points_.values_at(index), placeless(cause.what(), model_));
      if (const auto* path = dynamic_cast<const PathError*>(&cause)) {
        point.failed_path = path->path;
        point.replay_options = path->replay_options.value_or("");
      }
      add(std::move(point));
    }
  }

  void add(SweptPoint point) {
    const SweptPoints::Entry entry = sweep_.points.stow(std::move(point));
    const std::lock_guard lock(mutex_);
    sweep_.points.add(entry);
    ++revision_;
  }

  std::string take_finished() override {
    std::unique_lock lock(mutex_);
    const SweepResult finished{.size = sweep_.size, .points = sweep_.points.take()};
    lock.unlock();
    return finished.points.empty() ? "" : to_payload(finished);
  }

  void add_finished(const std::string& message) override {
    for (const SweptPoint& point : sweep_of_payload(message, "a message between ranks").points) add(point);
  }

  const Model& model_;
  SweepPoints points_;
  const Model sound_model_;
  const RunContext context_;
  const RunOptions point_options_;
  std::optional<PointCompiler> compiler_;  // There is one if the points are small.
  std::vector<ParameterValue> hashed_;     // These are the long derived parameters, which few sweeps change.
  PointStates states_;
  const Shard shard_;
  std::atomic<std::uint64_t> revision_ = 0;
  /// This is the sweep that is being extended, with its paths. It stays in the checkpoint until a point has finished.
  std::optional<std::pair<std::uint64_t, SweepResult>> shorter_;

  mutable std::mutex mutex_;  // It guards what follows.
  SweepResult sweep_;
  std::optional<std::pair<std::string, std::string>> outside_;  // An outside simulator names its back end and device.
};

}  // namespace

std::unique_ptr<Procedure> make_sweep(const Model& model, const RunOptions& options) {
  return std::make_unique<SweepRun>(model, options);
}

}  // namespace mcsim
