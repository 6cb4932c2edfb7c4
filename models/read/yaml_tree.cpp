#include "models/read/yaml_tree.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/text.hpp"
#include "models/read/yaml_commas.hpp"
#include "models/read/yaml_source.hpp"

namespace mcsim {
namespace {

YamlMark to_mark(const YAML::Mark& mark) {
  return {static_cast<std::size_t>(std::max(mark.pos, 0)), std::max(mark.line, 0), std::max(mark.column, 0)};
}

/// Pairs keys with values, refuses repeats, and adds the entries of `<<` that the mapping does not have itself.
std::vector<YamlEntry> make_entries(const std::vector<YamlRef>& keys_and_values) {
  std::vector<YamlEntry> entries;
  std::vector<YamlRef> merged;
  std::map<std::string_view, int> lines;
  for (std::size_t i = 0; i + 1 < keys_and_values.size(); i += 2) {
    const YamlRef& key = keys_and_values[i];
    YamlRef value = keys_and_values[i + 1];
    if (key->kind != YamlNode::Kind::Scalar) {
      throw InputError(key->at, "expected a name before the ':'", "look for a stray comma, colon or bracket");
    }
    if (valid_utf8(key->text) != key->text) {
      throw InputError(key->at, fmt::format("the name '{}' is not UTF-8 text", excerpt(key->text)),
                       "save the file as UTF-8");
    }
    if (const auto [first, added] = lines.emplace(key->text, key->at.line); !added) {
      throw InputError(key->at, fmt::format("'{}' is given twice, on lines {} and {}", excerpt(key->text),
                                            first->second, key->at.line));
    }
    if (value->kind == YamlNode::Kind::Empty) {
      YamlNode empty{{key->text, key->at, {}}};
      empty.is_null = value->is_null;
      value = std::make_shared<YamlNode>(std::move(empty));
    }
    if (key->plain && key->text == "<<") {
      merged = value->kind == YamlNode::Kind::List ? value->items : std::vector{value};
    } else {
      entries.push_back({key, value});
    }
  }
  for (const YamlRef& base : merged) {
    if (base->kind != YamlNode::Kind::Map) throw InputError(base->at, "'<<' merges mappings, and this is not one");
    for (const YamlEntry& entry : base->entries) {
      if (lines.emplace(entry.key->text, 0).second) entries.push_back(entry);
    }
  }
  return entries;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(YamlSource& source) : source_(source) {}

  const YamlRef& root() const { return root_; }

  [[noreturn]] void refuse_second_document(const YamlMark& mark) {
    if (root_ && root_->kind == YamlNode::Kind::Scalar) throw stray_line(root_->at);
    throw InputError(source_.position(mark), "a second YAML document starts here, and a file holds one",
                     "remove the '---' or the stray comma, and start every section at the left margin, the first too");
  }
  const YamlMark& document_start() const { return document_start_; }

  void OnDocumentStart(const YAML::Mark& mark) override { document_start_ = to_mark(mark); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (root_) return;
    YamlNode node;
    node.at = source_.position(to_mark(mark));
    node.is_null = source_.spells_null(to_mark(mark));
    add(std::move(node), anchor, {});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Position at = source_.position(to_mark(mark));
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw InputError(at, "this alias stands inside the value that it refers to");
    check_nesting(at, found->second.size.depth);
    count(at, found->second.size);
    attach(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_start(mark, tag);
    YamlNode node;
    node.kind = YamlNode::Kind::Scalar;
    node.text = value;
    node.plain = tag == "?";
    source_.locate(node, to_mark(mark));
    add(std::move(node), anchor, {.bytes = value.size()});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(mark, tag, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(mark, tag, anchor, style);
  }
  void OnSequenceEnd() override { close(YamlNode::Kind::List); }
  void OnMapEnd() override { close(YamlNode::Kind::Map); }

 private:
  /// This measures a node with its aliases written out.
  struct Size {
    std::size_t nodes = 1, bytes = 0, depth = 0;
  };
  struct Built {
    YamlRef node;
    Size size;
  };
  struct Collection {
    Position at;
    YAML::anchor_t anchor;
    bool flow;
    std::vector<YamlRef> children;
    Size size{.depth = 1};
  };

  void check_start(const YAML::Mark& mark, const std::string& tag) {
    if (root_) refuse_second_document(document_start_);
    if (tag == "?" || tag.empty() || (tag == "!" && !source_.has_bare_tag(to_mark(mark)))) return;
    throw InputError(source_.position(to_mark(mark)), "'!' starts a YAML tag, and a scenario has none",
                     "to negate a condition, write 'not x'");
  }

  void check_nesting(const Position& at, std::size_t more) const {
    if (open_.size() + more <= kMaxYamlNesting) return;
    throw InputError(at,
                     fmt::format("the YAML is nested {} deep; the limit is {}", open_.size() + more, kMaxYamlNesting));
  }

  void count(const Position& at, const Size& size) {
    nodes_ += size.nodes;
    bytes_ += size.bytes;
    if (nodes_ > kMaxYamlNodes) {
      throw InputError(at, fmt::format("with its aliases written out, the file has {} nodes by here; the limit is {}",
                                       nodes_, kMaxYamlNodes));
    }
    if (bytes_ > kMaxYamlBytes) {
      throw InputError(
          at, fmt::format("with its aliases written out, the file has {} bytes by here; the limit is 4 MB", bytes_));
    }
  }

  void open(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    check_start(mark, tag);
    const Position at = source_.position(to_mark(mark));
    check_nesting(at, 1);
    open_.push_back({at, anchor, style == YAML::EmitterStyle::Flow});
  }

  /// Tells whether the next value belongs to `sensitivities` in an `expect`.
  bool is_expected_sensitivities() const {
    const auto is_under = [&](std::size_t up, std::string_view key) {
      const std::vector<YamlRef>& before = open_[open_.size() - up].children;
      return before.size() % 2 == 1 && before.back()->text == key;
    };
    return open_.size() >= 2 && is_under(1, "sensitivities") && is_under(2, "expect");
  }

  void close(YamlNode::Kind kind) {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    YamlNode node;
    node.kind = kind;
    node.at = closed.at;
    if (kind == YamlNode::Kind::List) {
      node.items = closed.flow ? mend_flow_list(closed.children) : std::move(closed.children);
    } else {
      if (closed.flow && is_expected_sensitivities()) closed.children = join_paired_keys(closed.children);
      node.entries = make_entries(closed.flow ? mend_flow_map(closed.children) : closed.children);
    }
    add(std::move(node), closed.anchor, closed.size);
  }

  void add(YamlNode&& node, YAML::anchor_t anchor, const Size& size) {
    count(node.at, {.bytes = node.text.size()});
    const Built built{std::make_shared<YamlNode>(std::move(node)), size};
    if (anchor != YAML::NullAnchor) anchors_[anchor] = built;
    attach(built);
  }

  void attach(const Built& child) {
    if (open_.empty()) {
      root_ = child.node;
      return;
    }
    Collection& parent = open_.back();
    parent.children.push_back(child.node);
    parent.size.nodes += child.size.nodes;
    parent.size.bytes += child.size.bytes;
    parent.size.depth = std::max(parent.size.depth, child.size.depth + 1);
  }

  YamlSource& source_;
  YamlMark document_start_;
  YamlRef root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Built> anchors_;
  std::size_t nodes_ = 0, bytes_ = 0;
};

/// yaml-cpp scans a whole line of open brackets, at 250 bytes for each, before it reports the first. This count takes
/// in those of quotes and comments too, so it refuses only far past the limit.
void refuse_runaway_brackets(YamlSource& source) {
  constexpr std::size_t kRunaway = 10'000;
  std::size_t open = 0;
  for (std::size_t i = 0; i < source.bytes().size(); ++i) {
    const char c = source.bytes()[i];
    if ((c == ']' || c == '}') && open > 0) --open;
    if ((c == '[' || c == '{') && ++open == kRunaway) {
      throw InputError(source.position(YamlMark{i}),
                       fmt::format("{} brackets are open here; the limit is {}", open, kMaxYamlNesting));
    }
  }
}

}  // namespace

YamlRef parse_yaml(std::string bytes, std::string path) {
  const std::size_t size = bytes.size();
  YamlSource source(std::move(bytes), std::move(path));
  if (size > kMaxYamlBytes) {
    throw InputError(source.whole_file(), fmt::format("the file has at least {} bytes; the limit is 4 MB", size),
                     "keep long vectors in a CSV file: {file: data.csv, column: name}");
  }
  if (source.bytes().starts_with("{\\rtf") || source.bytes().starts_with("PK\x03\x04")) {
    throw InputError(source.whole_file(), "this is a word processor's or a spreadsheet's file",
                     "save it as plain text");
  }
  refuse_runaway_brackets(source);
  TreeBuilder builder(source);
  try {
    std::istringstream stream(source.bytes());
    YAML::Parser parser(stream);
    // After a stray comma yaml-cpp yields empty documents without end, so it is asked twice and no more.
    if (parser.HandleNextDocument(builder) && parser.HandleNextDocument(builder) && parser) {
      builder.refuse_second_document(builder.document_start());
    }
  } catch (const YAML::Exception& error) {
    throw source.explain(to_mark(error.mark), error.msg);
  }
  if (!builder.root() || builder.root()->kind == YamlNode::Kind::Empty) {
    throw InputError(source.whole_file(), "the file is empty",
                     "a scenario needs 'outputs', as in 'outputs: {x: normal()}'");
  }
  return builder.root();
}

}  // namespace mcsim
