#include "models/read/yaml_commas.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "models/syntax/names.hpp"
#include "models/syntax/syntax_hints.hpp"

namespace mcsim {
namespace {

std::ptrdiff_t open_parentheses(const YamlNode& node) {
  if (!node.plain) return 0;
  return std::count(node.text.begin(), node.text.end(), '(') - std::count(node.text.begin(), node.text.end(), ')');
}

/// Returns nodes[i], joined with the pieces after it for as long as a '(' is open. Leaves i at the last piece.
/// In a mapping the later pieces are keys, and each key but the last has an empty value.
YamlRef rejoined(const std::vector<YamlRef>& nodes, std::size_t& i, bool mapping) {
  std::ptrdiff_t open = open_parentheses(*nodes[i]);
  if (open <= 0) return nodes[i];
  auto whole = std::make_shared<YamlNode>(*nodes[i]);
  while (open > 0) {
    const bool after_key = mapping && i % 2 == 0;
    const std::size_t next = i + (after_key ? 2 : 1);
    if (next >= nodes.size() || (after_key && nodes[i + 1]->kind != YamlNode::Kind::Empty)) break;
    const YamlNode& piece = *nodes[next];
    if (!piece.plain) {
      throw InputError(piece.at, "YAML has cut this call apart at its commas", "put the whole expression in quotes");
    }
    whole->text += ", ";
    const std::size_t offset = whole->text.size();
    whole->text += piece.text;
    whole->anchors.push_back({offset, piece.at.line, piece.at.column});
    for (const Snippet::Anchor& anchor : piece.anchors) {
      whole->anchors.push_back({offset + anchor.offset, anchor.line, anchor.column});
    }
    open += open_parentheses(piece);
    i = next;
  }
  if (open > 0) {
    throw InputError(whole->at, "a '(' in this value is never closed", "close it, or put the whole value in quotes");
  }
  return whole;
}

/// Returns how many digits the node starts with.
std::size_t whole_digits(const YamlNode& node) {
  return node.plain ? std::min(node.text.find_first_not_of("0123456789"), node.text.size()) : 0;
}

InputError cut_number(const YamlNode& left, const YamlNode& right) {
  return {right.at, fmt::format("the comma cuts '{},{}' in two", excerpt(left.text), excerpt(right.text)), kCommaHint};
}

/// [1,500, 2,500] and [0,25, 0,5] give themselves away by a space after some commas only.
void refuse_cut_numbers(const std::vector<YamlRef>& items) {
  std::size_t first_tight = 0;
  bool spaced = false;
  bool thousands = true;
  bool decimals = items.size() % 2 == 0;
  for (std::size_t i = 1; i < items.size(); ++i) {
    const YamlNode& left = *items[i - 1];
    const YamlNode& right = *items[i];
    const bool same_line = right.at.line == left.at.line;
    const bool tight = same_line && right.at.column == left.at.column + static_cast<int>(left.text.size()) + 1;
    const bool whole = left.plain && left.text.find_first_not_of("+-0123456789") == std::string::npos;
    const bool between_digits = tight && whole && whole_digits(right) > 0;
    if (between_digits && whole_digits(right) > 1 && right.text[0] == '0') throw cut_number(left, right);
    if (tight && first_tight == 0) first_tight = i;
    spaced = spaced || (same_line && !tight);
    thousands = thousands && (!tight || (between_digits && whole_digits(left) <= 3 && whole_digits(right) == 3));
    decimals = decimals && (i % 2 == 1 ? between_digits && whole_digits(right) == right.text.size() : !tight);
  }
  if (first_tight > 0 && spaced && (thousands || decimals)) {
    throw cut_number(*items[first_tight - 1], *items[first_tight]);
  }
}

}  // namespace

std::vector<YamlRef> mend_flow_list(const std::vector<YamlRef>& items) {
  std::vector<YamlRef> result;
  for (std::size_t i = 0; i < items.size(); ++i) result.push_back(rejoined(items, i, false));
  refuse_cut_numbers(result);
  return result;
}

std::vector<YamlRef> join_paired_keys(const std::vector<YamlRef>& keys_and_values) {
  std::vector<YamlRef> result;
  for (std::size_t i = 0; i + 1 < keys_and_values.size(); i += 2) {
    YamlRef key = keys_and_values[i];
    const bool alone = keys_and_values[i + 1]->kind == YamlNode::Kind::Empty && is_name(key->text);
    if (alone && i + 3 < keys_and_values.size()) {
      i += 2;
      auto pair = std::make_shared<YamlNode>(*key);
      pair->text += "," + keys_and_values[i]->text;
      key = std::move(pair);
    }
    result.insert(result.end(), {key, keys_and_values[i + 1]});
  }
  return result;
}

std::vector<YamlRef> mend_flow_map(const std::vector<YamlRef>& keys_and_values) {
  std::vector<YamlRef> result;
  for (std::size_t i = 0; i < keys_and_values.size(); ++i) {
    const YamlRef key = rejoined(keys_and_values, i, true);
    const YamlRef value = rejoined(keys_and_values, ++i, true);
    if (i % 2 == 0 && keys_and_values[++i]->kind != YamlNode::Kind::Empty) {
      throw InputError(keys_and_values[i]->at, "a ':' stands inside a call or just after it",
                       "name an argument as in sd=1, and put a comma between entries");
    }
    if (value->kind == YamlNode::Kind::Empty && key->plain) {
      if (whole_digits(*key) > 0 && !result.empty()) throw cut_number(*result.back(), *key);
      if (key->text.find_first_of(":=") != std::string::npos) {
        throw InputError(key->at, fmt::format("'{}' is read as a key with no value", excerpt(key->text)),
                         "write 'name: value', with a space after the colon");
      }
    }
    result.push_back(key);
    result.push_back(value);
  }
  return result;
}

}  // namespace mcsim
