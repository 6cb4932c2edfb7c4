#include "models/read/read_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/file_bytes.hpp"
#include "base/text.hpp"
#include "models/read/library.hpp"
#include "models/read/read_keys.hpp"
#include "models/read/sbml.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/names.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMaxUseDepth = 16;
constexpr double kSuggestedRandomPaths = 10'000;

class ScenarioReader {
 public:
  Model read(const std::filesystem::path& file) { return read(parse_file(file, {}), file, {}); }

  Model read(const YamlRef& root, const std::filesystem::path& file, const std::filesystem::path& fence) {
    draft_.fence = fence;
    read_file(root, file);
    if (sbml_ && draft_.model.outputs.empty()) {
      const Fields suggested = fields_of<Model>(*sbml_);
      if (!draft_.model.time) read_time(suggested.required("time"), draft_);
      if (!draft_.model.run.paths) suggest_paths(suggested.required("run"));
      read_outputs(suggested.required("outputs"), draft_);
    }
    for (const SbmlFile& one : sbml_files_) one.settle(draft_.model);
    return draft_.finish();
  }

 private:
  YamlRef parse_file(const std::filesystem::path& file, const std::optional<Snippet>& molecules_per_unit) {
    if (is_sbml_file(file)) return sbml_files_.emplace_back(file, molecules_per_unit).tree();
    return parse_yaml(read_bytes(file, kMaxYamlBytes), file.string());
  }

  /// The SBML file's own number of paths knows nothing of what the scenario has added, or of its method.
  void suggest_paths(YamlNode run) {
    Model& model = draft_.model;
    const auto is_added = [&](const auto& entry) { return entry.at.file != sbml_->at.file; };
    if (std::ranges::any_of(model.inputs, is_added) || std::ranges::any_of(model.events, is_added)) {
      model.run.paths = Expr{.at = run.at, .number = kSuggestedRandomPaths};
    } else if (model.run.method != Method::Ode || !model.inputs.empty() || !model.events.empty()) {
      std::erase_if(run.entries, [](const YamlEntry& entry) { return entry.key->text != "paths"; });
      read_run(run, draft_);
    }
  }

  void read_file(const YamlRef& root, const std::filesystem::path& file) {
    const Fields fields = fields_of<Model>(*root);
    if (is_sbml_file(file)) sbml_ = root;
    draft_.model.data_files.push_back(file.string());
    if (const YamlNode* use = fields.find("use")) {
      users_.push_back(file);
      for (const YamlNode* one : use->kind == YamlNode::Kind::List ? to_items(*use) : std::vector{use})
        read_used(*one, file);
      users_.pop_back();
    }
    draft_.begin_file();
    draft_.folder = file.parent_path();
    draft_.model.at = {root->at.file};
    draft_.model.name = valid_utf8(file.stem().string());
    // Drops come first, so that a dropped name is free for any section.
    std::map<std::string_view, YamlNode> sections;
    for_each_row<Model>([&]<class Row>(const Row& row) {
      const YamlNode* node = row.read_section ? fields.find(row.name) : nullptr;
      if (node == nullptr) return;
      YamlNode& rest = sections[row.name] = *node;
      if constexpr (Row::kHasMember) {
        if (!draft_.is_first_file()) drop_nulls(row.name, draft_.model.*row.member, rest);
      }
    });
    for (const bool names : {true, false}) {
      for_each_row<Model>([&](const auto& row) {
        if (!row.read_section || row.options.defines_names != names) return;
        if (root == sbml_ && (row.name == "time" || row.name == "outputs" || row.name == "run")) return;
        const auto found = sections.find(row.name);
        if (found != sections.end() && !found->second.is_null) row.read_section(found->second, draft_);
      });
    }
    read_keys(fields, draft_.model);
  }

  /// Drops the entries that the section sets to null, and takes those out of it.
  template <ExtendsNamed Entry>
  void drop_nulls(std::string_view key, std::vector<Entry>& entries, YamlNode& section) {
    while (section.is_null && !entries.empty()) draft_.drop(key, entries, Named(entries.back()));
    std::erase_if(section.entries, [&](const YamlEntry& entry) {
      if (!entry.value->is_null) return false;
      std::string name = to_text(*entry.key);
      if (key == "functions") name = trimmed(std::string(name, 0, name.find('(')));
      if (key == "sde" && name.starts_with('d')) name.erase(0, 1);
      const bool is_any_text = key == "outputs" || key == "derived" || key == "reactions" || key == "decisions";
      draft_.drop(key, entries, {is_any_text ? name : canonical_name(name), entry.key->at});
      return true;
    });
  }

  /// A section whose entries have no names can only be dropped whole.
  template <class Member>
  void drop_nulls(std::string_view key, Member& member, const YamlNode& section) {
    if (!section.is_null || key == "name") return;
    member = Member{};
    if (key == "step" || key == "events" || key == "correlation" || key == "time" || key == "weight")
      draft_.forget_inherited_expectations();
  }

