// A command's options: how they are declared, parsed and explained.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/syntax/run_bounds.hpp"

namespace mcsim::cli {

struct Option {
  const char* name;   ///< "seed", or with a letter, "output,o"
  const char* value;  ///< as the help shows it, such as "N"; null for a flag
  const char* help;
  bool repeatable = false;
};

struct Usage {
  std::string command;
  std::string operands;  ///< "" for none, "FILE" for one, "FILE..." for one or more
  std::string summary;
  std::vector<Option> options;
};

struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> options;  ///< by long name

  bool has(const std::string& name) const { return options.contains(name); }
  std::optional<std::string> value(const std::string& name) const;
  std::vector<std::string> values(const std::string& name) const;
  /// Takes 1000, 1_000 and 1e3, exactly. Throws InputError for anything else, or outside the bounds.
  std::optional<std::uint64_t> whole(const std::string& name, WholeBounds bounds) const;
  /// The value's place among the choices. Throws InputError if it is none of them.
  std::optional<int> choice(const std::string& name, const std::vector<std::string>& choices) const;
};

/// Nothing if --help was asked for, which it has then printed. Throws InputError.
std::optional<Arguments> parse_arguments(const Usage& usage, const std::vector<std::string>& words);

/// Nothing if the text is not a whole number below 2^64.
std::optional<std::uint64_t> parse_whole(std::string text);

}  // namespace mcsim::cli
