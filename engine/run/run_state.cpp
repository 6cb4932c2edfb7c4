// The keys here are part of the stored format.
#include "engine/run/run_state.hpp"

namespace mcsim {

SumLayout layout_of(const RunPlan& plan) {
  const ir::Program& program = plan.experiment.model.program;
  SumLayout layout{.groups = plan.groups(), .columns = program.columns, .tally_sizes = program.tally_sizes};
  for (const auto& [first, second] : plan.folds.pairs) layout.pairs.insert(layout.pairs.end(), {first, second});
  for (const Folds::Sketched& sketch : plan.folds.sketches) layout.sketched.push_back(sketch.column);
  return layout;
}

void stored_fields(Words& words, SumLayout& x) {
  words.field("groups", x.groups);
  words.field("columns", x.columns);
  words.field("pairs", x.pairs);
  words.field("sketched", x.sketched);
  words.field("tally_sizes", x.tally_sizes);
}

void stored_fields(Words& words, SketchPiece& x) {
  words.field("from", x.from);
  words.field("centre", x.centre);
  words.field("floor", x.floor);
  words.field("shift", x.shift);
  words.field("last_run", x.last_run);
  words.field("origin", x.origin);
  words.field("direction", x.direction);
}

void stored_fields(Words& words, SketchPlan& x) {
  words.field("pieces", x.pieces);
  words.field("bins", x.bins);
  words.field("whole", x.whole);
  words.field("edges", x.edges);
}

void stored_fields(Words& words, ColumnSurvey& x) {
  words.field("is_certain", x.is_certain);
  words.field("sketch", x.sketch);
}

void stored_fields(Words& words, Moments& x) {
  words.field("count", x.count);
  words.field("min", x.min);
  words.field("max", x.max);
  words.field("sum", x.sum);
  words.field("squares", x.squares);
}

void stored_fields(Words& words, TallySums& x) { words.field("sums", x.sums); }

void stored_fields(Words& words, PairSums& x) {
  words.field("count", x.count);
  words.field("first", x.first);
  words.field("second", x.second);
  words.field("products", x.products);
}

void stored_fields(Words& words, SketchBin& x) {
  words.field("index", x.index);
  words.field("count", x.count);
  words.field("offsets", x.offsets);
  words.field("min", x.min);
  words.field("max", x.max);
}

void stored_fields(Words& words, Sketch& x) { words.field("bins", x.bins); }

void stored_fields(Words& words, Totals& totals) {
  words.field("paths", totals.paths);
  words.field("steps", totals.steps);
  words.field("failed_paths", totals.failed_paths);
  words.field("first_failed", totals.first_failed);
  words.field("columns", totals.columns);
  words.field("tallies", totals.tallies);
  words.field("pairs", totals.pairs);
  words.field("sketches", totals.sketches);
}

void stored_fields(Words& words, RunTotals& x) {
  words.field("groups", x.groups);
  words.field("tally_scales", x.tally_scales);
}

void stored_fields(Words& words, Execution& x) {
  words.field("backend", x.backend);
  words.field("device", x.device);
  words.field("simulate_seconds", x.simulate_seconds);
}

void stored_fields(Words& words, RunState& state) {
  words.field("first_path", state.first_path);
  words.field("end_path", state.end_path);
  words.field("stage", state.stage);
  words.field("layout", state.layout);
  words.field("survey", state.survey);
  words.field("totals", state.totals);
  words.field("execution", state.execution);
}

}  // namespace mcsim
