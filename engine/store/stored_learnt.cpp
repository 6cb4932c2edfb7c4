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

void stored_fields(Archive& archive, Learnt& x) {
  archive.field("rules", x.rules);
  archive.field("means", x.means);
  archive.field("default_paths", x.default_paths);
  archive.field("gap", x.gap);
  archive.field("gap_error", x.gap_error);
  archive.field("dual_paths", x.dual_paths);
  archive.field("errors", x.errors);
  archive.field("warnings", x.warnings);
}

}  // namespace mcsim
