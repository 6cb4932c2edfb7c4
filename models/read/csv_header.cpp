#include "models/read/csv_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <span>

#include "models/read/csv_cells.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kHeaderSearchRows = 200;
constexpr std::size_t kHeaderSearchBytes = std::size_t{1} << 20U;

/// Case, padding and line breaks do not tell headings apart.
std::u32string heading_key(std::string_view text) {
  std::u32string key;
  for (const char32_t c : folded_case(trimmed(text))) {
    const bool blank = c == ' ' || c == '\n';
    if (!blank || !key.ends_with(U' ')) key += blank ? U' ' : c;
  }
  return key;
}

/// This test is generous, since a cell that is taken for a number only keeps its row from being passed over.
bool looks_numeric(std::string_view text) {
  const std::size_t start = text.find_first_not_of("+-−.,$€£( ");
  return start != std::string_view::npos && is_digit(text[start]);
}

/// A row that may be the header.
struct HeaderCandidate {
  static constexpr int kNoLine = std::numeric_limits<int>::max();

  CsvHeader header;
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
    return (title || header.row == other.header.row) && places.size() > other.places.size();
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

HeaderCandidate read_candidate(CsvCells& cells, const std::vector<std::u32string>& wanted) {
  HeaderCandidate row;
  for (bool ended = false; !ended && cells.bytes_read() < kHeaderSearchBytes;) {
    const CsvCell& cell = cells.next();
    ended = cell.ends_row;
    if (row.names.empty()) row.line = cell.line;
    row.names.emplace_back(trimmed(cell.text));
    if (row.names.back().empty()) continue;
    row.places.emplace(heading_key(cell.text), row.names.size() - 1);
    row.header.named_cells = row.names.size();
  }
  row.header.cells = row.names.size();
  drop_comment_mark(row, wanted);
  for (const std::u32string& key : wanted) {
    if (row.places.contains(key)) row.found.emplace_back(key);
  }
  return row;
}

int first_data_line(const HeaderCandidate& header, std::span<const HeaderCandidate> below) {
  std::vector<std::size_t> places;
  places.reserve(header.found.size());
  for (const std::u32string_view key : header.found) {
    places.push_back(header.places.lower_bound(std::u32string(key))->second);
  }
  for (const HeaderCandidate& row : below) {
    const auto has_number = [&](std::size_t place) {
      return place < row.names.size() && looks_numeric(row.names[place]);
    };
    if (std::ranges::any_of(places, has_number)) return row.line;
  }
  return HeaderCandidate::kNoLine;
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
    return fmt::format("line {} is one cell, '{}': put , ; | or a tab between cells, and no quotes around a row",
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
  if (hint.empty()) hint = did_you_mean(column.name, row.names);
  if (hint.empty()) hint = (row.found.empty() ? "it needs a header row; " : "its header on ") + headings_seen(row);
  throw InputError(column.at, fmt::format("{} has no column '{}'", path, excerpt(column.name)), hint);
}

/// A wanted name with numbers beside it and none beneath heads a row.
void refuse_transposed(const HeaderCandidate& row, const std::shared_ptr<const SourceFile>& file) {
  if (row.found.empty() || row.data_line != HeaderCandidate::kNoLine) return;
  const std::string& last = row.names[row.header.named_cells - 1];
  if (!looks_numeric(last) || std::ranges::count(row.found, heading_key(last)) > 0) return;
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

HeaderCandidate best_candidate(std::streambuf& in, const std::vector<std::u32string>& wanted) {
  HeaderCandidate best;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvCells cells(in, separator);
    std::vector<HeaderCandidate> rows;
    while (rows.size() < kHeaderSearchRows && cells.more()) rows.push_back(read_candidate(cells, wanted));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      HeaderCandidate& candidate = rows[row];
      candidate.data_line = first_data_line(candidate, std::span(rows).subspan(row + 1));
      candidate.header.separator = separator;
      candidate.header.row = row;
      if (candidate.is_better_than(best)) best = std::move(candidate);
    }
  }
  return best;
}

}  // namespace

CsvHeader find_csv_header(std::streambuf& in, const std::shared_ptr<const SourceFile>& file,
                          const std::vector<Named>& columns) {
  std::vector<std::u32string> wanted;
  wanted.reserve(columns.size());
  for (const Named& column : columns) wanted.push_back(heading_key(column.name));
  HeaderCandidate best = best_candidate(in, wanted);
  refuse_transposed(best, file);
  for (const Named& column : columns) best.header.places.push_back(place_of(best, file, column));
  return best.header;
}

std::vector<Named> find_csv_headings(std::streambuf& in, const std::shared_ptr<const SourceFile>& file,
                                     const std::vector<std::string>& names) {
  std::vector<std::u32string> wanted;
  wanted.reserve(names.size());
  for (const std::string& name : names) wanted.push_back(heading_key(name));
  const HeaderCandidate best = best_candidate(in, wanted);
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
