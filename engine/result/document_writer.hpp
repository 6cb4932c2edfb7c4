// What the forms that write a whole document have in common: JSON text, and Python's dicts and lists.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/result/findings.hpp"
#include "engine/result/form.hpp"

namespace mcsim {

/// It follows the place in the document, and writes a number that is not finite as null.
class DocumentWriter : public Form {
 public:
  bool has(std::string_view key, bool is_present) final;
  void open(Group group) final;
  bool next(bool there_is_one) final;
  void name(std::string& key) final { has(key, true); }
  void close() final;
  using Form::value;
  void value(double& x) final;

  /// Writes the top record of a result file.
  void write_file(FindingsView findings);

 protected:
  struct Open {
    Group group;
    std::size_t entries = 0;
    std::string_view key;
  };
  /// Gives the groups that have begun and not ended, the outermost first.
  const std::vector<Open>& open_groups() const { return open_; }

  virtual void begin_group(Group group) = 0;
  /// The group has counted the entry, and has its key unless it is a list.
  virtual void begin_entry(const Open& group) = 0;
  virtual void end_group(const Open& group) = 0;
  virtual void number(double x) = 0;
  virtual void null() = 0;

 private:
  using Infinities = std::vector<std::pair<std::string, std::string>>;
  void list_infinities();
  std::string place() const;

  std::vector<Open> open_;
  std::vector<Infinities> infinities_{1};  // The file's come first, and then the open point's.
};

/// Gives the indented JSON of the one value that `write` writes.
std::string json_document(const std::function<void(DocumentWriter&)>& write);

}  // namespace mcsim
