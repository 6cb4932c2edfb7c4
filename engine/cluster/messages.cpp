#include "engine/cluster/messages.hpp"

#include <algorithm>

#include "engine/store/run_state.hpp"

namespace mcsim {

void stored_fields(Archive& archive, SketchPlan& x);  // as in a checkpoint

void stored_fields(Archive& archive, Folds::Pair& x) {
  archive.field("first", x.first);
  archive.field("second", x.second);
}

void stored_fields(Archive& archive, Folds::Sketched& x) {
  archive.field("column", x.column);
  archive.field("plan", x.plan);
}

namespace cluster {
namespace {

/// As bytes, since they come by the million.
void sample_field(Archive& archive, std::vector<double>& column) {
  std::string bytes(reinterpret_cast<const char*>(column.data()), column.size() * sizeof(double));
  archive.value(bytes);
  column.resize(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(column.data()));
}

}  // namespace

void stored_fields(Archive& archive, Hello& x) {
  archive.field("host", x.place.host);
  archive.field("cpus", x.place.cpus);
  archive.field("task", x.task);
}

void stored_fields(Archive& archive, RankResources& x) {
  for (Share* share : {&x.node, &x.cores}) {
    archive.value(share->index);
    archive.value(share->count);
  }
}

void stored_fields(Archive& archive, Fault& x) {
  archive.field("host", x.host);
  archive.field("text", x.text);
  archive.field("is_input", x.is_input);
}

void stored_fields(Archive& archive, JobOrder& x) {
  ExperimentOptions& design = x.recipe.design;
  archive.field("design_seed", design.seed);
  archive.field("paths", design.paths);
  archive.field("record_inputs", design.record_inputs);
  archive.field("step_bias", design.step_bias);
  archive.field("level", design.level);
  archive.field("centres", x.recipe.centres);
  archive.field("units", x.recipe.units);
  archive.field("seed", x.seed);
  archive.field("tally_scales", x.tally_scales);
  archive.field("skip_failures", x.skip_failures);
  archive.field("pairs", x.folds.pairs);
  archive.field("sketches", x.folds.sketches);
  archive.field("sampled", x.folds.sampled);
}

void stored_fields(Archive& archive, RangeOrder& x) {
  archive.field("job", x.job);
  archive.field("first", x.range.first);
  archive.field("count", x.range.count);
  archive.field("paths_to_follow", x.paths_to_follow);
}

void stored_fields(Archive& archive, RangeReport& x) {
  archive.value(x.totals);
  // What a checkpoint never holds.
  for (TallySums& tally : x.totals.tallies) archive.value(tally.overflowed);
  Samples& samples = x.totals.samples;
  std::size_t columns = samples.columns.size();
  archive.value(columns);
  samples.columns.resize(columns);
  for (std::vector<double>& column : samples.columns) sample_field(archive, column);
  archive.value(samples.failed);
  archive.field("backend", x.backend);
  archive.field("device", x.device);
}

}  // namespace cluster
}  // namespace mcsim
