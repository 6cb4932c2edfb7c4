// A YAML document as a tree of text. No scalar is converted here, so `no`, `010` and `1e6` stay as they were typed.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "models/syntax/snippet.hpp"

namespace mcsim {

constexpr std::size_t kMaxYamlBytes = std::size_t{4} << 20U;
constexpr std::size_t kMaxYamlNodes = 1'000'000;
constexpr std::size_t kMaxYamlNesting = 64;

struct YamlNode;
using YamlRef = std::shared_ptr<const YamlNode>;  ///< An alias shares its anchor's node.

struct YamlEntry {
  YamlRef key;  ///< The key is a scalar.
  YamlRef value;
};

/// The text is a scalar's own. An Empty value has the text and the position of its key.
struct YamlNode : Snippet {
  enum class Kind { Empty, Scalar, List, Map };
  Kind kind = Kind::Empty;
  bool plain = false;    ///< It is a scalar with neither quotes nor a block's | or >.
  bool folded = false;   ///< It is a scalar of several lines that YAML has joined.
  bool is_null = false;  ///< It is an Empty value that was written out, as null or ~.
  std::vector<YamlRef> items;
  std::vector<YamlEntry> entries;  ///< Those of `<<` are merged in, and no key comes twice.
};

/// Parses the one document in a file's bytes. Throws InputError.
YamlRef parse_yaml(std::string bytes, std::string path);

}  // namespace mcsim
