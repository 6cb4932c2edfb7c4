// The models of models/library, which are built into the program.
#pragma once

#include <string_view>
#include <vector>

namespace mcsim {

struct LibraryModel {
  std::string_view name;         ///< what `use` takes
  std::string_view description;  ///< one line
  std::string_view text;         ///< the YAML file
};

/// In alphabetical order.
const std::vector<LibraryModel>& library_models();

/// Null if there is no model of that name.
const LibraryModel* find_library_model(std::string_view name);

}  // namespace mcsim
