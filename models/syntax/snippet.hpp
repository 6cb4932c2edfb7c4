// A piece of a user's file, such as a YAML scalar, that knows where each of its characters was written.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"

namespace mcsim {

struct Snippet {
  /// From `offset` on, the text runs on from this line and column of the file.
  struct Anchor {
    std::size_t offset = 0;
    int line = 0;
    int column = 0;  ///< This is 0 if it is not known.
  };
  std::string text;
  Position at;                  ///< The first character was written here.
  std::vector<Anchor> anchors;  ///< One is set wherever indentation, folding or an escape shifts the text.
};

/// Makes a snippet of a whole file, or of a command-line argument.
inline Snippet whole_text(std::string text, std::string path) {
  auto file = std::make_shared<const SourceFile>(SourceFile{std::move(path), text});
  return {std::move(text), {std::move(file), 1, 1}, {}};
}

}  // namespace mcsim
