#include "engine/study/sweep/sweep_checkpoint.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "engine/store/stored_model.hpp"
#include "engine/store/stored_sweep.hpp"

namespace mcsim {

StoredFile sweep_identity(const Model& model, const SweepPoints& points, const RunOptions& options) {
  // The model's hash leaves these out. Here a formula may differ from point to point, and a limit ends a point for
  // good.
  Model hashed = model;
  const RunSection& run = model.run;
  if (!options.paths && run.paths && run.paths->kind != Expr::Kind::Number) {
    hashed.parameters.push_back({{"run.paths"}, {*run.paths}});
  }
  if (!options.seed && run.seed_expression) hashed.parameters.push_back({{"run.seed"}, {*run.seed_expression}});
  if (run.time_limit) hashed.parameters.push_back({{"run.time_limit"}, {Expr{.number = *run.time_limit}}});
  return {.kind = "sweep checkpoint",
          .seed = points.seed(),
          .paths = options.paths ? *options.paths : lower(points.sound_model()).run.paths,
          .model = model_hash(hashed, options.step_bias)};
}

SweepResult SweepCheckpoint::resume() {
  const std::optional<StoredFile> stored = path_ ? read_checkpoint(*path_, file_) : std::nullopt;
  if (!stored) return {};
  SweepResult sweep;
  Archive archive(stored->payload, *path_);
  archive.value(sweep);
  states_.store(archive);
  if (stored->paths > file_.paths && !sweep.points.empty()) {
    refuse_stored(*path_,
                  fmt::format("this sweep checkpoint has {} paths a point, and cannot go back to fewer ({})",
                              stored->paths, file_.paths),
                  fmt::format("give --paths {} or more, or give --checkpoint another file", stored->paths));
  }
  if (stored->paths < file_.paths) {
    shorter_ = {stored->paths, to_payload(sweep)};
    sweep.points.clear();
  }
  points_saved_ = sweep.points.size();
  return sweep;
}

Result SweepCheckpoint::run_point(const Model& model, const RunOptions& options) {
  return states_.run_point(model, options);
}

void SweepCheckpoint::save_if_due(const SweepResult& sweep) {
  if (stopwatch_.seconds() >= saved_at_ + period_seconds_) save(sweep);
}

void SweepCheckpoint::save(const SweepResult& sweep) {
  const std::uint64_t changes = states_.changes();
  if (!path_ || (sweep.points.size() == points_saved_ && changes == changes_saved_)) return;
  Archive states;
  states_.store(states);
  StoredFile file = file_;
  file.payload = to_payload(sweep);
  if (shorter_ && sweep.points.empty()) std::tie(file.paths, file.payload) = *shorter_;
  file.payload += states.text();
  try {
    write_stored(*path_, file);
    points_saved_ = sweep.points.size();
    changes_saved_ = changes;
    fault_.clear();
  } catch (const WriteError& error) {
    fault_ = error.what();
  }
  saved_at_ = stopwatch_.seconds();
}

}  // namespace mcsim
