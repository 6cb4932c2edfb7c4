// The keys here are part of the stored format.
#include "engine/store/stored_learnt.hpp"

namespace mcsim {

void stored_fields(Archive& archive, Basis::Split& x) {
  archive.field("feature", x.feature);
  archive.field("low", x.low);
  archive.field("count", x.count);
}

void stored_fields(Archive& archive, Basis& x) {
  archive.field("features", x.features);
  archive.field("knots", x.knots);
  archive.field("products", x.products);
  archive.field("has_index", x.has_index);
  archive.field("splits", x.splits);
  archive.field("has_range", x.has_range);
}

void stored_fields(Archive& archive, Regression::Slope& x) {
  archive.field("direction", x.direction);
  archive.field("first", x.first);
  archive.field("second", x.second);
}

void stored_fields(Archive& archive, Regression& x) {
  archive.field("basis", x.basis);
  archive.field("table", x.table);
  archive.field("slopes", x.slopes);
}

void stored_fields(Archive& archive, Rule& x) {
  archive.field("margin", x.margin);
  archive.field("floors", x.floors);
}

void stored_fields(Archive& archive, DrawBlock& x) {
  archive.field("site", x.site);
  archive.field("steps", x.steps);
  archive.field("visits", x.visits);
}

void stored_fields(Archive& archive, Component& x) {
  archive.field("share", x.share);
  archive.field("mean", x.mean);
  archive.field("sd", x.sd);
  archive.field("chances", x.chances);
}

void stored_fields(Archive& archive, Splitting& x) {
  archive.field("knots", x.knots);
  archive.field("depths", x.depths);
  archive.field("wide_at_start", x.wide_at_start);
  archive.field("wide_in_steps", x.wide_in_steps);
  archive.field("widens_reactions", x.widens_reactions);
}

void stored_fields(Archive& archive, Steering& x) {
  archive.field("method", x.method);
  archive.field("level", x.level);
  archive.field("blocks", x.blocks);
  archive.field("mixture", x.mixture);
  archive.field("splitting", x.splitting);
  archive.field("chance", x.chance);
  archive.field("mean_size", x.mean_size);
}

void stored_fields(Archive& archive, RareFindings& x) {
  archive.field("regions", x.regions);
  archive.field("steps", x.steps);
  archive.field("steps_a_path", x.steps_a_path);
  archive.field("coarse_values", x.coarse_values);
  archive.field("coarse_errors", x.coarse_errors);
  archive.field("further", x.further);
}

void stored_fields(Archive& archive, WeightedColumn& x) {
  archive.field("centre", x.centre);
  archive.field("edges", x.edges);
  archive.field("histogram_edges", x.histogram_edges);
  archive.field("contribution_edges", x.contribution_edges);
  archive.field("is_whole", x.is_whole);
}

void stored_fields(Archive& archive, Learnt& x) {
  archive.field("rules", x.rules);
  archive.field("means", x.means);
  archive.field("default_paths", x.default_paths);
  archive.field("gap", x.gap);
  archive.field("gap_error", x.gap_error);
  archive.field("dual_paths", x.dual_paths);
  archive.field("errors", x.errors);
  archive.field("warnings", x.warnings);
  archive.field("steering", x.steering);
  archive.field("columns", x.columns);
  archive.field("rare", x.rare);
}

}  // namespace mcsim
