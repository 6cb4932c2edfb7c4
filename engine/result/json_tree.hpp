// For this library's own files alone, since the header is slow to compile.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace mcsim {

using StudyJson = nlohmann::ordered_json;  // it writes a NaN or an infinity as null

inline std::string compact(const StudyJson& json) {
  return json.dump(-1, ' ', false, StudyJson::error_handler_t::replace);
}

inline std::string indented(const StudyJson& json) {
  return json.dump(2, ' ', false, StudyJson::error_handler_t::replace) + "\n";
}

}  // namespace mcsim
