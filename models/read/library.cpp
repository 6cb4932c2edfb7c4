#include "models/read/library.hpp"

namespace mcsim {
namespace {

LibraryModel library_model(std::string_view name, std::string_view text) {
  constexpr std::string_view kKey = "\ndescription: ";
  const std::string_view rest = text.substr(text.find(kKey) + kKey.size());
  return {name, rest.substr(0, rest.find('\n')), text};
}

}  // namespace

const std::vector<LibraryModel>& library_models() {
  static const std::vector<LibraryModel> models = {
#include "library_models.inc"
  };
  return models;
}

const LibraryModel* find_library_model(std::string_view name) {
  for (const LibraryModel& model : library_models()) {
    if (model.name == name) return &model;
  }
  return nullptr;
}

const std::vector<LibraryFile>& library_files() {
  static const std::vector<LibraryFile> files = {
#include "library_files.inc"
  };
  return files;
}

}  // namespace mcsim
