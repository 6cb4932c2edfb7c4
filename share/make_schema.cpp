// Prints the JSON Schema of a scenario, from the tables of models/read/keys.hpp. It is draft 7, which most editors
// read.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/enum_names.hpp"
#include "engine/schedule/backends.hpp"
#include "models/read/keys.hpp"
#include "models/read/library.hpp"

namespace mcsim {
namespace {

using Json = nlohmann::ordered_json;

template <class T, class... Any>
constexpr bool kIsOneOf = (std::is_same_v<T, Any> || ...);

/// Adds the types of a scalar. YAML takes some names and expressions for numbers or flags.
Json or_scalar(std::vector<std::string> types) {
  types.insert(types.end(), {"string", "number", "boolean"});
  return types;
}

Json expression_reference() { return {{"$ref", "#/definitions/expression"}}; }

Json described(std::string_view help, const Json& schema) {
  Json result = help.empty() ? Json::object() : Json{{"description", help}};
  result.update(schema);
  return result;
}

/// YAML 1.2 reads yes and no as text, and mcsim takes them in any letter case.
constexpr std::string_view kFlagPattern =
    "^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Yy][Ee][Ss]|[Nn][Oo]|[Oo][Nn]|[Oo][Ff][Ff])$";

template <class T>
Json schema_of(const KeyOptions& options);

template <class Record, class Row>
Json key_schema(const Row& row) {
  Json schema = {{"type", or_scalar({})}};
  if constexpr (Row::kHasMember) schema = schema_of<std::remove_cvref_t<decltype(Record{}.*row.member)>>(row.options);
  if (!row.options.words[0].empty()) schema = {{"enum", row.options.words}};
  if (const std::optional<WholeBounds>& bounds = row.options.bounds) {
    Json limits = {{"minimum", bounds->least}};
    if (bounds->has_most()) limits["maximum"] = bounds->most;
    schema.update(limits);
    if (schema.contains("items")) schema["items"].update(limits);
  }
  if (!row.options.schema.empty()) schema.merge_patch(Json::parse(row.options.schema));
  return described(row.help, schema);
}

/// A record is a mapping whose keys are fixed. It may be empty unless it needs one of them.
template <class Record>
Json record_schema() {
  Json schema = {{"type", {"object", "null"}}, {"properties", Json::object()}, {"additionalProperties", false}};
  for_each_row<Record>([&]<class Row>(const Row& row) {
    if constexpr (Row::kIsKey) {
      schema["properties"][std::string(row.name)] = key_schema<Record>(row);
      if (row.options.need != KeyNeed::Optional) schema["type"] = "object";
      if (row.options.need == KeyNeed::Required) schema["required"].push_back(row.name);
      if (row.options.need == KeyNeed::OneOf) {
        schema["if"] = {{"type", "object"}};
        schema["then"]["oneOf"].push_back({{"required", Json::array({row.name})}});
      }
    }
  });
  // These have a short form too. One schema with several types gives clearer messages than anyOf does.
  if (kIsOneOf<Record, Numbers, Output, Derived, Expectation, Fit::Target>) {
    schema.update({{"type", or_scalar({"object", "array"})}, {"items", expression_reference()}});
  } else if (std::is_same_v<Record, HistogramRequest>) {
    schema.update({{"type", {"object", "boolean", "string"}}, {"pattern", kFlagPattern}});
  }
  return schema;
}

template <class Item>
Json list_schema(const KeyOptions& options) {
  const Json item = schema_of<Item>(options);
  if constexpr (std::is_same_v<Item, Stmt>) {
    return {{"type", {"string", "array"}}, {"items", item}};
  } else if constexpr (ExtendsNamed<Item> || std::is_same_v<Item, KnownLevels::value_type>) {
    // The user names the entries of a mapping.
    return {{"type", {"object", "null"}}, {"additionalProperties", described(options.each, item)}};
  } else if (item.contains("properties")) {
    // One record may stand in place of the list.
    Json schema = item;
    schema.update({{"type", {"object", "array", "null"}}, {"items", described(options.each, item)}});
    return schema;
  }
  return {{"type", or_scalar({"array"})}, {"items", item}};
}

template <class T>
Json schema_of(const KeyOptions& options) {
  if constexpr (kIsOneOf<T, Expr, Definition, Function, KnownLevels::value_type>) {
    return {{"allOf", Json::array({expression_reference()})}};
  } else if constexpr (std::is_same_v<T, Parameter>) {
    return record_schema<Numbers>();
  } else if constexpr (std::is_same_v<T, Stmt>) {
    return {{"type", "string"}};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {{"type", {"boolean", "string"}}, {"pattern", kFlagPattern}};
  } else if constexpr (kIsOneOf<T, Named, std::string, int, double>) {
    return {{"type", or_scalar({})}};
  } else if constexpr (NamedEnum<T>) {
    return {{"enum", names_of<T>()}};
  } else if constexpr (HasKeys<T>) {
    return record_schema<T>();
  } else if constexpr (std::is_same_v<T, std::optional<typename T::value_type>>) {
    return schema_of<typename T::value_type>(options);
  } else {
    return list_schema<typename T::value_type>(options);
  }
}

void allow_null(Json& schema) {
  if (schema.erase("allOf") > 0) schema.update({{"type", or_scalar({"array"})}, {"items", expression_reference()}});
  if (schema.contains("enum")) return schema["enum"].push_back(nullptr);
  if (!schema["type"].is_array()) schema["type"] = Json::array({schema["type"]});
  if (std::count(schema["type"].begin(), schema["type"].end(), "null") == 0) schema["type"].push_back("null");
}

/// A null drops what a used file gave: a section, a named entry, or a key of `time` or `run`. With no `use`, an entry
/// that is null more likely lacks its value.
void allow_drops(Json& schema) {
  Json& sections = schema["properties"];
  std::string named;
  for (const auto& section : sections.items()) {
    if (!section.value().value("additionalProperties", Json()).is_object()) continue;
    allow_null(section.value()["additionalProperties"]);
    named += (named.empty() ? "" : "|") + section.key();
  }
  for (const char* key : {"time", "run"}) {
    for (Json& one : sections[key]["properties"]) allow_null(one);
  }
  allow_null(sections["step"]);
  schema["if"] = {{"required", Json::array({"use"})}};
  schema["else"]["patternProperties"]["^(" + named + ")$"]["additionalProperties"]["not"] = {{"type", "null"}};
}

// No section is required, since a file that others use may leave even the outputs to them.
Json scenario_schema(const std::vector<std::string>& backends) {
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                 {"$comment", "Written by share/make_schema.cpp."},
                 {"title", "mcsim scenario"}};
  schema.update(described("A Monte Carlo model, and what to estimate of it.", record_schema<Model>()));
  Json& sections = schema["properties"];
  for (const char* key : {"name", "description"}) sections[key]["type"].push_back("null");
  Json models;
  for (const LibraryModel& model : library_models()) models.push_back(model.name);
  const Json scale = {
      {"description", "Scales an SBML file to counts: this many molecules make one unit of its amounts."},
      {"type", {"number", "string"}}};
  const Json file = {{"description", "The file to use."}, {"type", "string"}};
  const Json used = {{{"enum", models}},
                     {{"type", "string"}, {"pattern", "[./]"}},
                     {{"type", "object"},
                      {"properties", {{"file", file}, {"molecules_per_unit", scale}}},
                      {"required", Json::array({"file"})},
                      {"additionalProperties", false}}};
  sections["use"]["type"].push_back("object");
  sections["use"]["items"]["anyOf"] = sections["use"]["anyOf"] = used;
  sections["use"]["anyOf"].push_back({{"type", "array"}});
  Json& backend = sections["run"]["properties"]["backend"];
  backend = {{"description", backend["description"]}, {"enum", backends}};
  allow_drops(schema);
  schema["definitions"]["expression"] = {{"type", or_scalar({"array"})}, {"items", expression_reference()}};
  return schema;
}

}  // namespace
}  // namespace mcsim

// NOLINTNEXTLINE(bugprone-exception-escape): a fault in a table should stop the build with its message.
int main() { std::cout << mcsim::scenario_schema(mcsim::backend_names()).dump(1) << '\n'; }
