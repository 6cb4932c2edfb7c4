// Finds what yaml-cpp reports in the text of the file. It gives only a node's start, and counts columns in bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "models/read/yaml_tree.hpp"

namespace mcsim {

/// A place as yaml-cpp counts: from 0, in bytes of UTF-8.
struct YamlMark {
  std::size_t offset = 0;
  int line = 0;
  int column = 0;
};

/// This is for a title, or an entry that lacks its colon.
InputError stray_line(const Position& at);

constexpr std::string_view kBlockHint =
    "put '|' after the key and one statement on each line below it:\n    step: |\n      x += 1\n      if x > 9: stop";

class YamlSource {
 public:
  YamlSource(std::string bytes, std::string path);

  /// Returns the text that yaml-cpp is to read.
  const std::string& bytes() const { return bytes_; }
  Position whole_file() const { return {file_, 0, 0}; }

  /// This is quick for marks that come in order.
  Position position(const YamlMark& mark);

  /// Fills in where the characters of the scalar that starts at `mark` were written.
  void locate(YamlNode& scalar, const YamlMark& mark);

  /// yaml-cpp reports `! x` just as it does "x".
  bool has_bare_tag(const YamlMark& mark) const;

  /// yaml-cpp reports `null` just as it does a value that was left out, whose mark is that of the next token.
  bool spells_null(const YamlMark& mark) const;

  /// Says in a user's terms what yaml-cpp's `message` means here.
  InputError explain(const YamlMark& mark, const std::string& message);

 private:
  std::string_view text() const { return file_->text; }
  Position position(std::size_t offset);
  std::size_t skip_anchor(std::size_t offset) const;
  std::size_t unclosed_quote() const;

  std::string bytes_;
  std::shared_ptr<const SourceFile> file_;  ///< It has no text for UTF-16, which only yaml-cpp decodes.
  std::ptrdiff_t wide_tag_line_ = -1;       ///< This is the first line of a UTF-16 file that has ": ! ".
  std::size_t offset_ = 0;                  ///< This is the last place that was asked for.
  int line_ = 1, column_ = 1;
};

}  // namespace mcsim
