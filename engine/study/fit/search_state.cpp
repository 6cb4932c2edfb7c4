// The keys here are part of the stored format.
#include "engine/study/fit/search_state.hpp"

namespace mcsim::fitting {

void stored_fields(Archive& archive, Sample& x) {
  archive.field("base", x.base);
  archive.field("paths", x.paths);
  archive.field("pairs", x.pairs);
}

void stored_fields(Archive& archive, BestPoint& x) {
  archive.field("x", x.x);
  archive.field("values", x.values);
  archive.field("errors", x.errors);
  archive.field("data_errors", x.data_errors);
  archive.field("undetermined", x.undetermined);
  archive.field("active_constraints", x.active_constraints);
}

void stored_fields(Archive& archive, SearchState& state) {
  archive.field("x", state.x);
  archive.field("widths", state.widths);
  archive.field("radius", state.radius);
  archive.field("uses_tangents", state.uses_tangents);
  archive.field("has_scanned", state.has_scanned);
  archive.field("iterations", state.iterations);
  archive.field("stage", state.stage);
  archive.field("stage_iterations", state.stage_iterations);
  archive.field("failed_stages", state.failed_stages);
  archive.field("refinements", state.refinements);
  archive.field("repeats", state.repeats);
  archive.field("values", state.values);
  archive.field("slopes", state.slopes);
  archive.field("step_doubts", state.step_doubts);
  archive.field("is_planned", state.is_planned);
  archive.field("last_paths", state.last_paths);
  archive.field("may_grow", state.may_grow);
  archive.field("failure", state.failure);
  archive.field("is_blocked", state.is_blocked);
  archive.field("has_stepped_back", state.has_stepped_back);
  archive.field("best", state.best);
  archive.field("settled", state.settled);
  archive.field("ending", state.ending);
}

void stored_fields(Archive& archive, Probe& probe) {
  archive.field("kind", probe.kind);
  archive.field("x", probe.x);
  archive.field("paths", probe.paths);
  archive.field("level", probe.level);
  archive.field("is_pair", probe.is_pair);
  archive.field("anchor", probe.anchor);
}

void stored_fields(Archive& archive, Readings::Entry& entry) {
  auto& [probe, reading] = entry;
  archive.field("probe", probe);
  archive.field("value", reading.numbers.value);
  archive.field("errors", reading.numbers.errors);
  archive.field("base", reading.plan.base);
  archive.field("pairs", reading.plan.pairs);
  archive.field("sample_level", reading.plan.sample_level);
  archive.field("steps", reading.steps);
  archive.field("failure", reading.failure);
}

}  // namespace mcsim::fitting
