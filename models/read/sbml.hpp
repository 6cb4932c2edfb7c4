// Reads SBML files, as the module in models/sbml converts them. Every function here throws InputError for bad input.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/read/yaml_tree.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// Only the file's extension decides this.
bool is_sbml_file(const std::filesystem::path& file);

class SbmlFile {
 public:
  /// Converts the file. A refusal names all its reasons.
  explicit SbmlFile(const std::filesystem::path& file, const std::optional<Snippet>& molecules_per_unit = {});

  const std::string& yaml() const { return yaml_; }

  /// Returns the YAML as a tree, whose positions are lines of the SBML file.
  YamlRef tree() const;

  /// Gives a scenario that has this file in it the method that the file needs, and the notices. Refuses a method that
  /// counts molecules if the file cannot be counted.
  void settle(Model& model) const;

 private:
  struct Remark {
    int line = 0;
    std::string text;
  };

  [[noreturn]] void refuse(std::vector<Remark> faults) const;
  [[noreturn]] void refuse_counting(const RunSection& run) const;

  std::shared_ptr<const SourceFile> source_;
  std::string yaml_;
  std::vector<int> sbml_lines_;  ///< Each line of the YAML came from this line of the SBML.
  std::vector<Remark> notices_;
  std::vector<Remark> obstacles_;  ///< These say why it cannot be counted in molecules.
  bool can_be_scaled_ = true;      ///< `molecules_per_unit` would remove them all.
};

}  // namespace mcsim
