// A result as JSON. docs/results.md describes the file.
#pragma once

#include <string>

#include "engine/result/result.hpp"

namespace mcsim {

/// The result file.
std::string to_json(const Result& result);
/// 32 hexadecimal digits: the hash of all that the result file holds outside `execution`.
std::string digest(const Result& result);

}  // namespace mcsim
