#include "engine/run/run_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "engine/run/shards.hpp"
#include "engine/store/stored_model.hpp"

namespace mcsim {

void RunStore::refuse_unsuitable() const {
  const Model& model = context_->model;
  const auto refuse = [&](const Position& at, std::string_view what, std::string_view reason,
                          std::string_view hint = {}) {
    throw InputError(at, fmt::format("{} cannot go with {}: {}", is_shard() ? "--shard" : "--checkpoint", what, reason),
                     hint);
  };
  if (model.run.multilevel) {
    refuse(model.run.multilevel_at, "multilevel", "a file holds one grid's totals, and the levels are chosen together");
  }
  if (context_->options.samples != nullptr) {
    refuse({}, "--samples", "the file holds totals, and none of the paths' own values");
  }
  if (!is_shard()) return;
  for (const Output& output : model.outputs) {
    if (!output.precision) continue;
    refuse(output.precision->at, "precision", "where to stop depends on the paths of all shards",
           "remove it and give --paths, or use --checkpoint alone");
  }
  if (model.run.time_limit) {
    refuse(model.at, "time_limit", "a shard that stops early would leave a gap in the paths",
           "remove it; with --checkpoint, a shard that is killed resumes");
  }
  if (const std::uint64_t rows = context_->paths / context_->numbering.paths_per_row(); rows < options_.shards) {
    throw InputError({},
                     fmt::format("{} paths make at most {} shards, not {}", context_->paths, rows, options_.shards));
  }
}

std::uint64_t RunStore::end_of_shard(std::uint64_t shard) const {
  const std::uint64_t row = context_->numbering.paths_per_row();
  return static_cast<std::uint64_t>(UInt128{context_->paths / row} * shard / options_.shards) * row;
}

void RunStore::read_start() {
  const std::optional<StoredFile> file = read_checkpoint(*options_.checkpoint, header_);
  if (!file) return;
  source_ = file->path;
  Archive(file->payload, source_).value(start_.emplace());
  const bool is_laid_out = is_shard() || context_->model.run.sampling == Sampling::LatinHypercube;
  if (is_laid_out && context_->numbering.rounded_up(file->paths) != context_->paths) {
    refuse_stored(source_,
                  fmt::format("this checkpoint is of {} laid out for {} paths, which cannot be changed to {}",
                              is_shard() ? "a shard" : "a Latin hypercube", file->paths, context_->paths_asked),
                  fmt::format("give --paths {}, or give --checkpoint another file", file->paths));
  }
  if (start_->end_path > context_->paths) {
    refuse_stored(source_,
                  fmt::format("this checkpoint already holds {} paths, and cannot go back to fewer ({})",
                              start_->end_path, context_->paths_asked),
                  fmt::format("give --paths {} or more, or give --checkpoint another file", start_->end_path));
  }
  options_.on_notice(fmt::format("resuming from '{}', which holds {} paths", source_, start_->end_path - first_path_));
}

void RunStore::open(RunContext& context) {
  context_ = &context;
  refuse_unsuitable();
  if (options_.checkpoint || is_shard()) {
    header_ = {.kind = "checkpoint",
               .seed = context.seed,
               .paths = context.paths_asked,
               .model = model_hash(context.model, context.options.step_bias),
               .shard = options_.shard,
               .shards = options_.shards};
  }
  if (is_shard()) first_path_ = end_of_shard(options_.shard - 1);
  if (options_.checkpoint) read_start();
  if (start_ && start_->end_path > context.paths) start_.reset();
  if (!start_) return;
  context.column_pilots = start_->column_pilots;
  stage_ = start_->stage;
  earlier_ = start_->execution;
}

void RunStore::attach(Simulation& simulation) {
  if (std::optional<RunState> start = std::exchange(start_, {})) {
    if (start->layout != layout_of(simulation.plan())) {
      refuse_stored(source_, fmt::format("the file holds other sums than mcsim {} keeps for this model", version()),
                    "open it with the mcsim that wrote it");
    }
    simulation.resume(start->first_path, start->end_path, std::move(start->totals));
  } else if (is_shard()) {
    simulation.resume(first_path_, first_path_, simulation.totals());
  }
  saved_end_ = simulation.paths();
  if (!options_.checkpoint) return;
  // Saving at the first pause after half the interval keeps within the whole.
  const double half = options_.checkpoint_seconds / 2;
  simulation.pause_every(half, [this, half, &simulation] {
    if (since_save_.seconds() >= half) save(simulation);
  });
}

bool RunStore::advance(Simulation& simulation, std::uint64_t paths, std::uint64_t forecast, double stage) {
  stage_ = stage;
  const bool is_whole = simulation.advance(paths, {forecast});
  save(simulation);
  return is_whole;
}

Result RunStore::run_shard(LoweredModel plain) {
  const bool step_bias = context_->options.step_bias;
  Simulation simulation(*context_, std::move(plain),
                        {.seed = context_->seed, .paths = context_->paths, .step_bias = step_bias});
  attach(simulation);
  const std::uint64_t end = end_of_shard(options_.shard);
  const bool is_whole = advance(simulation, end, end, 0);
  if (is_whole) shard_file_ = pack_shard(header_, state_of(simulation), context_->model, step_bias);
  return {.status = is_whole ? Status::Complete : Status::Interrupted, .paths = simulation.paths() - first_path_};
}

RunState RunStore::state_of(const Simulation& simulation) const {
  RunState state{first_path_,        simulation.paths(), stage_, layout_of(simulation.plan()), context_->column_pilots,
                 simulation.totals()};
  simulation.describe(state.execution);
  state.execution.simulate_seconds = context_->simulate_seconds;
  add_earlier_work(state.execution);
  return state;
}

void RunStore::save(const Simulation& simulation) {
  // A run with no new path may have had its pilots cut short, and one whose tally overflowed may have gone back.
  if ((!options_.checkpoint && !keep_) || simulation.paths() <= saved_end_) return;
  RunState state = state_of(simulation);
  if (!options_.checkpoint) {
    keep_(state);
    saved_end_ = state.end_path;
    return;
  }
  Archive archive;
  archive.value(state);
  StoredFile file = header_;
  file.payload = archive.text();
  try {
    write_stored(*options_.checkpoint, file);
    saved_end_ = state.end_path;
    has_failed_ = false;
  } catch (const WriteError& error) {
    if (!std::exchange(has_failed_, true)) {
      options_.on_notice(fmt::format("{}; the checkpoint stays as it was, and the run goes on", error.what()));
    }
  }
  since_save_ = {};
}

void RunStore::add_earlier_work(Execution& execution) const {
  if (execution.device.empty() && !earlier_.device.empty()) {
    execution.backend = earlier_.backend;
    execution.device = earlier_.device;
  }
  execution.simulate_seconds += earlier_.simulate_seconds;
  execution.total_seconds += earlier_.simulate_seconds;
}

}  // namespace mcsim
