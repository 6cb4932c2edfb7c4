// Inside [ ] and { }, YAML cuts at every comma: also at those of normal(0, 1), 10,000 and 0,25.
#pragma once

#include <vector>

#include "models/read/yaml_tree.hpp"

namespace mcsim {

/// Rejoins the pieces of each call among a list's items, and refuses numbers that a comma has cut.
std::vector<YamlRef> mend_flow_list(const std::vector<YamlRef>& items);

/// Does the same for a mapping's keys and values, which alternate.
std::vector<YamlRef> mend_flow_map(const std::vector<YamlRef>& keys_and_values);

/// In {S0,S0: x} the comma is part of the key: joins each key that has no value to the key after it.
std::vector<YamlRef> join_paired_keys(const std::vector<YamlRef>& keys_and_values);

}  // namespace mcsim
