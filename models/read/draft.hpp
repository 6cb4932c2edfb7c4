// A model while its files are being read: first the files that are used, in turn, then the one that uses them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/read/yaml_tree.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

class Draft {
 public:
  Model model;
  std::filesystem::path folder;  ///< The file that is being read lies here.
  std::filesystem::path fence;   ///< If there is one, no file outside this folder is read.
  bool is_in_library = false;    ///< The file is a library model, whose data is built in too.
  std::size_t data_values = 0;   ///< This many numbers have been read from data files so far.

  /// Returns the file that a scalar names.
  std::filesystem::path path_of(const YamlNode& name) const;

  /// Entries from here on belong to a file that uses what has been read so far, and may replace its entries.
  void begin_file() { ++files_; }
  bool is_first_file() const { return files_ == 1; }

  /// Drops an entry that an earlier file gave. Throws InputError if there is none.
  template <class Entry>
  void drop(std::string_view section, std::vector<Entry>& entries, const Named& name) {
    if (std::erase_if(entries, [&](const Named& entry) { return entry.name == name.name; }) > 0) {
      return release(section, name.name);
    }
    std::vector<std::string> names;
    names.reserve(entries.size());
    for (const Named& entry : entries) names.push_back(entry.name);
    refuse_drop(section, name, names);
  }

  /// Adds or replaces an entry of a section whose names expressions can refer to.
  template <class Entry>
  void define(std::string_view section, std::vector<Entry>& entries, Entry entry) {
    const auto inherited = claim(section, entry);
    put(entries, std::move(entry), inherited);
  }

  /// Does the same for a section with names of its own, such as `outputs`, and tells whether it replaced an entry.
  template <class Entry>
  bool define_own(std::string_view section, std::vector<Entry>& entries, Entry entry) {
    const bool inherited = claim_own(section, entry);
    put(entries, std::move(entry), inherited);
    return inherited;
  }

  /// A used file's `expect` values hold for any parameters, but not once the model itself has changed.
  void forget_inherited_expectations();

  /// Makes the checks that need every file, and returns the model.
  Model finish();

 private:
  struct Claim {
    std::string_view section;
    Position at;
    int file = 0;        ///< This file defines the name now. Files count from 1.
    int first_file = 0;  ///< This file defined it first.
  };

  template <class Entry>
  static void put(std::vector<Entry>& entries, Entry entry, bool inherited) {
    for (std::size_t i = 0; inherited && i < entries.size(); ++i) {
      if (entries[i].name != entry.name) continue;
      entries[i] = std::move(entry);
      return;
    }
    entries.push_back(std::move(entry));
  }

  /// Both return whether a used file has the name in the same section.
  bool claim(std::string_view section, const Named& name);
  bool claim_own(std::string_view section, const Named& name);
  void remove(const std::string& name);
  void release(std::string_view section, const std::string& name);
  [[noreturn]] static void refuse_drop(std::string_view section, const Named& name,
                                       const std::vector<std::string>& names);
  void check_equations() const;
  void check_reactions() const;
  void check_added_parameters() const;
  void let_parameters_follow_inputs();

  int files_ = 0;
  int expectations_forgotten_in_ = 1;
  std::map<std::string, Claim> names_;
  std::map<std::pair<std::string_view, std::string>, int> own_names_;  ///< This gives the file of each such name.
};

}  // namespace mcsim
