#include <fmt/core.h>

#include <algorithm>

#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/text.hpp"

namespace mcsim {
namespace {

std::vector<Definition> to_swept_values(const YamlNode& node, std::string_view what) {
  std::vector<Definition> values;
  for (const YamlEntry& entry : to_entries(node, what)) {
    const Named name = to_name(*entry.key);
    if (std::ranges::count(values, name.name, &Named::name) > 0) {
      throw InputError(name.at, fmt::format("'{}' is given twice in {}", excerpt(name.name), what));
    }
    values.push_back({name, to_expression(*entry.value)});
  }
  return values;
}

void read_sweep_points(const YamlNode& node, Sweep& sweep, Draft& draft) {
  if (node.kind == YamlNode::Kind::Scalar) {
    sweep.columns = read_parameter_columns(node, draft);
  } else if (node.kind == YamlNode::Kind::List) {
    for (const YamlRef& point : node.items) sweep.points.push_back(to_swept_values(*point, "a point of a sweep"));
  } else {
    throw InputError(node.at, "'points' is the name of a CSV file, or a list of mappings",
                     "write points: [{K: 90}, {K: 110}]; for each combination of lists, write 'grid'");
  }
}

}  // namespace

void read_sweep(const YamlNode& section, Draft& draft) {
  draft.model.sweep.reset();
  if (section.kind == YamlNode::Kind::Empty) return;
  const Fields fields(section, "'sweep'", {"grid", "points", "design", "size", "ranges"});
  fields.require_one_of({"grid", "points", "design"});
  Sweep& sweep = draft.model.sweep.emplace(Sweep{section.at});
  if (const YamlNode* design = fields.find("design")) {
    sweep.design = static_cast<Sweep::Design>(to_word(*design, "'design'", {"sobol", "latin_hypercube"}));
    sweep.size = to_expression(fields.required("size"));
    sweep.ranges = to_swept_values(fields.required("ranges"), "'ranges'");
    return;
  }
  for (const char* key : {"size", "ranges"}) {
    if (const YamlNode* node = fields.find(key)) {
      throw InputError(node->at, fmt::format("'{}' belongs to a sweep with a 'design'", key));
    }
  }
  if (const YamlNode* grid = fields.find("grid")) sweep.grid = to_swept_values(*grid, "'grid'");
  if (const YamlNode* points = fields.find("points")) read_sweep_points(*points, sweep, draft);
}

}  // namespace mcsim
