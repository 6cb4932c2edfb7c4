// From YAML nodes to the values that sections are made of. Every function here throws InputError for bad input.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/read/yaml_tree.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// The text as a list, whose opening bracket is at `bracket`.
Snippet in_brackets(const Snippet& inner, const Position& bracket);

/// A scalar or, as Expr::List, a list.
Expr to_expression(const YamlNode& node);

/// A scalar, or a list of them. `what` names their place in a message, as do the other functions'.
Statements to_statements(const YamlNode& node, std::string_view what);
Statements to_function_body(const YamlNode& node, std::string_view what);

/// A scalar's text, without spaces at its ends.
std::string to_text(const YamlNode& node);

/// A scalar that expressions can refer to.
Named to_name(const YamlNode& node);

/// A mapping's entries. An empty value has none.
const std::vector<YamlEntry>& to_entries(const YamlNode& node, std::string_view what);

/// A list's items, or else the node alone. An empty value has none.
std::vector<const YamlNode*> to_items(const YamlNode& node);

/// Which of the words a scalar is.
std::size_t to_word(const YamlNode& node, std::string_view what, const std::vector<std::string>& words);

bool to_flag(const YamlNode& node, std::string_view what);

/// A mapping whose keys are fixed. Any other key is refused.
class Fields {
 public:
  Fields(const YamlNode& node, std::string_view what, const std::vector<std::string>& keys);

  /// Null if the key is absent.
  const YamlNode* find(std::string_view key) const;
  const YamlNode& required(std::string_view key) const;
  std::optional<Expr> expression(std::string_view key) const;

  /// Leaves `target` as it is if the key is absent.
  void update(std::string_view key, std::optional<Expr>& target) const;

  /// Refuses a mapping that has none of the keys, or several.
  void require_one_of(std::initializer_list<std::string_view> keys) const;

 private:
  const YamlNode& node_;
  std::string_view what_;
};

}  // namespace mcsim
