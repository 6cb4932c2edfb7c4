// Reads the sections that may take their numbers from files.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <sstream>

#include "base/text.hpp"
#include "models/read/csv.hpp"
#include "models/read/csv_layout.hpp"
#include "models/read/format_keys.hpp"
#include "models/read/library.hpp"
#include "models/read/npy.hpp"
#include "models/read/read_keys.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/names.hpp"

namespace mcsim {
namespace {

std::ifstream open_data(const YamlNode& file, const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  std::ifstream in(path, std::ios::binary);
  if (error || !in) throw InputError(file.at, fmt::format("cannot read '{}'", path.string()));
  if (bytes > kMaxDataBytes) {
    throw InputError(file.at, fmt::format("'{}' has {} bytes; the limit is 1 GB", path.string(), bytes));
  }
  return in;
}

DataRows read_rows(const YamlNode& file, const std::vector<Named>& columns, const Fields* keys, Draft& draft) {
  if (draft.is_in_library) {
    std::istringstream in(std::string(std::ranges::find(library_files(), file.text, &LibraryFile::name)->text));
    return read_csv(in, "library/" + file.text, columns, to_data_format(*keys, true), draft.data_values);
  }
  const std::filesystem::path path = draft.path_of(file);
  const bool is_text = folded_case(path.extension().string()) != U".npy";
  const DataFormat format = keys != nullptr ? to_data_format(*keys, is_text) : DataFormat();
  std::ifstream in = open_data(file, path);
  DataRows rows = (is_text ? read_csv : read_npy)(in, path.string(), columns, format, draft.data_values);
  draft.data_values += rows.values.size();
  draft.model.data_files.push_back(path.string());
  return rows;
}

DataRows read_columns(const Fields& fields, const std::vector<const YamlNode*>& names, Draft& draft) {
  std::vector<Named> columns;
  columns.reserve(names.size());
  for (const YamlNode* name : names) columns.push_back({to_text(*name), name->at});
  return read_rows(fields.required("file"), columns, &fields, draft);
}

/// As elsewhere, case tells headings apart only where it must.
std::string parameter_headed(const Named& heading, const std::vector<std::string>& parameters) {
  std::string name = canonical_name(heading.name);
  if (std::ranges::count(parameters, name) > 0) return name;
  const auto is_like = [&](const std::string& other) { return folded_case(other) == folded_case(name); };
  if (std::ranges::count_if(parameters, is_like) == 1) return *std::ranges::find_if(parameters, is_like);
  const std::string nearest = valid_utf8(heading.name) != heading.name
                                  ? "the file is not UTF-8 text: save it as 'CSV UTF-8'"
                                  : did_you_mean(name, parameters);
  throw InputError(heading.at, fmt::format("the column '{}' names no parameter", excerpt(name)),
                   nearest.empty() ? "head it with a parameter's name alone, or with case, name, id or note if it "
                                     "holds labels"
                                   : nearest);
}

Numbers as_data(std::vector<double> values, std::vector<int> shape, const Position& at) {
  return {Expr{.at = at}, Data{std::make_shared<const std::vector<double>>(std::move(values)), std::move(shape)}};
}

Numbers as_vector(std::vector<double> values, const Position& at) {
  const int length = static_cast<int>(values.size());
  return as_data(std::move(values), {length}, at);
}

std::optional<Data> read_data(const Fields& fields, Draft& draft) {
  const YamlNode *column = fields.find("column"), *columns = fields.find("columns");
  if (column && columns) throw InputError(columns->at, "data from a file takes only one of: column, columns");
  if (column && column->kind == YamlNode::Kind::List) {
    throw InputError(column->at, "'column' takes one name", "write 'columns'");
  }
  std::vector<const YamlNode*> names = columns ? to_items(*columns) : std::vector<const YamlNode*>();
  if (columns && names.empty()) throw InputError(columns->at, "'columns' names no column");
  if (column) names = {column};
  DataRows rows = read_columns(fields, names, draft);
  if (column || !(columns || rows.is_matrix)) return as_vector(std::move(rows.values), {}).data;
  const std::vector shape = {static_cast<int>(rows.values.size() / rows.width), static_cast<int>(rows.width)};
  return as_data(std::move(rows.values), shape, {}).data;
}

/// Reads an expression, {file}, {file, column} or {file, columns}.
Numbers to_numbers(const YamlNode& node, Draft& draft) {
  if (node.kind != YamlNode::Kind::Map) return {to_expression(node), std::nullopt};
  Numbers numbers{Expr{.at = node.at}};
  numbers.data = read_data(read_keys(node, numbers), draft);
  return numbers;
}

std::vector<double> column_of(const std::vector<double>& rows, std::size_t column, std::size_t width) {
  std::vector<double> result;
  result.reserve(rows.size() / width);
  for (std::size_t i = column; i < rows.size(); i += width) result.push_back(rows[i]);
  return result;
}

std::vector<double> distinct_sorted(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// Reads a file with one row (x, y, z) for each point of a grid, in any order.
void read_grid(const Fields& fields, Table& table, Draft& draft) {
  const YamlNode& file = fields.required("file");
  const std::vector<const YamlNode*> names = {&fields.required("x"), &fields.required("y"), &fields.required("z")};
  const std::vector<double> rows = read_columns(fields, names, draft).values;
  std::vector<double> xs = distinct_sorted(column_of(rows, 0, 3));
  std::vector<double> ys = distinct_sorted(column_of(rows, 1, 3));
  if (xs.size() * ys.size() > rows.size() / 3) {
    throw InputError(file.at,
                     fmt::format("the file has {} rows for a grid of {} by {}", rows.size() / 3, xs.size(), ys.size()),
                     "give one row for each pair of x and y");
  }
  std::vector<double> zs(xs.size() * ys.size(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < rows.size(); i += 3) {
    const std::size_t row = std::lower_bound(xs.begin(), xs.end(), rows[i]) - xs.begin();
    const std::size_t column = std::lower_bound(ys.begin(), ys.end(), rows[i + 1]) - ys.begin();
    double& z = zs[row * ys.size() + column];
    if (!std::isnan(z)) {
      throw InputError(file.at, fmt::format("the file has two rows for x = {}, y = {}", rows[i], rows[i + 1]));
    }
    z = rows[i + 2];
  }
  table.z = as_data(std::move(zs), {static_cast<int>(xs.size()), static_cast<int>(ys.size())}, names[2]->at);
  table.x = as_vector(std::move(xs), names[0]->at);
  table.y = as_vector(std::move(ys), names[1]->at);
}

Table to_table(const YamlEntry& entry, Draft& draft) {
  Table table{to_name(*entry.key)};
  const Fields fields = read_keys(*entry.value, table);
  const YamlNode& x = fields.required("x");
  const YamlNode& y = fields.required("y");
  const YamlNode* z = fields.find("z");
  const YamlNode* file = fields.find("file");
  if (file && z) {
    read_grid(fields, table, draft);
  } else if (file) {
    const std::vector<double> rows = read_columns(fields, {&x, &y}, draft).values;
    table.x = as_vector(column_of(rows, 0, 2), x.at);
    table.y = as_vector(column_of(rows, 1, 2), y.at);
  } else {
    to_data_format(fields, false);
    table.x = to_numbers(x, draft);
    table.y = to_numbers(y, draft);
    if (z) table.z = to_numbers(*z, draft);
  }
  return table;
}

}  // namespace

void read_parameters(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'parameters'")) {
    draft.define("parameters", draft.model.parameters, Parameter{to_name(*entry.key), to_numbers(*entry.value, draft)});
  }
}

std::vector<Parameter> read_parameter_columns(const YamlNode& file, Draft& draft) {
  std::vector<std::string> parameters;
  for (const Parameter& parameter : draft.model.parameters) parameters.push_back(parameter.name);
  const std::filesystem::path path = draft.path_of(file);
  std::ifstream in = open_data(file, path);
  std::vector<Named> headings =
      find_csv_headings({*in.rdbuf(), std::make_shared<const SourceFile>(SourceFile{path.string(), ""})}, parameters);
  std::erase_if(headings, [&](const Named& heading) { return is_point_label(heading.name, draft.model); });
  std::vector<Parameter> columns;
  for (const Named& heading : headings) {
    const std::string name = parameter_headed(heading, parameters);
    if (std::ranges::count(columns, name, &Named::name) > 0) {
      throw InputError(heading.at, fmt::format("two columns name the parameter '{}'", excerpt(name)));
    }
    columns.push_back({{name, heading.at}});
  }
  const std::vector<double> rows = read_rows(file, headings, nullptr, draft).values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].value = as_vector(column_of(rows, i, columns.size()), file.at);
  }
  return columns;
}

void read_tables(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'tables'")) {
    draft.define("tables", draft.model.tables, to_table(entry, draft));
  }
}

}  // namespace mcsim
