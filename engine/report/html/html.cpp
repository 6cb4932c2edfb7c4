#include "engine/report/html/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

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

std::string title_of(const Result& run) { return run.name.empty() ? "mcsim result" : excerpt(run.name, 200); }

std::string facts(FindingsView findings, const Result& run) {
  const auto* sweep = findings.as<SweepResult>();
  std::string html;
  const auto add = [&](const std::string& text, bool is_alert = false) {
    if (!text.empty()) html += element("span", text, is_alert ? "mc-alert" : "");
  };
  add(status_words(run.status), true);
  if (sweep != nullptr) {
    add((sweep->points.size() < sweep->size ? with_separators(sweep->points.size()) + " of " : "") +
        count_of_points(sweep->size));
    if (sweep->failed_points() > 0) add(count_of_points(sweep->failed_points()) + " failed", true);
  }
  const bool is_even = sweep == nullptr || std::ranges::all_of(sweep->points.heads(), [&](const SweptPoint& point) {
                         return !point.error.empty() || point.result.paths == run.paths;
                       });
  add(fmt::format("{}{} path{}{}", is_even ? "" : "up to ", with_separators(run.paths), run.paths == 1 ? "" : "s",
                  sweep != nullptr ? " each" : ""));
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

std::string header(FindingsView findings, const Result& run) {
  const std::string& description = run.execution.scenario.description;
  const std::vector<std::string>& warnings = run.warnings;
  std::string html = element("h1", title_of(run));
  if (!description.empty()) html += element("p", description);
  html += facts(findings, run);
  for (std::size_t i = 0; i < warnings.size(); ++i) {
    // The last may be that of the digest.
    if (i < kMostWarnings || i + 1 == warnings.size())
      html += element("p", "Warning: " + excerpt(warnings[i], 10'000), "mc-warning");
  }
  return html + note(thinning_note(std::min(warnings.size(), kMostWarnings + 1), warnings.size(), "warnings"));
}

std::string command_of(FindingsView findings, const Result& run) {
  const auto* sweep = findings.as<SweepResult>();
  const Provenance& scenario = run.execution.scenario;
  const std::string file = scenario.file.empty() ? "FILE" : scenario.file;
  const char* command = findings.as<SobolIndices>() != nullptr ? "importance" : run.fit ? "fit" : "run";
  std::string line =
      fmt::format("mcsim {} {} --seed {}", command, shell_quoted(file.starts_with('-') ? "./" + file : file), run.seed);
  const bool is_cut_short = run.status == Status::Interrupted || run.status == Status::TimeLimit;
  if (!run.fit && ((is_cut_short && sweep == nullptr) || scenario.file.empty())) {
    line += fmt::format(" --paths {}", run.paths);
  } else if (scenario.paths) {
    line += fmt::format(" --paths {}", *scenario.paths);
  }
  for (const std::string& setting : scenario.settings) line += " --set " + shell_quoted(setting);
  if (scenario.step_bias) line += " --step-bias";
  if (run.execution.backend == "reference") line += " --backend reference";
  return line;
}

std::string parameter_text(const ParameterValue& x) {
  if (is_long(x)) return fmt::format("data of shape [{}]", fmt::join(x.shape, ","));
  if (!x.shape.empty()) return excerpt(value_json(x), 120);
  return std::isfinite(x.values[0]) ? value_text(x) : "infinite";
}

std::string reproduction(FindingsView findings, const Result& run) {
  const Execution& execution = run.execution;
  const Provenance& scenario = execution.scenario;
  std::vector<Row> parameters = {{"parameter", "value"}};
  for (const ParameterValue& x : run.parameters) parameters.push_back({excerpt(x.name), parameter_text(x)});
  std::string html = element("pre", command_of(findings, run), "mc-command");
  html += "<p>Digest " +
          element("code", execution.stored_digest.empty() ? digest(findings) : excerpt(execution.stored_digest)) +
          escaped(execution.version.empty() ? "" : ", from mcsim " + excerpt(execution.version)) + "</p>";
  html += table(parameters, 2);
  if (scenario.text.empty()) return html + note("This result does not hold the scenario's text.");
  return html + note(scenario.file) + element("pre", scenario.text, "mc-scenario");
}

/// `run` is the overview of the findings.
std::string body_of(FindingsView findings, const Result& run) {
  return fmt::format("<div class='mcsim-report'><style>{}</style>\n{}\n{}{}</div>\n", kStyle, header(findings, run),
                     findings.visit([](const auto& x) { return sections_of(x); }),
                     section("To reproduce it", reproduction(findings, run)));
}

}  // namespace
}  // namespace report

std::string to_html(FindingsView findings) {
  const Result run = overview(findings);
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n{}</head>\n<body>{}</body></html>\n",
      report::element("title", report::title_of(run)), report::body_of(findings, run));
}

std::string to_html_fragment(FindingsView findings) { return report::body_of(findings, overview(findings)); }

}  // namespace mcsim
