#include "models/read/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "models/read/key_hints.hpp"
#include "models/read/yaml_source.hpp"
#include "models/syntax/lexer.hpp"
#include "models/syntax/names.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim {
namespace {

using NodeKind = YamlNode::Kind;

[[noreturn]] void refuse_empty(const YamlNode& node) {
  throw InputError(node.at, node.text.empty() ? "a value is missing" : "'" + excerpt(node.text) + "' has no value");
}

template <class Words>
std::string listed(const Words& words) {
  std::string result;
  for (const auto& word : words) result.append(result.empty() ? "" : ", ").append(word);
  return result;
}

std::string nearest_or_all(std::string_view typed, const std::vector<std::string>& words) {
  const std::string nearest = did_you_mean(typed, words);
  return nearest.empty() ? "choose from: " + listed(words) : nearest;
}

/// YAML takes [f(i) for i in range(3)] for a list of one scalar.
bool is_comprehension(const YamlNode& list) {
  if (list.items.size() != 1 || !list.items[0]->plain) return false;
  int open = 0;
  for (const Token& token : tokenize(*list.items[0], Layout::Expression)) {
    open += token.is("(") || token.is("[") ? 1 : token.is(")") || token.is("]") ? -1 : 0;
    if (open == 0 && token.is("for")) return true;
  }
  return false;
}

Statements parse_block(const YamlNode& node, std::string_view what, Statements (*parse)(const Snippet&)) {
  if (node.kind == NodeKind::Empty) refuse_empty(node);
  if (node.kind != NodeKind::Scalar) {
    throw InputError(node.at, fmt::format("YAML reads {} as keys and values, not as statements", what), kBlockHint);
  }
  try {
    return parse(node);
  } catch (const InputError& error) {
    // Statements that were run together fail at the first word of a later line.
    const auto starts_line = [&](const Snippet::Anchor& anchor) {
      return anchor.offset > 0 && anchor.line == error.at().line && anchor.column == error.at().column;
    };
    if (!node.folded || std::none_of(node.anchors.begin(), node.anchors.end(), starts_line)) throw;
    throw InputError(error.at(), fmt::format("YAML has joined the lines of {} into one", what), kBlockHint);
  }
}

}  // namespace

Snippet in_brackets(const Snippet& inner, const Position& bracket) {
  Snippet result{"[" + inner.text + "]", bracket, {{1, inner.at.line, inner.at.column}}};
  for (const Snippet::Anchor& anchor : inner.anchors) {
    result.anchors.push_back({anchor.offset + 1, anchor.line, anchor.column});
  }
  return result;
}

Expr to_expression(const YamlNode& node) {
  if (node.kind == NodeKind::Empty) refuse_empty(node);
  if (node.kind == NodeKind::Scalar) return parse_expression(node);
  if (node.kind == NodeKind::Map) {
    throw InputError(node.at, "expected a number or an expression, found keys and values",
                     "check the indentation; a distribution is written as a call, such as normal(mean=5, sd=1)");
  }
  if (is_comprehension(node)) return parse_expression(in_brackets(*node.items[0], node.at));
  Expr list{.kind = Expr::Kind::List, .at = node.at};
  list.args.reserve(node.items.size());
  for (const YamlRef& item : node.items) list.args.push_back(to_expression(*item));
  return list;
}

Statements to_statements(const YamlNode& node, std::string_view what) {
  if (node.kind != NodeKind::List) return parse_block(node, what, parse_statements);
  Statements result;
  for (const YamlRef& item : node.items) {
    Statements part = parse_block(*item, what, parse_statements);
    std::move(part.begin(), part.end(), std::back_inserter(result));
  }
  return result;
}

Statements to_function_body(const YamlNode& node, std::string_view what) {
  if (node.kind != NodeKind::List) return parse_block(node, what, parse_function_body);
  Statements body(1, Stmt{.kind = Stmt::Kind::Return, .at = node.at});
  body[0].exprs.push_back(to_expression(node));
  return body;
}

