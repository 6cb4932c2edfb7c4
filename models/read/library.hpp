// The models of models/library, which are built into the program.
#pragma once

#include <string_view>
#include <vector>

namespace mcsim {

struct LibraryModel {
  std::string_view name;         ///< This is what `use` takes.
  std::string_view description;  ///< It is one line long.
  std::string_view text;         ///< This is the whole YAML file.
};

/// A data file that a library model reads. Its name starts with the model's, and a dot.
struct LibraryFile {
  std::string_view name, text;
};

/// They come in alphabetical order.
const std::vector<LibraryModel>& library_models();

/// Returns null if there is no model of that name.
const LibraryModel* find_library_model(std::string_view name);

const std::vector<LibraryFile>& library_files();

}  // namespace mcsim
