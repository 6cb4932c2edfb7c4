#include "base/diagnostic.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace mcsim {
namespace {

/// Returns the line of `at`, or the part of a long line around the column, with a caret beneath.
std::string source_line_with_caret(const Position& at) {
  constexpr int kBefore = 80;
  constexpr std::size_t kShown = 120;
  std::string_view line = at.file->text;
  for (int skipped = 1; skipped < at.line; ++skipped) {
    const std::size_t end = line.find('\n');
    if (end == std::string_view::npos) return {};
    line.remove_prefix(end + 1);
  }
  line = line.substr(0, line.find_first_of("\r\n"));
  if (trimmed(line).empty()) return {};
  const int hidden = std::max(0, at.column - 1 - kBefore);
  for (int i = 0; i < hidden; ++i) line.remove_prefix(character_at(line, 0).bytes);
  const std::string lead = hidden > 0 ? "\n    ..." : "\n    ";
  std::string result = lead + excerpt(line, kShown);
  if (at.column > 0) result += "\n" + std::string(lead.size() - 2 + at.column - hidden, ' ') + "^";
  return result;
}

/// Counts the insertions, deletions, replacements and swaps of neighbours that turn a into b (Damerau 1964).
std::size_t edit_distance(const std::u32string& a, const std::u32string& b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string to_string(const Position& at) {
  if (!at.file) return {};
  std::string result = at.file->path;
  if (at.line > 0) result += ":" + std::to_string(at.line);
  if (at.line > 0 && at.column > 0) result += ":" + std::to_string(at.column);
  return result;
}

std::string describe(const Position& at, std::string_view message, std::string_view hint) {
  std::string result = at.file ? to_string(at) + ": " : "";
  result += message;
  if (at.file && at.line > 0) result += source_line_with_caret(at);
  if (!hint.empty()) result.append("\n  hint: ").append(hint);
  return valid_utf8(result);
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestName = 100;
  if (typed.size() > kLongestName) return {};
  const std::u32string folded = folded_case(typed);
  // One slip in three characters is allowed, but a name of one character is near only to its other case.
  std::size_t least = (folded.size() + 1) / 3 + 1;
  const std::string* nearest = nullptr;
  for (const std::string& candidate : candidates) {
    if (candidate == typed || candidate.size() > kLongestName) continue;
    const std::size_t distance = edit_distance(folded, folded_case(candidate));
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest ? "did you mean '" + *nearest + "'?" : "";
}

}  // namespace mcsim
