// These functions turn YAML nodes into the values that sections are made of. Each throws InputError for bad input,
// and `what` names the value's place in that message.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "models/read/key_table.hpp"
#include "models/read/yaml_tree.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Puts the text in a list whose opening bracket is at `bracket`.
Snippet in_brackets(const Snippet& inner, const Position& bracket);

/// Reads a scalar, or a list as an Expr::List.
Expr to_expression(const YamlNode& node);

/// These read a scalar, or a list of scalars.
Statements to_statements(const YamlNode& node, std::string_view what);
Statements to_function_body(const YamlNode& node, std::string_view what);

/// Returns a scalar's text, without spaces at its ends.
std::string to_text(const YamlNode& node);

/// Reads a scalar as a name that expressions can refer to.
Named to_name(const YamlNode& node);

/// Returns a mapping's entries. An empty value has none.
const std::vector<YamlEntry>& to_entries(const YamlNode& node, std::string_view what);

/// Returns a list's items, or else the node alone. An empty value has none.
std::vector<const YamlNode*> to_items(const YamlNode& node);

/// Returns a scalar's text, which must be one of the words.
std::string to_word(const YamlNode& node, std::string_view what, const std::vector<std::string>& words);
bool is_second_word(const YamlNode& node, std::string_view what, const std::array<std::string_view, 2>& words);

bool to_flag(const YamlNode& node, std::string_view what);

struct KnownKey {
  std::string_view name;
  KeyNeed need;
};
std::vector<std::string> key_names(const std::vector<KnownKey>& keys);

/// A mapping whose keys are fixed. It is refused if it has any other key, or lacks one that it needs.
class Fields {
 public:
  Fields(const YamlNode& node, std::string_view what, const std::vector<KnownKey>& keys);

  /// Returns null if the key is absent.
  const YamlNode* find(std::string_view key) const;
  const YamlNode& required(std::string_view key) const;

 private:
  const YamlNode& node_;
  std::string_view what_;
};

}  // namespace mcsim
