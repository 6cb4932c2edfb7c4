#include "engine/cluster/messages.hpp"

#include <algorithm>

#include "engine/run/run_state.hpp"

namespace mcsim {

void stored_fields(Words& words, SketchPlan& x);  // as in a checkpoint

void stored_fields(Words& words, Folds::Pair& x) {
  words.field("first", x.first);
  words.field("second", x.second);
}

void stored_fields(Words& words, Folds::Sketched& x) {
  words.field("column", x.column);
  words.field("plan", x.plan);
}

namespace cluster {
namespace {

/// As bytes, since they come by the million.
void sample_field(Words& words, std::vector<double>& column) {
  std::string bytes(reinterpret_cast<const char*>(column.data()), column.size() * sizeof(double));
  words.value(bytes);
  column.resize(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(column.data()));
}

}  // namespace

void stored_fields(Words& words, Hello& x) {
  words.field("host", x.place.host);
  words.field("cpus", x.place.cpus);
  words.field("task", x.task);
}

void stored_fields(Words& words, Seat& x) {
  for (Turn* turn : {&x.node, &x.cores}) {
    words.value(turn->index);
    words.value(turn->count);
  }
}

void stored_fields(Words& words, Fault& x) {
  words.field("host", x.host);
  words.field("text", x.text);
  words.field("is_input", x.is_input);
}

void stored_fields(Words& words, JobOrder& x) {
  ExperimentOptions& design = x.recipe.design;
  words.field("design_seed", design.seed);
  words.field("paths", design.paths);
  words.field("record_inputs", design.record_inputs);
  words.field("step_bias", design.step_bias);
  words.field("level", design.level);
  words.field("centres", x.recipe.centres);
  words.field("units", x.recipe.units);
  words.field("seed", x.seed);
  words.field("tally_scales", x.tally_scales);
  words.field("skip_failures", x.skip_failures);
  words.field("pairs", x.folds.pairs);
  words.field("sketches", x.folds.sketches);
  words.field("sampled", x.folds.sampled);
}

void stored_fields(Words& words, RangeOrder& x) {
  words.field("job", x.job);
  words.field("first", x.range.first);
  words.field("count", x.range.count);
  words.field("paths_to_follow", x.paths_to_follow);
}

void stored_fields(Words& words, RangeReport& x) {
  words.value(x.totals);
  // What a checkpoint never holds.
  for (TallySums& tally : x.totals.tallies) words.value(tally.overflowed);
  Samples& samples = x.totals.samples;
  std::size_t columns = samples.columns.size();
  words.value(columns);
  samples.columns.resize(columns);
  for (std::vector<double>& column : samples.columns) sample_field(words, column);
  words.value(samples.failed);
  words.field("backend", x.backend);
  words.field("device", x.device);
}

}  // namespace cluster
}  // namespace mcsim
