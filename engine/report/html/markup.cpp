#include "engine/report/html/markup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/readable.hpp"
#include "base/text.hpp"

namespace mcsim::report {

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : valid_utf8(text)) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      html += fmt::format("&#{};", static_cast<int>(c));
    } else if (static_cast<unsigned char>(c) >= ' ' || c == '\n' || c == '\r' || c == '\t') {
      html += c;
    } else {
      html += "\uFFFD";
    }
  }
  return html;
}

std::string element(std::string_view tag, std::string_view text, std::string_view style_class) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, style_class.empty() ? "" : fmt::format(" class='{}'", style_class),
                     escaped(text));
}

std::string note(std::string_view text) { return trimmed(text).empty() ? "" : element("p", trimmed(text), "mc-note"); }

std::string section(std::string_view title, const std::string& html) {
  return html.empty() ? "" : "<section>" + element("h2", title) + html + "</section>\n";
}

std::string table(const std::vector<Row>& rows, std::size_t text_columns) {
  if (rows.size() < 2) return {};
  const std::size_t shown = std::min(rows.size() - 1, kMostTableRows);
  std::vector<bool> is_filled(rows[0].size());
  for (std::size_t i = 1; i <= shown; ++i) {
    for (std::size_t j = 0; j < is_filled.size(); ++j) is_filled[j] = is_filled[j] || !rows[i].at(j).empty();
  }
  std::string html = "<div class='mc-table'><table><thead>";
  for (std::size_t i = 0; i <= shown; ++i) {
    html += "<tr>";
    for (std::size_t j = 0; j < is_filled.size(); ++j) {
      if (is_filled[j]) html += element(i == 0 ? "th" : "td", rows[i][j], j < text_columns ? "mc-text" : "");
    }
    html += i == 0 ? "</tr></thead><tbody>\n" : "</tr>\n";
  }
  html += "</tbody></table></div>";
  if (shown == rows.size() - 1) return html;
  return html + note(fmt::format("The first {} of {} rows. The result file has all.", shown,
                                 with_separators(rows.size() - 1)));
}

void Gallery::append(const Gallery& other) {
  html_ += other.html_;
  shown_ += other.shown_;
  left_out_ += other.left_out_;
}

std::string Gallery::html() const {
  if (shown_ == 0) return {};
  return "<div class='mc-gallery'>" + html_ + "</div>" +
         (left_out_ > 0 ? note(fmt::format("Up to {} more plots are left out.", with_separators(left_out_))) : "");
}

std::string brief(double x) { return std::isnan(x) ? "-" : fmt::format("{:.6g}", x); }

std::string with_error(double value, double error) {
  if (std::isnan(value) || std::isnan(error)) return brief(value);
  return rounded_to_error(value, error) + " ± " + rounded_to_error(error, error);
}

std::string column_label(const std::string& name, const std::vector<double>& times, std::size_t column) {
  return excerpt(name) + (times.empty() ? "" : fmt::format(" at t = {:.10g}", times[column]));
}

std::vector<std::size_t> thinned(std::size_t size, std::size_t most) {
  std::vector<std::size_t> kept(std::min(size, most));
  for (std::size_t i = 1; i < kept.size(); ++i) kept[i] = i * (size - 1) / (kept.size() - 1);
  return kept;
}

std::string thinning_note(std::size_t shown, std::size_t size, std::string_view what) {
  return shown == size ? ""
                       : fmt::format("It shows {} of {} {}. ", with_separators(shown), with_separators(size), what);
}

}  // namespace mcsim::report
