#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "models/read/read_keys.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/names.hpp"

namespace mcsim {
namespace {

std::vector<Definition> to_swept_values(const std::vector<YamlEntry>& entries, std::string_view what) {
  std::vector<Definition> values;
  for (const YamlEntry& entry : entries) {
    const Named name = to_name(*entry.key);
    if (std::ranges::count(values, name.name, &Named::name) > 0) {
      throw InputError(name.at, fmt::format("'{}' is given twice in {}", excerpt(name.name), what));
    }
    values.push_back({name, to_expression(*entry.value)});
  }
  return values;
}

std::vector<Definition> to_swept_values(const YamlNode& node, std::string_view what) {
  return to_swept_values(to_entries(node, what), what);
}

std::vector<Definition> to_point(const YamlNode& node, const Model& model) {
  constexpr std::string_view kWhat = "a point of a sweep";
  std::vector<YamlEntry> entries = to_entries(node, kWhat);
  std::erase_if(entries, [&](const YamlEntry& entry) { return is_point_label(entry.key->text, model); });
  return to_swept_values(entries, kWhat);
}

/// Refuses values or points that stand right under `sweep`, with no key to name their form.
void refuse_missing_form(const YamlNode& section, const std::vector<std::string>& keys, const Model& model) {
  if (section.kind != YamlNode::Kind::Map) {
    throw InputError(section.at, "a sweep needs 'grid', 'points' or 'design'",
                     "write sweep: {points: cases.csv}, {points: [{K: 90}, {K: 110}]} or {grid: {K: [90, 110]}}");
  }
  for (const YamlEntry& entry : section.entries) {
    const std::string& key = entry.key->text;
    if (std::ranges::count(keys, key) > 0) continue;
    const bool is_parameter = std::ranges::count(model.parameters, canonical_name(key), &Named::name) > 0;
    if (!is_parameter && (entry.value->kind != YamlNode::Kind::List || !did_you_mean(key, keys).empty())) continue;
    throw InputError(
        entry.key->at, fmt::format("'{}' is not a key of 'sweep'", excerpt(key)),
        fmt::format("a parameter's values go under 'grid': write sweep: {{grid: {{{}: [...]}}}}", excerpt(key)));
  }
}

void read_sweep_points(const YamlNode& node, Sweep& sweep, Draft& draft) {
  if (node.kind == YamlNode::Kind::Scalar) {
    sweep.columns = read_parameter_columns(node, draft);
  } else if (node.kind == YamlNode::Kind::List) {
    for (const YamlRef& point : node.items) sweep.points.push_back(to_point(*point, draft.model));
  } else {
    throw InputError(node.at, "'points' is the name of a CSV file, or a list of mappings",
                     "write points: [{K: 90}, {K: 110}]; for each combination of lists, write 'grid'");
  }
}

}  // namespace

// Any other unknown key may be a misspelt parameter, which must not be passed over.
bool is_point_label(std::string_view key, const Model& model) {
  constexpr std::u32string_view kLabels[] = {U"case",    U"scenario",    U"name",    U"label",    U"id",
                                             U"note",    U"notes",       U"comment", U"comments", U"remark",
                                             U"remarks", U"description", U"point",   U"run",      U"unnamed: 0"};
  const std::u32string folded = folded_case(key);
  const auto has_it = [&](const Named& parameter) { return folded_case(parameter.name) == folded; };
  return std::ranges::count(kLabels, folded) > 0 && std::ranges::none_of(model.parameters, has_it);
}

void read_sweep(const YamlNode& section, Draft& draft) {
  draft.model.sweep.reset();
  if (section.kind == YamlNode::Kind::Empty) return;
  refuse_missing_form(section, key_names(known_keys<Sweep>()), draft.model);
  Sweep& sweep = draft.model.sweep.emplace(Sweep{section.at});
  const Fields fields = read_keys(section, sweep);
  if (sweep.design) {
    fields.required("size");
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
