#include "models/read/csv_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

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

/// A row that may be the header.
struct HeaderCandidate {
  CsvHeader header;
  int line = 0;
  std::vector<std::string> names;
  std::multimap<std::u32string, std::size_t> places;
  std::size_t found = 0;  ///< of the wanted columns

  /// A title may repeat a column's name, but then it fills fewer cells than the header, and data lies below both.
  bool is_better_than(const HeaderCandidate& other) const {
    const bool title = other.places.size() <= 1;
    if (found != other.found) return found > other.found;
    return (title || header.row == other.header.row) && places.size() > other.places.size();
  }
};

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
  row.found = std::count_if(wanted.begin(), wanted.end(), [&](const auto& key) { return row.places.contains(key); });
  return row;
}

[[noreturn]] void refuse_missing_column(const HeaderCandidate& row, const std::string& path, const Named& column) {
  std::string all;
  for (const std::string& name : row.names) all += name.empty() ? "" : (all.empty() ? "" : ", ") + name;
  std::string hint = did_you_mean(column.name, row.names);
  if (all.find('\0') != std::string::npos || valid_utf8(all) != all) {
    hint = "the file is not UTF-8 text: save it as 'CSV UTF-8'";
  } else if (hint.empty()) {
    hint = all.empty() ? "the file is empty"
                       : fmt::format("it needs a header row; line {} has: {}", row.line, excerpt(all, 200));
  }
  throw InputError(column.at, fmt::format("{} has no column '{}'", path, excerpt(column.name)), hint);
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
  for (const char separator : {',', ';', '\t'}) {
    CsvCells cells(in, separator);
    for (std::size_t row = 0; row < kHeaderSearchRows && cells.more(); ++row) {
      HeaderCandidate candidate = read_candidate(cells, wanted);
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
  for (const Named& column : columns) best.header.places.push_back(place_of(best, file, column));
  return best.header;
}

std::vector<Named> find_csv_headings(std::streambuf& in, const std::shared_ptr<const SourceFile>& file,
                                     const std::vector<std::string>& names) {
  std::vector<std::u32string> wanted;
  wanted.reserve(names.size());
  for (const std::string& name : names) wanted.push_back(heading_key(name));
  const HeaderCandidate best = best_candidate(in, wanted);
  std::vector<Named> headings;
  for (const std::string& name : best.names) {
    if (!name.empty()) headings.push_back({name, {file, best.line, 1}});
  }
  return headings;
}

}  // namespace mcsim