std::string to_text(const YamlNode& node) {
  if (node.kind == NodeKind::Empty) refuse_empty(node);
  if (node.kind != NodeKind::Scalar) {
    throw InputError(node.at, "expected text", "put it in quotes if it starts with a bracket or has ': ' in it");
  }
  return valid_utf8(trimmed(node.text));
}

Named to_name(const YamlNode& node) {
  const std::string text = to_text(node);
  if (is_name(text)) return {canonical_name(text), node.at};
  throw InputError(node.at, fmt::format("'{}' cannot be a name", excerpt(text)),
                   is_keyword(text) ? "it is a word of the language: choose another"
                   : text.find("\uFFFD") != std::string::npos
                       ? "save the file as UTF-8"
                       : "a name has letters, digits and '_', and no digit first");
}

const std::vector<YamlEntry>& to_entries(const YamlNode& node, std::string_view what) {
  if (node.kind == NodeKind::Map || node.kind == NodeKind::Empty) return node.entries;
  const bool list = node.kind == NodeKind::List;
  throw InputError(
      node.at,
      fmt::format("{} holds 'name: value' entries, but this is {}", what,
                  list ? "a list" : "the text '" + excerpt(node.text) + "'"),
      list ? "write the entries with no '-' before them, or in { }" : "put a colon and a space after each name");
}

std::vector<const YamlNode*> to_items(const YamlNode& node) {
  if (node.kind == NodeKind::Scalar || node.kind == NodeKind::Map) return {&node};
  std::vector<const YamlNode*> items;
  items.reserve(node.items.size());
  for (const YamlRef& item : node.items) items.push_back(item.get());
  return items;
}

std::string to_word(const YamlNode& node, std::string_view what, const std::vector<std::string>& words) {
  std::string word = to_text(node);
  if (std::ranges::count(words, word) > 0) return word;
  throw InputError(node.at, fmt::format("{} cannot be '{}'", what, excerpt(word)), nearest_or_all(word, words));
}

bool is_second_word(const YamlNode& node, std::string_view what, const std::array<std::string_view, 2>& words) {
  return to_word(node, what, {words.begin(), words.end()}) == words[1];
}

bool to_flag(const YamlNode& node, std::string_view what) {
  const std::u32string word = folded_case(to_text(node));
  if (word == U"true" || word == U"yes" || word == U"on") return true;
  if (word == U"false" || word == U"no" || word == U"off") return false;
  throw InputError(node.at, fmt::format("{} cannot be '{}'", what, excerpt(node.text)), "write true or false");
}

std::vector<std::string> key_names(const std::vector<KnownKey>& keys) {
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const KnownKey& key : keys) names.emplace_back(key.name);
  return names;
}

Fields::Fields(const YamlNode& node, std::string_view what, const std::vector<KnownKey>& keys)
    : node_(node), what_(what) {
  for (const YamlEntry& entry : to_entries(node, what)) {
    const std::string& key = entry.key->text;
    if (std::ranges::count(keys, key, &KnownKey::name) > 0) continue;
    const std::string hint = hint_for_key(what, entry);
    throw InputError(entry.key->at, fmt::format("'{}' is not a key of {}", excerpt(key), what),
                     hint.empty() ? nearest_or_all(key, key_names(keys)) : hint);
  }
  std::vector<std::string_view> choices;
  for (const KnownKey& key : keys) {
    if (key.need == KeyNeed::OneOf) choices.push_back(key.name);
    if (key.need == KeyNeed::Required) required(key.name);
  }
  const auto is_given = [&](std::string_view key) { return find(key) != nullptr; };
  if (!choices.empty() && std::ranges::count_if(choices, is_given) != 1) {
    throw InputError(node.at, fmt::format("{} needs exactly one of: {}", what, listed(choices)));
  }
}

const YamlNode* Fields::find(std::string_view key) const {
  for (const YamlEntry& entry : node_.entries) {
    if (entry.key->text == key) return entry.value.get();
  }
  return nullptr;
}

const YamlNode& Fields::required(std::string_view key) const {
  if (const YamlNode* value = find(key)) return *value;
  throw InputError(node_.at, fmt::format("{} needs '{}'", what_, key));
}

}  // namespace mcsim
