// Reads SBML files, as the module in models/sbml converts them. Every function here throws InputError for bad input.
#pragma once

#include <filesystem>
#include <string>

#include "models/read/yaml_tree.hpp"

namespace mcsim {

/// Only the file's extension decides this.
bool is_sbml_file(const std::filesystem::path& file);

std::string sbml_to_yaml(const std::filesystem::path& file);

/// Returns the converted file as a tree, whose positions are lines of the SBML file.
YamlRef parse_sbml(const std::filesystem::path& file);

}  // namespace mcsim
