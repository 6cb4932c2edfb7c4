#include "validation/derived.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "validation/reference/resolver.hpp"
#include "validation/statistics.hpp"

namespace mcsim::validation {
namespace {

constexpr std::size_t kGroups = 50;

/// The count, and the sums of x, y, xx, yy and xy.
using PairSums = std::array<long double, 6>;

/// A call such as cov(x, y). One that has a single argument takes it for both.
struct Statistic {
  std::string function;
  Expr* number = nullptr;  ///< what stands in its place
  long double origin = 0;  ///< of x
  std::array<PairSums, kGroups> groups{};

  double without(std::size_t left_out) const {
    PairSums sums{};
    for (std::size_t group = 0; group < kGroups; ++group) {
      for (std::size_t i = 0; i < sums.size() && group != left_out; ++i) sums[i] += groups[group][i];
    }
    const auto [n, x, y, xx, yy, xy] = sums;
    const long double covariance = (xy - x * y / n) / (n - 1);
    return static_cast<double>(function == "mean"   ? origin + x / n
                               : function == "sd"   ? std::sqrt(covariance)
                               : function == "corr" ? (xy - x * y / n) / std::sqrt((xx - x * x / n) * (yy - y * y / n))
                                                    : covariance);
  }
};

class Formula {
 public:
  Formula(const Model& model, const LoweredModel& lowered, Expr expr, std::span<const double> rows)
      : model_(model), lowered_(lowered), rows_(rows), expr_(std::move(expr)) {
    take_out_statistics(expr_);
  }

  /// On all paths but those of one group; kGroups stands for none.
  reference::Value without(std::size_t group) {
    for (const Statistic& statistic : statistics_) statistic.number->number = statistic.without(group);
    try {
      return reference::evaluate_constant(model_, expr_);
    } catch (const reference::PathFailure&) {
      return kMissing;
    }
  }

  double degrees() const { return degrees_; }

 private:
  /// Of an output, or of an element of one, that is no series; else -1.
  int column_of(const Expr& expr) const {
    std::string name = expr.kind == Expr::Kind::Name ? expr.name : "";
    if (expr.kind == Expr::Kind::Index && expr.args.size() == 2 && expr.args[0].kind == Expr::Kind::Name) {
      name = fmt::format("{}[{}]", expr.args[0].name, reference::evaluate_constant(model_, expr.args[1]).number());
    }
    const OutputLayout* output = reference::find_entry(lowered_.outputs, name);
    return output && output->times.empty() ? output->first_column : -1;
  }

  void take_out_statistics(Expr& expr) {
    static const std::set<std::string> functions = {"mean", "var", "sd", "cov", "corr"};
    if (expr.kind == Expr::Kind::Call && functions.contains(expr.name) && !expr.args.empty()) {
      const int x = column_of(expr.args.front()), y = column_of(expr.args.back());
      if (x >= 0 && y >= 0) {
        add_up(statistics_.emplace_back(Statistic{expr.name, &expr}), x, y);
        expr = {.at = expr.at};
      }
    } else if (expr.kind == Expr::Kind::Name && !reference::find_entry(model_.parameters, expr.name)) {
      if (const Definition* other = reference::find_entry(model_.derived, expr.name)) {
        return take_out_statistics(expr = other->value);
      }
      if (reference::find_entry(model_.outputs, expr.name)) {
        throw InputError(expr.at, "the reference simulator cannot follow this use of an output in 'derived'");
      }
    }
    for (Expr& argument : expr.args) take_out_statistics(argument);
  }

  void add_up(Statistic& statistic, int first, int second) {
    const std::size_t width = lowered_.program.columns;
    std::array<RunningSums, 2> margins;
    long double second_origin = 0;
    for (std::size_t row = 0, counted = 0; row * width < rows_.size(); ++row) {
      const double a = rows_[row * width + first], b = rows_[row * width + second];
      if (std::isunordered(a, b)) continue;
      if (counted++ == 0) std::tie(statistic.origin, second_origin) = std::pair(a, b);
      margins[0].add(a);
      margins[1].add(b);
      const long double x = a - statistic.origin, y = b - second_origin;
      for (int i = 0; const long double term : {1.0L, x, y, x * x, y * y, x * y}) {
        statistic.groups[row % kGroups][i++] += term;
      }
    }
    for (const RunningSums& margin : margins) {
      const Summary values = margin.summary();
      degrees_ = std::min(degrees_, statistic.function == "mean" ? mean_degrees(values) : variance_degrees(values));
    }
  }

  const Model& model_;
  const LoweredModel& lowered_;
  std::span<const double> rows_;
  Expr expr_;
  std::vector<Statistic> statistics_;
  double degrees_ = kGroups - 1;
};

}  // namespace

std::vector<DerivedResult> jackknife_derived(const Model& model, const LoweredModel& lowered, const Definition& entry,
                                             std::span<const double> rows) {
  Formula formula(model, lowered, entry.value, rows);
  const reference::Value whole = formula.without(kGroups);
  std::vector<RunningSums> spreads(whole.size());
  for (std::size_t group = 0; group < kGroups; ++group) {
    const reference::Value part = formula.without(group);
    for (std::size_t i = 0; i < spreads.size(); ++i) spreads[i].add(part[i]);
  }
  std::vector<DerivedResult> results;
  for (std::size_t i = 0; i < spreads.size(); ++i) {
    const Summary parts = spreads[i].summary();
    const double error = std::isnan(parts.mean) ? kMissing : (kGroups - 1) * parts.sd() / std::sqrt(kGroups);
    results.push_back({whole.is_number() ? entry.name : fmt::format("{}[{}]", entry.name, i),
                       {rows.size() / lowered.program.columns,
                        whole[i],
                        error,
                        {kMissing, kMissing},
                        kMissing,
                        kMissing,
                        kMissing,
                        formula.degrees()}});
  }
  return results;
}

}  // namespace mcsim::validation
