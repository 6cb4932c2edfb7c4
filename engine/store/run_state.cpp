// The keys here are part of the stored format.
#include "engine/store/run_state.hpp"

#include <utility>

#include "engine/store/packed_bins.hpp"
#include "engine/store/stored_learnt.hpp"

namespace mcsim {

SumLayout layout_of(const RunPlan& plan) {
  const ir::Program& program = plan.experiment.model.program;
  SumLayout layout{.groups = plan.groups(), .columns = program.columns, .tally_sizes = program.tally_sizes};
  for (const auto& [first, second] : plan.folds.pairs) layout.pairs.insert(layout.pairs.end(), {first, second});
  for (const Folds::Sketched& sketch : plan.folds.sketches) layout.sketched.push_back(sketch.column);
  return layout;
}

void stored_fields(Archive& archive, SumLayout& x) {
  archive.field("groups", x.groups);
  archive.field("columns", x.columns);
  archive.field("pairs", x.pairs);
  archive.field("sketched", x.sketched);
  archive.field("tally_sizes", x.tally_sizes);
}

void stored_fields(Archive& archive, SketchPiece& x) {
  archive.field("from", x.from);
  archive.field("centre", x.centre);
  archive.field("floor", x.floor);
  archive.field("shift", x.shift);
  archive.field("last_run", x.last_run);
  archive.field("origin", x.origin);
  archive.field("direction", x.direction);
}

void stored_fields(Archive& archive, SketchPlan& x) {
  archive.field("pieces", x.pieces);
  archive.field("bins", x.bins);
  archive.field("whole", x.whole);
  archive.field("edges", x.edges);
}

void stored_fields(Archive& archive, ColumnPilot& x) {
  archive.field("is_certain", x.is_certain);
  archive.field("sketch", x.sketch);
}

void stored_fields(Archive& archive, Moments& x) {
  archive.field("count", x.count);
  archive.field("min", x.min);
  archive.field("max", x.max);
  archive.field("sum", x.sum);
  archive.field("squares", x.squares);
}

/// This is one entry of TallySums::windows.
struct StoredWindow {
  TallySums::Window window;
  std::vector<Int128> sums;
};

void stored_fields(Archive& archive, StoredWindow& x) {
  archive.field("bin", x.window.bin);
  archive.field("number", x.window.number);
  archive.field("sums", x.sums);
  if (x.window.number < 0 || x.window.number > 2046 / kTallyWindowBits) archive.refuse();
}

void stored_fields(Archive& archive, TallySums& x) {
  archive.field("sums", x.sums);
  std::vector<StoredWindow> windows;
  for (const auto& [window, sums] : x.windows) windows.push_back({window, sums});
  archive.field("windows", windows);
  if (!archive.is_reading()) return;
  for (StoredWindow& stored : windows) x.windows[stored.window] = std::move(stored.sums);
}

void stored_fields(Archive& archive, PairSums& x) {
  archive.field("count", x.count);
  archive.field("first", x.first);
  archive.field("second", x.second);
  archive.field("products", x.products);
}

void stored_fields(Archive& archive, SketchBin& x) {
  archive.field("index", x.index);
  archive.field("count", x.count);
  archive.field("offsets", x.offsets);
  archive.field("min", x.min);
  archive.field("max", x.max);
}

void stored_fields(Archive& archive, Sketch& x) {
  std::vector<SketchBin> of_format_1;
  archive.field("bins", of_format_1);
  std::string bytes = packed_bins(x.bins);
  archive.field("packed_bins", bytes);
  if (!archive.is_reading()) return;
  x.bins = std::move(of_format_1);
  if (!unpack_bins(bytes, x.bins)) archive.refuse();
}

void stored_fields(Archive& archive, Totals& totals) {
  archive.field("paths", totals.paths);
  archive.field("steps", totals.steps);
  archive.field("failed_paths", totals.failed_paths);
  archive.field("first_failed", totals.first_failed);
  archive.field("columns", totals.columns);
  archive.field("tallies", totals.tallies);
  archive.field("pairs", totals.pairs);
  archive.field("sketches", totals.sketches);
}

void stored_fields(Archive& archive, RunTotals& x) {
  archive.field("groups", x.groups);
  archive.field("tally_scales", x.tally_scales);
}

void stored_fields(Archive& archive, Execution& x) {
  archive.field("backend", x.backend);
  archive.field("device", x.device);
  archive.field("simulate_seconds", x.simulate_seconds);
}

void stored_fields(Archive& archive, Provenance& provenance) {
  archive.field("file", provenance.file);
  archive.field("text", provenance.text);
  archive.field("description", provenance.description);
  archive.field("settings", provenance.settings);
  archive.field("paths", provenance.paths);
  archive.field("step_bias", provenance.step_bias);
}

void stored_fields(Archive& archive, RunState& state) {
  archive.field("first_path", state.first_path);
  archive.field("end_path", state.end_path);
  archive.field("stage", state.stage);
  archive.field("layout", state.layout);
  archive.field("survey", state.column_pilots);
  archive.field("totals", state.totals);
  archive.field("execution", state.execution);
  archive.field("learnt", state.learnt);
  archive.field("level", state.level);
  archive.field("pairs", state.pairs);
  archive.field("planned_for", state.planned_for);
  archive.field("least_base", state.least_base);
  archive.field("is_unsettled", state.is_unsettled);
  std::optional<Learnt> regressions = state.regressions ? std::optional(*state.regressions) : std::nullopt;
  archive.field("regressions", regressions);
  if (archive.is_reading() && regressions) state.regressions = std::make_shared<const Learnt>(std::move(*regressions));
}

}  // namespace mcsim
