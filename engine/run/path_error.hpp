#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "base/diagnostic.hpp"

namespace mcsim {

/// A path failed. what() names the lowest such path, and the position and operation that caused it.
struct PathError : std::runtime_error {
  PathError(std::uint64_t failed_path, Position where, std::string why)
      : std::runtime_error(describe(where, fmt::format("path {} failed: {}", failed_path, why))),
        path(failed_path),
        at(std::move(where)),
        cause(std::move(why)) {}

  std::uint64_t path;
  Position at;
  std::string cause;
  /// `mcsim replay` needs these beside the path, the seed and the parameters. There are none if it cannot show the
  /// path.
  std::optional<std::string> replay_options;
  std::string replay_line;  ///< The command line, which knows the rest, puts the whole command here.
};

}  // namespace mcsim
