// Reads large JSON in linear time, which the library's own reader does not do for ordered objects.
#pragma once

#include <functional>
#include <string_view>

#include "engine/result/json_tree.hpp"

namespace mcsim::report {

/// Each entry of the top object's `points` goes to `on_point` and is not kept, since a million of them would take
/// gigabytes. Throws std::runtime_error for text that is not JSON.
StudyJson read_json(std::string_view text, const std::function<void(const StudyJson&)>& on_point);

}  // namespace mcsim::report
