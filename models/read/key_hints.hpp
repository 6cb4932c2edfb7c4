// Says what to write in place of a key that a mapping does not have.
#pragma once

#include <string>
#include <string_view>

#include "models/read/yaml_tree.hpp"

namespace mcsim {

/// `what` names the mapping as messages do, such as "an event". The hint is empty unless the key is a usual guess.
std::string hint_for_key(std::string_view what, const YamlEntry& entry);

}  // namespace mcsim
