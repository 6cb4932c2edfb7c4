// Lines of YAML that remember the SBML they came from.
#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace mcsim::sbml {

struct Line {
  std::string text;
  unsigned source = 0;
};
using Lines = std::vector<Line>;

/// Users' words on one line, with single spaces.
inline std::string one_line(std::string_view text) {
  std::string result;
  for (const char c : valid_utf8(text)) {
    const bool blank = static_cast<unsigned char>(c) <= ' ' || c == '\x7F';
    if (!blank || !result.ends_with(' ')) result += blank ? ' ' : c;
  }
  return std::string(trimmed(result));
}

/// To follow a line's content. Nothing for no words.
inline std::string comment(std::string_view words) {
  return words.empty() ? "" : "  # " + excerpt(one_line(words), 200);
}

}  // namespace mcsim::sbml
