#include "engine/report/html/html.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/html/markup.hpp"
#include "engine/report/html/sections.hpp"
#include "engine/report/html/style.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim {
namespace report {
namespace {

constexpr std::size_t kMostWarnings = 50;

std::string title_of(const StoredResult& stored) {
  return stored.run.name.empty() ? "mcsim result" : excerpt(stored.run.name, 200);
}

std::string facts(const StoredResult& stored) {
  const Result& run = stored.run;
  std::string html;
  const auto add = [&](const std::string& text, bool is_alert = false) {
    if (!text.empty()) html += element("span", text, is_alert ? "mc-alert" : "");
  };
  add(status_words(run.status), true);
  if (const auto& sweep = stored.sweep) {
    add((sweep->points.size() < sweep->size ? with_separators(sweep->points.size()) + " of " : "") +
        count_of_points(sweep->size));
    if (sweep->failed_points() > 0) add(count_of_points(sweep->failed_points()) + " failed", true);
  }
  const bool is_even = std::ranges::all_of(
      stored.points, [&](const Result& point) { return point.outputs.empty() || point.paths == run.paths; });
  add(fmt::format("{}{} path{}{}", is_even ? "" : "up to ", with_separators(run.paths), run.paths == 1 ? "" : "s",
                  stored.sweep ? " each" : ""));
  if (run.failed_paths > 0) add(with_separators(run.failed_paths) + " failed and left out", true);
  add(std::array{"", "antithetic pairs", "Sobol points", "Latin hypercubes"}[static_cast<int>(run.sampling)]);
  if (run.replicates > 0) add(fmt::format("{} replicates", run.replicates));
  add(fmt::format("seed {}", run.seed));
  const Execution& execution = run.execution;
  if (!execution.backend.empty()) {
    add(readable_duration(execution.total_seconds) + " on " +
        excerpt(execution.device.empty() ? execution.backend : execution.device, 120));
  }
  return "<div class='mc-facts'>" + html + "</div>";
}

std::string header(const StoredResult& stored) {
  const std::string& description = stored.run.execution.scenario.description;
  const std::vector<std::string>& warnings = stored.run.warnings;
  std::string html = element("h1", title_of(stored));
  if (!description.empty()) html += element("p", description);
  html += facts(stored);
  for (std::size_t i = 0; i < warnings.size(); ++i) {
    // The last may be that of the digest.
    if (i < kMostWarnings || i + 1 == warnings.size()) html += element("p", "Warning: " + warnings[i], "mc-warning");
  }
  return html + note(thinning_note(std::min(warnings.size(), kMostWarnings + 1), warnings.size(), "warnings"));
}

std::string command_of(const StoredResult& stored) {
  const Result& run = stored.run;
  const Provenance& scenario = run.execution.scenario;
  const std::string file = scenario.file.empty() ? "FILE" : scenario.file;
  std::string line = fmt::format("mcsim {} {} --seed {}", stored.importance ? "importance" : "run",
                                 shell_quoted(file.starts_with('-') ? "./" + file : file), run.seed);
  const bool is_cut_short = run.status == Status::Interrupted || run.status == Status::TimeLimit;
  if ((is_cut_short && !stored.sweep) || scenario.file.empty()) {
    line += fmt::format(" --paths {}", run.paths);
  } else if (scenario.paths) {
    line += fmt::format(" --paths {}", *scenario.paths);
  }
  for (const std::string& setting : scenario.settings) line += " --set " + shell_quoted(setting);
  if (scenario.step_bias) line += " --step-bias";
  if (run.execution.backend == "reference") line += " --backend reference";
  return line;
}

std::string reproduction(const StoredResult& stored) {
  const Provenance& scenario = stored.run.execution.scenario;
  std::vector<Row> parameters = {{"parameter", "value"}};
  for (const auto& [name, text] : stored.parameter_texts) parameters.push_back({excerpt(name), text});
  std::string html = element("pre", command_of(stored), "mc-command");
  html += "<p>Digest " + element("code", excerpt(stored.digest)) +
          escaped(stored.version.empty() ? "" : ", from mcsim " + excerpt(stored.version)) + "</p>";
  html += table(parameters, 2);
  if (scenario.text.empty()) return html + note("This result does not hold the scenario's text.");
  return html + note(scenario.file) + element("pre", scenario.text, "mc-scenario");
}

std::string body_of(const StoredResult& stored) {
  const std::string middle = stored.sweep        ? sweep_sections(*stored.sweep, stored.points)
                             : stored.importance ? importance_sections(*stored.importance)
                                                 : run_sections(stored.run);
  return fmt::format("<div class='mcsim-report'><style>{}</style>\n{}\n{}{}</div>\n", kStyle, header(stored), middle,
                     section("To reproduce it", reproduction(stored)));
}

}  // namespace
}  // namespace report

std::string to_html(std::string_view result_file) {
  const StoredResult stored = read_result(result_file);
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n{}</head>\n<body>{}</body></html>\n",
      report::element("title", report::title_of(stored)), report::body_of(stored));
}

std::string to_html_fragment(std::string_view result_file) { return report::body_of(read_result(result_file)); }

}  // namespace mcsim
