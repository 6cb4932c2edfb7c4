// Places in the user's files, and the errors that point at them.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mcsim {

struct SourceFile {
  std::string path;  ///< Messages show the path as it stands here.
  std::string text;  ///< It is encoded in UTF-8.
};

/// Lines and columns count from 1, columns in characters. Line 0 stands for the whole file.
struct Position {
  std::shared_ptr<const SourceFile> file;
  int line = 0;
  int column = 0;
};

/// Returns "file:line:column", or as much of it as is known.
std::string to_string(const Position& at);

/// Returns "file:line:column: message", then the source line with a caret, then the hint if there is one.
std::string describe(const Position& at, std::string_view message, std::string_view hint = {});

/// Returns "did you mean 'x'?" for the nearest of the candidates, or an empty string if none is near.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates);

/// Reports a fault in the user's input. what() gives the text of describe().
class InputError : public std::runtime_error {
 public:
  InputError(Position at, std::string_view message, std::string_view hint = {})
      : std::runtime_error(describe(at, message, hint)), at_(std::move(at)) {}
  const Position& at() const { return at_; }

 private:
  Position at_;
};

}  // namespace mcsim
