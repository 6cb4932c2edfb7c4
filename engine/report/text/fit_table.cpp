// The tables of a fit, which the terminal and the page share.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/text/table_parts.hpp"

namespace mcsim {
namespace {

/// A value with no error is shown with six digits.
std::string number_text(double x, double error) {
  return error > 0 || std::isnan(x) ? rounded_to_error(x, error) : fmt::format("{:.6g}", x);
}

std::string error_text(double error) { return error > 0 ? rounded_to_error(error, error) : ""; }

}  // namespace

std::string fit_summary(const FitResult& fit) {
  constexpr std::array kEndings = {"converged", "did not converge", "found no feasible point", "met a failing path",
                                   "was stopped"};
  return fmt::format(
      "The fit {} after {} iteration{}, the last on {} paths.{}", kEndings[static_cast<int>(fit.ending)],
      fit.iterations, fit.iterations == 1 ? "" : "s", with_separators(fit.paths),
      std::isnan(fit.objective)
          ? ""
          : fmt::format(" The {} is {:.6g}.", fit.targets.empty() ? "objective" : "sum of squares", fit.objective));
}

std::vector<Row> fitted_parameter_rows(const Result& result) {
  constexpr std::array kNotes = {"", "at its lower bound", "at its upper bound", "not determined"};
  const std::string interval = interval_heading(result);
  std::vector<Row> rows = {{"parameter", "value", "std error", interval, "data error", "data's " + interval, "note"}};
  for (const FittedParameter& x : result.fit.value().parameters) {
    const double error = x.standard_error;
    rows.push_back({excerpt(x.name), number_text(x.value, error), error_text(error),
                    error > 0 ? interval_text(x.ci, error) : "", error_text(x.data_error),
                    x.data_error > 0 ? interval_text(x.data_ci, x.data_error) : "", kNotes[static_cast<int>(x.state)]});
  }
  return rows;
}

std::vector<Row> fitted_target_rows(const FitResult& fit) {
  std::vector<Row> rows = {{"target of", "target", "model", "residual", "std error", "sd"}};
  for (const FittedTarget& x : fit.targets) {
    const double mean = x.estimate.mean, error = x.estimate.standard_error;
    rows.push_back({excerpt(x.name) + (std::isnan(x.time) ? "" : fmt::format(" at {:.10g}", x.time)),
                    fmt::format("{:.7g}", x.target), number_text(mean, error), number_text(mean - x.target, error),
                    error_text(error), std::isnan(x.sd) ? "" : fmt::format("{:.4g}", x.sd)});
  }
  return rows;
}

std::vector<Row> fitted_constraint_rows(const FitResult& fit) {
  std::vector<Row> rows = {{"constraint", "value", "std error", "limit", "note"}};
  for (const FittedConstraint& x : fit.constraints) {
    const double error = x.estimate.standard_error;
    rows.push_back({excerpt(x.text, 100), number_text(x.estimate.mean, error), error_text(error),
                    number_text(x.limit, 0), x.is_active ? "holds the answer" : ""});
  }
  return rows;
}

std::string fit_tables(const Result& result) {
  const FitResult& fit = result.fit.value();
  std::string text = fit_summary(fit) + "\n";
  for (std::vector<Row> rows : {fitted_parameter_rows(result), fitted_target_rows(fit), fitted_constraint_rows(fit)}) {
    for (auto column = std::ssize(rows[0]); column-- > 1;) {
      if (std::any_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return !row[column].empty(); })) continue;
      for (Row& row : rows) row.erase(row.begin() + column);
    }
    text += block_of(rows);
  }
  return text;
}

}  // namespace mcsim
