// Prints one path as it is replayed, a row at a time.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/ir/program.hpp"
#include "models/lower/lower.hpp"

namespace mcsim::cli {

/// The table lists the inputs above its rows, and the outputs below. In CSV they are columns too, so that the file is
/// one rectangle: the inputs are filled in the first row, and the outputs in the last.
class PathPrinter {
 public:
  PathPrinter(const std::vector<OutputLayout>& outputs, bool csv);

  void trace(const ir::Probe& probe, std::span<const double> values);
  /// The columns are empty if the path did not reach its end.
  void finish(const std::vector<double>& columns);

 private:
  struct Cells {
    std::vector<std::string> names;
    std::vector<double> values;
  };

  void add(Cells& cells, const ir::Probe& probe, std::span<const double> values);
  void print_header();
  void print_row();
  void print_list(const std::string& title, const Cells& cells) const;

  bool csv_;
  bool has_header_ = false;
  Cells inputs_, row_, outputs_;
  std::string last_name_;  // of the last probe, and how many of its elements have come
  int elements_seen_ = 0;
};

}  // namespace mcsim::cli
