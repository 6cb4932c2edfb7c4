#include "validation/derived.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "validation/reference/resolver.hpp"
#include "validation/statistics.hpp"
#include "validation/weighted_sample.hpp"

namespace mcsim::validation {
namespace {

constexpr std::size_t kGroups = 50;

/// The count, the weight that a chance of 1 stands for, and the weighted sums of x, y, xx, yy and xy.
using PairSums = std::array<long double, 7>;

/// A call such as cov(x, y). One that has a single argument takes it for both.
struct Statistic {
  std::string function;
  Expr* number = nullptr;  ///< what stands in its place
  long double origin = 0;  ///< of x
  std::array<PairSums, kGroups> groups{};
  double p = 0;
  std::vector<std::pair<double, std::size_t>> sorted;  ///< For a quantile or a tail mean, each value with its group.
  std::optional<WeightedSample> weighted;              ///< It takes the place of that under a `weight`.

  double level_without(std::size_t left_out) const {
    if (weighted) {
      const WeightedSample rest = weighted->without(left_out, kGroups);
      return function == "quantile" ? rest.quantile(p) : rest.tail_mean(p, function == "tail_mean").mean;
    }
    std::vector<double> values;
    for (const auto& [value, group] : sorted) {
      if (group != left_out) values.push_back(value);
    }
    if (values.empty()) return kMissing;
    const auto count = static_cast<double>(values.size());
    const double quantile = values[static_cast<std::size_t>(std::max(std::ceil(p * count - 1e-9), 1.0)) - 1];
    if (function == "quantile") return quantile;
    const bool is_upper = function == "tail_mean";
    long double excess = 0;
    for (const double value : values) excess += (value > quantile) == is_upper ? value - quantile : 0;
    return static_cast<double>(quantile + excess / (count * (is_upper ? 1 - p : p)));
  }