  void read_used(const YamlNode& use, const std::filesystem::path& user) {
    if (use.kind != YamlNode::Kind::Map) return read_used(use, {}, user);
    const Fields fields(use, "'use'", {{"file", KeyNeed::Required}, {"molecules_per_unit", KeyNeed::Optional}});
    const YamlNode& file = fields.required("file");
    const YamlNode* scale = fields.find("molecules_per_unit");
    if (scale == nullptr) return read_used(file, {}, user);
    if (!is_sbml_file(to_text(file))) throw InputError(scale->at, "'molecules_per_unit' scales only an SBML file");
    to_text(*scale);
    read_used(file, *scale, user);
  }

  /// A model that two of the files use is read once, so that its events are not doubled.
  void read_used(const YamlNode& use, const std::optional<Snippet>& molecules_per_unit,
                 const std::filesystem::path& user) {
    const std::string name = to_text(use);
    if (users_.size() > kMaxUseDepth) {
      throw InputError(use.at, fmt::format("'use' is nested {} deep; the limit is {}", users_.size(), kMaxUseDepth));
    }
    if (const LibraryModel* model = find_library_model(name)) {
      const std::string file = "library/" + name + ".yaml";
      draft_.is_in_library = true;
      if (used_.insert(file).second) read_file(parse_yaml(std::string(model->text), file), file);
      draft_.is_in_library = false;
      return;
    }
    if (name.find_first_of("./") == std::string::npos) refuse_unknown_model(use, name);
    draft_.folder = user.parent_path();
    const std::filesystem::path file = draft_.path_of(use);
    refuse_cycle(use, file);
    std::error_code ignored;
    if (used_.insert(std::filesystem::weakly_canonical(file, ignored)).second) {
      read_file(parse_file(file, molecules_per_unit), file);
    } else if (molecules_per_unit) {
      throw InputError(molecules_per_unit->at,
                       fmt::format("'{}' has been read already, so it cannot be scaled here", excerpt(name)),
                       "give 'molecules_per_unit' where the file is first used");
    }
  }

  [[noreturn]] static void refuse_unknown_model(const YamlNode& use, const std::string& name) {
    std::vector<std::string> names;
    for (const LibraryModel& model : library_models()) names.emplace_back(model.name);
    const std::string nearest = did_you_mean(name, names);
    throw InputError(use.at, fmt::format("the library has no model '{}'", excerpt(name)),
                     nearest.empty() ? "'mcsim models' lists them; name a file with its extension" : nearest);
  }

  void refuse_cycle(const YamlNode& use, const std::filesystem::path& file) const {
    std::string cycle;
    for (const std::filesystem::path& user : users_) {
      std::error_code absent;
      if (!cycle.empty() || std::filesystem::equivalent(user, file, absent)) cycle += user.filename().string() + " -> ";
    }
    if (!cycle.empty()) throw InputError(use.at, "'use' goes in a circle: " + cycle + file.filename().string());
  }

  Draft draft_;
  /// The time, outputs and run of this tree are not from the SBML, and stand in only where no file has outputs.
  YamlRef sbml_;
  std::vector<SbmlFile> sbml_files_;
  std::vector<std::filesystem::path> users_;
  std::set<std::filesystem::path> used_;
};

}  // namespace

void read_title(const YamlNode& node, Draft& draft) {
  if (node.kind != YamlNode::Kind::Empty) draft.model.name = to_text(node);
}

void read_description(const YamlNode& node, Draft& draft) {
  draft.model.description = node.kind == YamlNode::Kind::Empty ? "" : to_text(node);
}

Model read_model(const std::filesystem::path& file) { return ScenarioReader().read(file); }

Model read_model_text(std::string text, const std::filesystem::path& file) {
  return ScenarioReader().read(parse_yaml(std::move(text), file.string()), file, {});
}

Model read_model_fenced(std::string text, const std::filesystem::path& file) {
  const std::filesystem::path absolute = std::filesystem::absolute(file);
  return ScenarioReader().read(parse_yaml(std::move(text), absolute.string()), absolute, absolute.parent_path());
}

Parameter& parameter_to_set(Model& model, std::string_view typed, const Position& at) {
  const std::string name = canonical_name(trimmed(typed));
  std::vector<std::string> names;
  for (Parameter& parameter : model.parameters) {
    if (parameter.name == name) return parameter;
    names.push_back(parameter.name);
  }
  const std::string nearest = did_you_mean(name, names);
  throw InputError(at, fmt::format("the model has no parameter '{}'", excerpt(name)),
                   nearest.empty() ? "only the names under 'parameters' can be set" : nearest);
}

void set_parameter(Model& model, std::string_view assignment) {
  Snippet value = whole_text(std::string(assignment), "--set");
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) throw InputError(value.at, "expected name=value", "write --set sigma=0.2");
  Parameter& parameter = parameter_to_set(model, assignment.substr(0, equals), value.at);
  value.text.erase(0, equals + 1);
  value.at.column += static_cast<int>(folded_case(assignment.substr(0, equals + 1)).size());
  parameter.value = {parse_expression(value), std::nullopt};
}

}  // namespace mcsim
