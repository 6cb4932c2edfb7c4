// Prints one path as it is replayed, a row at a time.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "models/ir/program.hpp"
#include "models/lower/lower.hpp"

namespace mcsim::cli {

/// The table lists the inputs above its rows, and the outputs below. In CSV they are columns too, so that the file is
/// one rectangle: the inputs are filled in the first row, and the outputs in the last. Each decision has two
/// columns, which are filled where the path could act.
class PathPrinter {
 public:
  PathPrinter(const Model& model, const std::vector<OutputLayout>& outputs, bool csv);

  void trace(const ir::Probe& probe, std::span<const double> values);
  /// Any weight follows the outputs. The columns are empty if the path did not reach its end.
  void finish(const std::vector<double>& columns);

 private:
  struct Cells {
    std::vector<std::string> names;
    std::vector<double> values;
  };

  struct Choice {
    double margin = 0;
    bool acts = false;
  };
  using Choices = std::map<std::string, Choice>;

  std::vector<std::string> step_headings() const;
  std::vector<std::string> step_cells() const;
  void add(Cells& cells, const ir::Probe& probe, std::span<const double> values);
  void print_header();
  void print_row();
  void print_list(const std::string& title, const Cells& cells) const;

  std::vector<std::string> decisions_;
  std::size_t means_;  // So many of the last state variables are conditional means.
  bool csv_;
  bool has_header_ = false;
  Cells inputs_, row_, outputs_, weight_;
  Choices choices_, coming_choices_;  // A decision is traced before the row of its time begins.
  std::string last_name_;             // of the last probe, and how many of its elements have come
  int elements_seen_ = 0;
};

}  // namespace mcsim::cli