  double without(std::size_t left_out) const {
    if (p > 0) return level_without(left_out);
    PairSums sums{};
    for (std::size_t group = 0; group < kGroups; ++group) {
      for (std::size_t i = 0; i < sums.size() && group != left_out; ++i) sums[i] += groups[group][i];
    }
    const auto [count, n, x, y, xx, yy, xy] = sums;
    const long double covariance = (xy - x * y / n) / (n - n / count);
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
  /// Returns a column's number, or a list of those for a vector or a series, with the index that was written on it.
  /// What names no output gives -1.
  Expr columns_of(const Expr& expr) const {
    if (expr.kind == Expr::Kind::Index) {
      Expr indexed = expr;
      indexed.args[0] = columns_of(expr.args[0]);
      return indexed.args[0].number < 0 ? indexed.args[0] : indexed;
    }
    return columns_named(expr.kind == Expr::Kind::Name ? expr.name : "", expr.at);
  }

  Expr columns_named(const std::string& name, const Position& at) const {
    Expr list{.kind = Expr::Kind::List, .at = at};
    if (const OutputLayout* output = reference::find_entry(lowered_.outputs, name)) {
      for (int i = 0; i < output->columns(); ++i)
        list.args.push_back({.at = at, .number = 1.0 * output->first_column + i});
      return output->times.empty() ? list.args[0] : list;
    }
    const auto has_element = [&] {
      const std::string element = fmt::format("{}[{}]", name, list.args.size());
      return std::ranges::any_of(lowered_.outputs,
                                 [&](const OutputLayout& output) { return output.name.starts_with(element); });
    };
    while (has_element()) list.args.push_back(columns_named(fmt::format("{}[{}]", name, list.args.size()), at));
    return list.args.empty() ? Expr{.at = at, .number = -1} : list;
  }

  /// `place` holds the first argument's columns, and gets the statistics in their place. `other` is the second
  /// argument: columns too, or probabilities. Two plain vectors go element by element.
  void fill(Expr& place, const Expr& other, const std::string& function, bool pairs_elements, int first = -1) {
    if (place.kind == Expr::Kind::Index) {
      for (std::size_t i = 1; i < place.args.size(); ++i) take_out_statistics(place.args[i]);
      return fill(place.args[0], other, function, false, first);
    }
    for (std::size_t i = 0; i < place.args.size(); ++i) {
      fill(place.args[i], pairs_elements && other.kind == Expr::Kind::List ? other.args.at(i) : other, function, false,
           first);
    }
    if (place.kind == Expr::Kind::List) return;
    if (first < 0 && (function == "cov" || function == "corr" || is_level(function))) {
      first = static_cast<int>(place.number);
      return fill(place = other, other, function, false, first);
    }
    Statistic& statistic = statistics_.emplace_back(Statistic{function, &place});
    const int column = static_cast<int>(place.number);
    if (!is_level(function)) return add_up(statistic, first < 0 ? column : first, column);
    statistic.p = place.number;
    const double in_tail = model_.weight
                               ? statistic.weighted.emplace(model_, lowered_, rows_, first).paths_beyond(statistic.p)
                               : sort_values(statistic, first);
    // An error that rests on the few values in a tail is itself uncertain.
    degrees_ = std::min(degrees_, std::max(std::sqrt(in_tail) / 2, 1.0));
  }

  /// Returns how many of them lie in the tail.
  double sort_values(Statistic& statistic, int column) const {
    const std::size_t width = lowered_.program.columns;
    for (std::size_t row = 0; row * width < rows_.size(); ++row) {
      if (!std::isnan(rows_[row * width + column]))
        statistic.sorted.emplace_back(rows_[row * width + column], row % kGroups);
    }
    std::ranges::sort(statistic.sorted);
    return std::min(statistic.p, 1 - statistic.p) * static_cast<double>(statistic.sorted.size());
  }

  bool is_conditional(int column) const { return WeightedSample(model_, lowered_, {}, column).is_conditional(); }

  static bool is_level(const std::string& function) {
    return function == "quantile" || function.ends_with("tail_mean");
  }

  Expr probabilities_of(const Expr& expr) const {
    const reference::Value levels = reference::evaluate_constant(model_, expr);
    Expr list{.kind = Expr::Kind::List, .at = expr.at};
    for (const double p : levels.elements()) list.args.push_back({.at = expr.at, .number = p});
    return levels.size() == 1 && expr.kind != Expr::Kind::List ? list.args[0] : list;
  }

  void take_out_statistics(Expr& expr) {
    static const std::set<std::string> functions = {"mean", "var",      "sd",        "cov",
                                                    "corr", "quantile", "tail_mean", "lower_tail_mean"};
    if (expr.kind == Expr::Kind::Call && functions.contains(expr.name) && !expr.args.empty()) {
      const bool is_hidden = is_level(expr.name) && (reference::find_entry(model_.functions, expr.name) ||
                                                     reference::find_entry(model_.tables, expr.name));
      if (const Expr columns = columns_of(expr.args.front()); columns.number >= 0 && !is_hidden) {
        const std::string function = expr.name;
        const Expr other = is_level(function) ? probabilities_of(expr.args.back()) : columns_of(expr.args.back());
        return fill(expr = columns, other, function, !is_level(function));
      }
    } else if (expr.kind == Expr::Kind::Name && !reference::find_entry(model_.parameters, expr.name)) {
      if (const Derived* other = reference::find_entry(model_.derived, expr.name)) {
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
    // Weights that need not add up to 1 would weigh an origin too.
    const bool is_ratio = !model_.weight || is_conditional(first) || is_conditional(second);
    for (std::size_t row = 0, counted = 0; row * width < rows_.size(); ++row) {
      const double a = rows_[row * width + first], b = rows_[row * width + second];
      if (std::isunordered(a, b)) continue;
      if (counted++ == 0 && is_ratio) std::tie(statistic.origin, second_origin) = std::pair(a, b);
      const double w = model_.weight ? rows_[row * width + lowered_.weight_column] : 1;
      margins[0].add(w * a);
      margins[1].add(w * b);
      const long double x = a - statistic.origin, y = b - second_origin;
      for (int i = 0;
           const long double term : {1.0L, is_ratio ? w : 1.0L, w * x, w * y, w * x * x, w * y * y, w * x * y}) {
        statistic.groups[row % kGroups][i++] += term;
      }
    }
    for (const RunningSums& margin : margins) {
      const Summary values = margin.summary();
      degrees_ = std::min(degrees_, statistic.function == "mean" ? mean_degrees(values) : variance_degrees(values));
    }
    if (!is_ratio && statistic.function != "mean" && !are_weights_normalised(lowered_, rows_)) degrees_ = 0;
  }

  const Model& model_;
  const LoweredModel& lowered_;
  std::span<const double> rows_;
  Expr expr_;
  std::vector<Statistic> statistics_;
  double degrees_ = kGroups - 1;
};

std::string element_name(const std::string& name, const reference::Value& whole, std::size_t i) {
  if (whole.is_matrix()) return fmt::format("{}[{}][{}]", name, i / whole.columns(), i % whole.columns());
  return whole.is_number() ? name : fmt::format("{}[{}]", name, i);
}

}  // namespace

std::vector<DerivedResult> jackknife_derived(const Model& model, const LoweredModel& lowered, const Derived& entry,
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
    results.push_back({element_name(entry.name, whole, i),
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
