#include "validation/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/result/document_writer.hpp"

namespace mcsim::validation {
namespace {

const char* word_for(Verdict verdict) {
  constexpr const char* kWords[] = {"skipped", "weak", "passed", "failed"};
  return kWords[static_cast<int>(verdict)];
}

auto count_of(const Checks& checks, Verdict verdict) { return std::ranges::count(checks, verdict, &Check::verdict); }

/// Observed, expected and detectable, with enough digits to show a difference of the last.
std::vector<std::string> figures_of(const Check& check) {
  const auto figure = [&](double x) {
    if (std::isnan(x)) return std::string();
    const double digits = std::ceil(std::log10(std::abs(x) / check.detectable)) + 2;
    return fmt::format("{:.{}g}", x, digits > 3 ? static_cast<int>(std::min(digits, 16.0)) : 3);
  };
  return {figure(check.observed), figure(check.expected),
          std::isnan(check.detectable) ? "" : fmt::format("{:.2g}", check.detectable)};
}

/// XML 1.0 has no way to write most control characters, even escaped.
std::string xml_text(std::string_view text) {
  std::string escaped;
  for (std::size_t offset = 0; offset < text.size();) {
    const auto [code, bytes] = character_at(text, offset);
    if (code == '<' || code == '>' || code == '&' || code == '"' || code == '\n' || code == '\r' || code == '\t') {
      escaped += fmt::format("&#{};", static_cast<int>(code));
    } else {
      escaped += code < ' ' || (code >= kNotUtf8 && code <= 0xFFFF) ? "\xEF\xBF\xBD" : text.substr(offset, bytes);
    }
    offset += bytes;
  }
  return escaped;
}

std::string junit_case(const std::string& file, const Check& check) {
  const std::vector<std::string> figures = figures_of(check);
  std::string detail = check.verdict == Verdict::Weak ? "too weak to mean anything" : word_for(check.verdict);
  if (!figures[0].empty()) detail += fmt::format(": {} against {}", figures[0], figures[1]);
  if (!figures[2].empty()) detail += "; could catch " + figures[2];
  if (!check.note.empty()) detail += "; " + check.note;
  const std::string body =
      check.verdict == Verdict::Passed
          ? fmt::format("<system-out>{}</system-out>", xml_text(detail))
          : fmt::format("<{} message=\"{}\"/>", check.verdict == Verdict::Failed ? "failure" : "skipped",
                        xml_text(detail));
  return fmt::format("    <testcase classname=\"{}\" name=\"{}, {}\">{}</testcase>\n", xml_text(file), check.kind,
                     xml_text(check.subject), body);
}

}  // namespace

std::string to_table(const ScenarioReport& report) {
  std::string text = excerpt(report.file, 200);
  if (!report.name.empty()) text += ": " + excerpt(report.name, 100);
  if (!report.error.empty()) return text + "\n  ERROR\n\n";
  std::vector<std::vector<std::string>> rows = {{"", "check", "of", "engine", "should be", "could catch"}};
  for (const Check& check : report.checks) {
    const std::vector<std::string> figures = figures_of(check);
    rows.push_back({check.verdict == Verdict::Failed ? "FAILED" : word_for(check.verdict), check.kind,
                    excerpt(check.subject), figures[0], figures[1], figures[2]});
  }
  const std::string table = aligned(rows, 3);
  text += '\n';
  for (std::size_t row = 0, start = 0; row < rows.size(); ++row) {
    const std::size_t end = table.find('\n', start);
    text += "  " + table.substr(start, end - start);
    if (row > 0 && !report.checks[row - 1].note.empty()) text += "  " + excerpt(report.checks[row - 1].note, 300);
    text += '\n';
    start = end + 1;
  }
  return text + '\n';
}

std::string to_summary(const std::vector<ScenarioReport>& reports, double alpha) {
  Checks all;
  std::size_t broken = 0;
  for (const ScenarioReport& report : reports) {
    all.insert(all.end(), report.checks.begin(), report.checks.end());
    broken += !report.error.empty();
  }
  return fmt::format(
      "{} file{}{}: {} checks passed, {} failed, {} too weak to mean anything, {} skipped (alpha {:g})\n",
      reports.size(), reports.size() == 1 ? "" : "s", broken > 0 ? fmt::format(", {} with an error", broken) : "",
      count_of(all, Verdict::Passed), count_of(all, Verdict::Failed), count_of(all, Verdict::Weak),
      count_of(all, Verdict::Skipped), alpha);
}

void write_reports(Form& form, const std::vector<ScenarioReport>& reports, double alpha) {
  const auto is_sound = [](const ScenarioReport& report) { return report.error.empty() && !any_failed(report.checks); };
  const auto write = [&](std::string_view key, auto value) { form.field(key, value); };
  const auto write_records = [&](std::string_view key, auto items, const auto& write_fields) {
    form.key(key);
    form.list(items, [&](const auto& item) { form.group(Form::Group::Record, [&] { write_fields(item); }); });
  };
  const auto write_check = [&](const Check& check) {
    write("check", check.kind);
    write("subject", check.subject);
    write("status", std::string(word_for(check.verdict)));
    write("observed", check.observed);
    write("expected", check.expected);
    write("detectable", check.detectable);
    write("note", check.note);
  };
  form.group(Form::Group::Record, [&] {
    write("format", 1);
    write("alpha", alpha);
    write("passed", std::ranges::all_of(reports, is_sound));
    write_records("scenarios", reports, [&](const ScenarioReport& report) {
      write("file", report.file);
      write("name", report.name);
      write("status", std::string(is_sound(report) ? "passed" : report.error.empty() ? "failed" : "error"));
      write_records("checks", report.checks, write_check);
      if (!report.error.empty()) write("error", report.error);
    });
  });
}

std::string to_json(const std::vector<ScenarioReport>& reports, double alpha) {
  return json_document([&](Form& json) { write_reports(json, reports, alpha); });
}

std::string to_junit(const std::vector<ScenarioReport>& reports) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"mcsim validate\">\n";
  for (const ScenarioReport& report : reports) {
    const Checks& checks = report.checks;
    const std::size_t errors = report.error.empty() ? 0 : 1;
    xml += fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n",
        xml_text(report.name.empty() ? report.file : report.name), checks.size() + errors,
        count_of(checks, Verdict::Failed), errors, count_of(checks, Verdict::Skipped) + count_of(checks, Verdict::Weak),
        report.seconds);
    if (errors > 0) {
      xml += fmt::format("    <testcase classname=\"{}\" name=\"run\"><error message=\"{}\"/></testcase>\n",
                         xml_text(report.file), xml_text(report.error));
    }
    for (const Check& check : checks) xml += junit_case(report.file, check);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace mcsim::validation
