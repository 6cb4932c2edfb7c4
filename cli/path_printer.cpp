#include "cli/path_printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "engine/result/csv.hpp"

namespace mcsim::cli {
namespace {

/// Room for ten digits, a sign, a point and an exponent.
constexpr std::size_t kCellWidth = 16;

std::string element_name(const ir::Probe& probe, int element) {
  if (probe.kind == ir::Probe::Kind::Time) return "t";
  if (probe.shape.empty()) return probe.name;
  if (probe.shape.size() == 1) return fmt::format("{}[{}]", probe.name, element);
  return fmt::format("{}[{},{}]", probe.name, element / probe.shape[1], element % probe.shape[1]);
}

/// A NaN has no sign that all machines agree on.
std::string traced_number(double x, bool in_full) {
  if (x != x) return "nan";
  return in_full ? fmt::format("{}", x) : fmt::format("{:.10g}", x);
}

}  // namespace

PathPrinter::PathPrinter(const Model& model, const std::vector<OutputLayout>& outputs, bool csv)
    : means_(model.conditional_means.size()), csv_(csv) {
  for (const Decision& decision : model.decisions) decisions_.push_back(decision.name);
  if (is_weighted(model)) weight_.names = {"path weight"};
  for (const OutputLayout& output : outputs) {
    if (output.times.empty()) outputs_.names.push_back(output.name);
    for (const double t : output.times) outputs_.names.push_back(fmt::format("{} at {}", output.name, t));
  }
}

void PathPrinter::trace(const ir::Probe& probe, std::span<const double> values) {
  if (probe.kind == ir::Probe::Kind::Draw) return;
  if (probe.kind == ir::Probe::Kind::Decision) {
    coming_choices_[probe.name] = {values[1], values[2] != 0};
    return;
  }
  if (probe.kind == ir::Probe::Kind::Time) {
    if (!row_.values.empty()) print_row();
    choices_ = std::exchange(coming_choices_, {});
  }
  add(probe.kind == ir::Probe::Kind::Input ? inputs_ : row_, probe, values);
}

void PathPrinter::add(Cells& cells, const ir::Probe& probe, std::span<const double> values) {
  cells.values.insert(cells.values.end(), values.begin(), values.end());
  if (has_header_) return;
  if (probe.name != last_name_) elements_seen_ = 0;
  last_name_ = probe.name;
  while (cells.names.size() < cells.values.size()) cells.names.push_back(element_name(probe, elements_seen_++));
}

void PathPrinter::finish(const std::vector<double>& columns) {
  outputs_.values = columns;
  if (!weight_.names.empty() && !columns.empty()) {
    weight_.values = {columns.back()};
    outputs_.values.pop_back();
  }
  if (!has_header_ || !row_.values.empty()) print_row();
  if (!csv_ && !columns.empty()) print_list("outputs", outputs_);
  if (!csv_ && !weight_.values.empty()) print(fmt::format("\nweight {}\n", weight_.values[0]));
}

std::vector<std::string> PathPrinter::step_headings() const {
  std::vector<std::string> headings = row_.names;
  if (headings.empty()) return headings;
  for (const std::string& name : decisions_) headings.insert(headings.end(), {"margin " + name, "acts " + name});
  return headings;
}

std::vector<std::string> PathPrinter::step_cells() const {
  const std::string none = csv_ ? "" : "-";
  std::vector<std::string> cells(row_.names.size());
  if (cells.empty()) return cells;
  for (std::size_t i = 0; i < std::min(row_.values.size(), cells.size()); ++i) {
    const bool is_unset_mean = i + means_ >= cells.size() && std::isinf(row_.values[i]);
    cells[i] = is_unset_mean ? none : traced_number(row_.values[i], csv_);
  }
  for (const std::string& name : decisions_) {
    const auto found = choices_.find(name);
    if (found == choices_.end()) {
      cells.resize(cells.size() + 2);
      continue;
    }
    const auto [margin, acts] = found->second;
    cells.push_back(std::isnan(margin) ? none : traced_number(margin, csv_));
    cells.emplace_back(csv_ ? (acts ? "1" : "0") : (acts ? "yes" : "no"));
  }
  return cells;
}

void PathPrinter::print_header() {
  has_header_ = true;
  std::string line;
  if (csv_) {
    for (const std::string& name : step_headings()) line += "," + csv_text(name);
    for (const std::string& name : inputs_.names) line += "," + csv_text(name);
    // An output may have the name of a state variable or an input.
    for (const std::string& name : outputs_.names) line += "," + csv_text("output " + name);
    for (const std::string& name : weight_.names) line += "," + csv_text(name);
    print_data(line.erase(0, 1) + "\n");
    return;
  }
  if (!inputs_.names.empty()) print_list("inputs", inputs_);
  for (const std::string& name : step_headings()) line += fmt::format(" {:>{}}", name, kCellWidth);
  if (!line.empty()) print("\n" + line + "\n");
}

void PathPrinter::print_row() {
  if (!has_header_) print_header();
  std::string line;
  if (csv_) {
    for (const std::string& cell : step_cells()) line += "," + cell;
    for (Cells* cells : {&inputs_, &outputs_, &weight_}) {
      for (const double x : cells->values) line += "," + (cells == &outputs_ ? csv_number(x) : traced_number(x, true));
      line.append(cells->names.size() - std::min(cells->values.size(), cells->names.size()), ',');
    }
    line.erase(0, 1);
    inputs_.values.clear();
  } else {
    const std::vector<std::string> headings = step_headings(), cells = step_cells();
    for (std::size_t i = 0; i < cells.size(); ++i)
      line += fmt::format(" {:>{}}", cells[i], std::max(kCellWidth, headings[i].size()));
    line.erase(line.find_last_not_of(' ') + 1);
  }
  row_.values.clear();
  if (!line.empty()) print(line + "\n");
}

void PathPrinter::print_list(const std::string& title, const Cells& cells) const {
  std::vector<std::vector<std::string>> rows;
  for (std::size_t i = 0; i < cells.names.size(); ++i) {
    const double x = cells.values[i];
    rows.push_back(
        {"  " + excerpt(cells.names[i], 200), x != x && &cells == &outputs_ ? "not counted" : traced_number(x, true)});
  }
  print("\n" + title + "\n" + aligned(rows, 2));
}

}  // namespace mcsim::cli
