// JSON as a tree. Only this library includes the header, since it is slow to compile.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace mcsim {

using JsonTree = nlohmann::ordered_json;

/// Parses in linear time, which the library's own parser does not do for ordered objects. Each entry of the top
/// object's `points` goes to `on_point` and is not kept, since a million of them would take gigabytes. Throws
/// std::runtime_error for text that is not JSON.
JsonTree parse_json(std::string_view text, const std::function<void(JsonTree&)>& on_point);

inline std::string compact(const JsonTree& json) {
  return json.dump(-1, ' ', false, JsonTree::error_handler_t::replace);
}

}  // namespace mcsim
