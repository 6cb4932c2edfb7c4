// Which names a model's expressions refer to.
#pragma once

#include <set>
#include <string>

#include "models/syntax/model.hpp"

namespace mcsim {

/// Locals and functions' arguments are among them.
std::set<std::string> mentioned_names(const Model& model);

}  // namespace mcsim
