#include "engine/study/methods.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/run/loop.hpp"
#include "engine/run/shards.hpp"
#include "engine/store/stored_sweep.hpp"
#include "engine/study/fit/fit.hpp"
#include "engine/study/learning/learning_run.hpp"
#include "engine/study/outside_run.hpp"
#include "engine/study/sobol_indices/sobol_indices.hpp"
#include "engine/study/staged/staged_run.hpp"
#include "engine/study/stream_1.hpp"
#include "engine/study/sweep/sweep.hpp"

namespace mcsim {
namespace {

struct MethodRow {
  std::string_view command;
  bool (*applies)(const Model&, const RunOptions&);
  std::unique_ptr<Procedure> (*make)(const Model&, const RunOptions&);
  std::string_view shard_kind;  ///< It is empty if the method has no shards.
  /// It is null if join_shards() can join them.
  Findings (*merge)(const std::vector<std::string>& paths) = nullptr;
};

bool always(const Model& /*model*/, const RunOptions& /*options*/) { return true; }
bool has_to_learn(const Model& model, const RunOptions& /*options*/) { return needs_learning(model); }

/// Another simulator follows the rule and the conditional means, but has no use for what is learnt about weights.
bool has_to_learn_for_run(const Model& model, const RunOptions& options) {
  return needs_learning(model) && (options.simulator == nullptr || has_regressions(model));
}

/// The first row that applies answers the command.
constexpr std::array kMethods = {
    MethodRow{"fit", always, make_fit},
    MethodRow{
        "importance", has_to_learn,
        [](const Model& model, const RunOptions& options) { return make_learning_run("importance", model, options); }},
    MethodRow{"importance", always, make_sobol_indices, "Sobol indices shard"},
    MethodRow{"run", [](const Model& model, const RunOptions&) { return model.sweep.has_value(); }, make_sweep,
              "sweep shard", [](const std::vector<std::string>& paths) -> Findings { return merge_sweep(paths); }},
    MethodRow{"run", has_to_learn_for_run,
              [](const Model& model, const RunOptions& options) { return make_learning_run("run", model, options); }},
    MethodRow{"run", [](const Model&, const RunOptions& options) { return options.simulator != nullptr; },
              make_outside_run},
    MethodRow{"run", always, make_staged_run, "shard"},
};

}  // namespace

std::unique_ptr<Procedure> make_procedure(std::string_view command, const Model& model, const RunOptions& options) {
  const auto answers = [&](const MethodRow& row) { return row.command == command && row.applies(model, options); };
  return std::ranges::find_if(kMethods, answers)->make(model, options);
}

Findings finish_timed(Procedure& procedure, Execution execution) {
  const Stopwatch stopwatch;
  Findings findings = procedure.finish(std::move(execution));
  change_header(findings, [&](auto& header) { header.execution.total_seconds += stopwatch.seconds(); });
  return findings;
}

Findings run_to_end(Procedure& procedure, Execution earlier) {
  return finish_timed(procedure, run_procedure(procedure, std::move(earlier)).execution);
}

Result run(const Model& model, const RunOptions& options) {
  if (!model.sweep) return std::get<Result>(run_to_end(*make_procedure("run", model, options)));
  Model base = model;
  base.sweep.reset();
  return run(base, options);
}

Findings merge_shards(const std::vector<std::string>& paths) {
  const std::string kind = read_stored(paths.at(0)).kind;
  const auto* found = std::ranges::find(kMethods, kind, &MethodRow::shard_kind);
  const MethodRow& row = found == kMethods.end() || kind.empty() ? kMethods.back() : *found;
  if (row.merge != nullptr) return row.merge(paths);
  // A procedure that resumes with all of its paths has only to summarise them.
  const std::vector<StoredFile> files = read_shards(paths, std::string(row.shard_kind));
  JoinedShards joined = join_shards(files);
  if (std::ranges::count(files, 1, &StoredFile::stream) > 0 && read_as_stream_1(joined.model)) {
    const auto other =
        std::ranges::find_if(files, [&](const StoredFile& file) { return file.stream != files[0].stream; });
    if (other != files.end()) refuse_mixed_streams(*other);
  }
  const std::unique_ptr<Procedure> procedure = make_procedure(row.command, joined.model, joined.options);
  Findings findings = run_to_end(*procedure, procedure->resume(joined.checkpoint));
  change_header(findings, [&](auto& header) { header.execution.scenario = std::move(joined.scenario); });
  return findings;
}

}  // namespace mcsim
