// The parts that the terminal's tables and the report's page are made of.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/result/findings.hpp"

namespace mcsim {

using Row = std::vector<std::string>;

/// The most rows that the table shows of one series, histogram or tally.
inline constexpr std::size_t kMostRows = 21;

/// Lays out the headings and their rows after a blank line, or returns nothing if there are only headings.
std::string block_of(const std::vector<Row>& rows, std::size_t text_columns = 1);

/// Returns all of 0 to size - 1 if they are few, or else some at even distances, and the last.
std::vector<std::size_t> rows_to_show(std::size_t size);
std::string note_on_omitted(std::size_t shown, std::size_t size, std::string_view what);

/// Returns about a standard error, also where the interval is open at one end.
double rough_error(const LevelEstimate& e);
/// Returns nothing for a complete run.
const char* status_words(Status status);

std::string interval_heading(const Result& result);
/// Its digits match the error, or the interval's own width if the error is not above 0.
std::string interval_text(const std::array<double, 2>& ci, double error);

/// Appends the cells of a mean, its standard error and its interval.
Row with_mean(Row row, const Estimate& e);
/// Appends the part of an error that conditional means leave, or an empty cell if they leave none.
Row with_regression_error(Row row, double error);
inline constexpr const char* kRegressionHeading = "regression error";
/// Writes a `min` or a `max`. One that is a short number, such as 0 or 1, needs no more digits.
std::string bound_text(double bound, const Estimate& e);

/// Calls visit(kind, estimate) for each quantile and tail mean.
template <class Visit>
void for_each_tail(const Details& details, const Visit& visit) {
  for (const LevelEstimate& e : details.quantiles) visit("quantile", e);
  for (const LevelEstimate& e : details.tail_means) visit("tail mean", e);
  for (const LevelEstimate& e : details.lower_tail_means) visit("lower tail mean", e);
}

/// Draws y against x in a few lines of ASCII, unless there are under three finite points or y does not vary.
std::string text_plot(const std::string& title, std::span<const double> x, std::span<const double> y);

/// Returns the blocks for tails, sensitivities, derived values, histograms and levels.
std::string detail_tables(const Result& result);

/// It is null unless the decisions improve this output.
const Dual* dual_of(const OutputResult& output);
/// These show the bounds on that output's optimum, if there is one. The rows start with their headings.
std::vector<Row> optimum_rows(const Result& result);
std::string optimum_note(const Result& result);
std::string optimum_table(const Result& result);

std::string gain_text(double gain);
/// Gives the headings, and a row if the run has `rare`.
std::vector<Row> rare_rows(const Result& result);

/// Calls visit(output, tail_mean) for each tail mean that has contributions.
template <class Visit>
void for_each_split_tail(const Result& result, const Visit& visit) {
  for (const OutputResult& output : result.outputs) {
    if (output.details.empty()) continue;
    for (const LevelEstimate& e : output.details[0].tail_means) {
      if (!e.contributions.empty()) visit(output, e);
    }
  }
}
/// Gives the headings, and a row for each element, or for the `most` that are largest.
std::vector<Row> contribution_rows(const Result& result, const OutputResult& output, const LevelEstimate& tail_mean,
                                   std::size_t most);
std::string contribution_tables(const Result& result);

/// These are the parts of a fit. Each list of rows starts with its headings.
std::string fit_summary(const FitResult& fit);
std::vector<Row> fitted_parameter_rows(const Result& result);
std::vector<Row> fitted_target_rows(const FitResult& fit);
std::vector<Row> fitted_constraint_rows(const FitResult& fit);
std::string fit_tables(const Result& result);

std::string table_of(const Result& result);
std::string table_of(const SobolIndices& importance);
std::string table_of(const SweepResult& sweep);

}  // namespace mcsim
