// Finds a CSV file's header, and with it the separator, by the names of the columns that are wanted.
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "models/read/cell_text.hpp"
#include "models/read/csv_layout.hpp"

namespace mcsim {
namespace {

/// Case, padding and line breaks do not tell headings apart.
std::u32string heading_key(std::string_view text) {
  std::u32string key;
  for (const char32_t c : folded_case(trimmed(text))) {
    const bool blank = c == ' ' || c == '\n';
    if (!blank || !key.ends_with(U' ')) key += blank ? U' ' : c;
  }
  return key;
}

/// A row that may be the header.
struct HeaderCandidate {
  static constexpr int kNoLine = std::numeric_limits<int>::max();

  char separator = ',';
  std::size_t row = 0;
  int line = 0;
  std::vector<std::string> names;
  std::multimap<std::u32string, std::size_t> places;
  std::vector<std::u32string_view> found;  ///< These are the wanted columns that it has, in their order.
  int data_line = kNoLine;                 ///< This is the first line below with a number in one of those.

  /// The other row repeats these names before any number stands under them, so passing over this one loses no data.
  bool is_title_of(const HeaderCandidate& other) const {
    return found == other.found && line < other.line && other.line < data_line && other.data_line != kNoLine;
  }

  /// A row with a single cell is a title too, whatever stands between it and a wider row.
  bool is_better_than(const HeaderCandidate& other) const {
    const bool title = other.places.size() <= 1;
    if (found.size() != other.found.size()) return found.size() > other.found.size();
    if (other.is_title_of(*this)) return true;
    if (is_title_of(other)) return false;
    return (title || row == other.row) && places.size() > other.places.size();
  }
};

/// NumPy's savetxt puts "# " before the first heading.
void drop_comment_mark(HeaderCandidate& row, const std::vector<std::u32string>& wanted) {
  if (row.names.empty() || !row.names[0].starts_with("# ")) return;
  const std::string name(trimmed(std::string_view(row.names[0]).substr(2)));
  const std::u32string marked = heading_key(row.names[0]);
  const std::u32string plain = heading_key(name);
  if (std::ranges::count(wanted, marked) > 0 || std::ranges::count(wanted, plain) == 0) return;
  if (row.places.contains(plain)) return;
  row.places.erase(row.places.lower_bound(marked));
  row.places.emplace(plain, 0);
  row.names[0] = name;
}

/// A name that is a number may as well be a value, and is one if a number stands above it, or a row above has it too.
bool is_among_numbers(const CsvSample& sample, std::size_t row, std::size_t place) {
  const std::string& name = sample.rows[row][place].text;
  return read_number(name) && std::ranges::any_of(std::span(sample.rows).first(row), [&](CsvRow above) {
           return above.size() == sample.rows[row].size() &&
                  (read_number(above[place].text) || std::ranges::count(above, name, &CsvCell::text) > 0);
         });
}

HeaderCandidate candidate_at(const CsvSample& sample, std::size_t index, const std::vector<std::u32string>& wanted,
                             bool is_stated) {
  HeaderCandidate row{sample.separator, index, sample.rows[index][0].line};
  for (const CsvCell& cell : sample.rows[index]) {
    if (!cell.text.empty()) row.places.emplace(heading_key(cell.text), row.names.size());
    row.names.push_back(cell.text);
  }
  drop_comment_mark(row, wanted);
  for (const std::u32string& key : wanted) {
    const auto found = row.places.lower_bound(key);
    if (!row.places.contains(key) || (!is_stated && is_among_numbers(sample, index, found->second))) continue;
    row.found.emplace_back(key);
    const std::size_t place = found->second;
    for (const CsvRow below : std::span(sample.rows).subspan(index + 1)) {
      if (place >= below.size() || !starts_like_number(below[place].text)) continue;
      row.data_line = std::min(row.data_line, below[0].line);
      break;
    }
  }
  return row;
}

/// Between spaces, NumPy's # is a cell of its own.
CsvSample sample_for_header(const CsvSource& source, char separator) {
  CsvSample sample(source, separator);
  const auto is_mark = [&](std::size_t row) { return sample.rows[row][0].text == "#"; };
  for (std::size_t row = sample.rows.size(); separator == ' ' && row-- > 0;) {
    const std::size_t data = sample.next_numbers(row + 1);
    if (!is_mark(row) || data == sample.rows.size() || sample.rows[row].size() != sample.rows[data].size() + 1)
      continue;
    if (sample.next_numbers(0) < row) continue;
    sample.rows[row].erase(sample.rows[row].begin());
  }
  return sample;
}

/// Spaces also stand inside headings and titles, so they separate only a row that has as many cells as the data.
bool fits_data(const CsvSample& sample, std::size_t row) {
  const std::size_t data = sample.next_numbers(row + 1);
  return data < sample.rows.size() &&
         (sample.rows[data].size() == sample.rows[row].size() || sample.has_row_names(row));
}

/// Tells whether the name stands in the heading as a word of its own, as in 'Paid (EUR)'.
bool holds_word(const std::string& heading, const std::u32string& name) {
  const std::u32string text = U' ' + heading_key(heading) + U' ';
  constexpr std::u32string_view kAround = U" ,;:|()[]\"'“”„‘’«»";
  for (std::size_t at = text.find(name, 1); at != std::u32string::npos && at + name.size() < text.size();
       at = text.find(name, at + 1)) {
    if (kAround.find(text[at - 1]) != kAround.npos && kAround.find(text[at + name.size()]) != kAround.npos) return true;
  }
  return false;
}

/// Says why a file may seem to lack a column that its owner sees in it, or nothing if no cause shows.
std::string cause_of_absence(const HeaderCandidate& row, const std::vector<std::u32string>& absent) {
  if (row.places.empty()) return "the file is empty";
  for (const std::string& heading : row.names) {
    if (heading.find('\0') == std::string::npos && valid_utf8(heading) == heading) continue;
    return "the file is not UTF-8 text: save it as 'CSV UTF-8'";
  }
  for (const std::string& heading : row.names) {
    if (std::ranges::none_of(absent, [&](const std::u32string& name) { return holds_word(heading, name); })) continue;
    if (row.places.size() > 1) {
      return fmt::format("line {} has the heading {}; all of it must match, and only \" counts as a quote", row.line,
                         excerpt(heading));
    }
    return fmt::format(
        "line {} is one cell, '{}': put no quotes around a row; between spaces, each column needs one "
        "heading, in quotes if it has a space",
        row.line, excerpt(heading));
  }
  return {};
}

std::string headings_seen(const HeaderCandidate& row) {
  std::string all;
  for (const std::string& name : row.names) all += name.empty() ? "" : (all.empty() ? "" : ", ") + name;
  return fmt::format("line {} has: {}", row.line, excerpt(all, 200));
}

[[noreturn]] void refuse_missing_column(const HeaderCandidate& row, const std::string& path, const Named& column) {
  std::string hint = cause_of_absence(row, {heading_key(column.name)});
  if (hint.empty() && read_number(column.name)) hint = "to count columns from 0, add 'header: false'";
  if (hint.empty()) hint = did_you_mean(column.name, row.names);
  if (hint.empty()) hint = (row.found.empty() ? "it needs a header row; " : "its header on ") + headings_seen(row);
  throw InputError(column.at, fmt::format("{} has no column '{}'", path, excerpt(column.name)), hint);
}

/// A wanted name with numbers beside it and none beneath heads a row.
void refuse_transposed(const HeaderCandidate& row, const std::shared_ptr<const SourceFile>& file) {
  if (row.found.empty() || row.data_line != HeaderCandidate::kNoLine) return;
  const std::string& last =
      *std::find_if(row.names.rbegin(), row.names.rend(), [](const std::string& name) { return !name.empty(); });
  if (!starts_like_number(last) || std::ranges::count(row.found, heading_key(last)) > 0) return;
  const std::string& name = row.names[row.places.find(std::u32string(row.found[0]))->second];
  throw InputError({file, row.line, 1}, fmt::format("'{}' heads a row of numbers, and not a column", excerpt(name)),
                   "transpose the table, so that the names stand in one row with their values beneath");
}

/// Headings that differ only in case are told apart by it.
std::size_t place_of(const HeaderCandidate& row, const std::shared_ptr<const SourceFile>& file, const Named& column) {
  const auto [first, last] = row.places.equal_range(heading_key(column.name));
  if (first == last) refuse_missing_column(row, file->path, column);
  if (std::next(first) == last) return first->second;
  const auto is_exact = [&](const auto& place) { return row.names[place.second] == column.name; };
  if (std::count_if(first, last, is_exact) == 1) return std::find_if(first, last, is_exact)->second;
  throw InputError({file, row.line, 1}, fmt::format("columns {} and {} are both named '{}'", first->second + 1,
                                                    std::next(first)->second + 1, excerpt(column.name)));
}

HeaderCandidate best_candidate(const CsvSource& source, const std::vector<std::u32string>& wanted) {
  const DataFormat& format = source.format;
  // In a file of one column all separators tie, and the first wins.
  std::string separators = format.decimal == ',' || format.thousands == ',' ? ";,\t| " : ",;\t| ";
  if (format.separator) separators = *format.separator;
  HeaderCandidate best;
  for (const char separator : separators) {
    const bool is_last_resort = separator == ' ' && !format.separator;
    const std::size_t found_before = best.found.size();
    if (is_last_resort && found_before == wanted.size()) break;
    const CsvSample sample = sample_for_header(source, separator);
    for (std::size_t row = 0; row < sample.rows.size(); ++row) {
      if (format.header && sample.rows[row][0].line != *format.header) continue;
      HeaderCandidate candidate = candidate_at(sample, row, wanted, format.header.has_value());
      if (is_last_resort && (candidate.found.size() <= found_before || !fits_data(sample, row))) continue;
      if (candidate.is_better_than(best)) best = std::move(candidate);
    }
  }
  return best;
}

/// A row of numbers with the name 0 in it is more often data. Years or terms that rise beside a word are headings.
void refuse_place_as_name(const HeaderCandidate& row, const Named& column) {
  const double place = read_number(column.name).value_or(-1);
  if (place < 0 || place >= static_cast<double>(row.names.size()) || row.names[0].empty()) return;
  std::vector<double> numbers;
  for (const std::string& name : row.names) {
    if (const std::optional<double> number = read_number(name)) numbers.push_back(*number);
  }
  if (numbers.size() > 1 && numbers.size() < row.places.size() && std::ranges::is_sorted(numbers)) return;
  throw InputError(column.at,
                   fmt::format("'{}' may be a heading on line {}, or the number of a column", column.name, row.line),
                   fmt::format("add 'header: {}' or 'header: false'", row.line));
}

/// The rows of one header may share its names, as when Date stands a line below Close.
void join_header_rows(const CsvSample& sample, const DataFormat& format, HeaderCandidate& header, CsvLayout& layout) {
  std::size_t top = header.row;
  while (top > 0 && sample.rows[top - 1].size() == layout.cells && sample.continues_header(top, format)) --top;
  for (std::size_t row = top; row < layout.first_row; ++row) {
    for (std::size_t place = 0; sample.rows[row].size() == layout.cells && place < layout.cells; ++place) {
      const std::string& name = sample.rows[row][place].text;
      if (name.empty()) continue;
      layout.named_cells = std::max(layout.named_cells, place + 1);
      if (!header.places.contains(heading_key(name))) header.places.emplace(heading_key(name), place);
    }
  }
}

}  // namespace

CsvLayout layout_by_names(const CsvSource& source, const std::vector<Named>& columns) {
  std::vector<std::u32string> wanted;
  wanted.reserve(columns.size());
  for (const Named& column : columns) wanted.push_back(heading_key(column.name));
  HeaderCandidate best = best_candidate(source, wanted);
  if (best.found.empty()) refuse_missing_column(best, source.file->path, columns[0]);
  if (source.format.values.empty() && !source.format.since && !source.format.header)
    refuse_transposed(best, source.file);
  const CsvSample sample = sample_for_header(source, best.separator);
  CsvLayout layout = sample.layout_under(best.row, source.format);
  const std::size_t row_names = layout.cells - best.names.size();
  if (row_names == 0) join_header_rows(sample, source.format, best, layout);
  for (const Named& column : columns) {
    layout.places.push_back(row_names + place_of(best, source.file, column));
    layout.names.push_back(column.name);
    if (!source.format.header) refuse_place_as_name(best, column);
  }
  return layout;
}

std::vector<Named> find_csv_headings(const CsvSource& source, const std::vector<std::string>& names) {
  const std::shared_ptr<const SourceFile>& file = source.file;
  std::vector<std::u32string> wanted;
  wanted.reserve(names.size());
  for (const std::string& name : names) wanted.push_back(heading_key(name));
  const HeaderCandidate best = best_candidate(source, wanted);
  refuse_transposed(best, file);
  if (best.found.empty()) {
    std::string hint = cause_of_absence(best, wanted);
    for (const std::string& heading : best.names) {
      if (hint.empty()) hint = did_you_mean(heading, names);
    }
    throw InputError({file, best.line, 1}, "no heading names a parameter",
                     hint.empty() ? "it needs a header row; " + headings_seen(best) : hint);
  }
  std::vector<Named> headings;
  for (const std::string& name : best.names) {
    if (!name.empty()) headings.push_back({name, {file, best.line, 1}});
  }
  return headings;
}

}  // namespace mcsim
