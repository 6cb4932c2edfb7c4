#include "models/lower/language/group_laws.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "rng/math.hpp"

namespace mcsim {

void GroupLaws::add_row(Row row, std::optional<FixedCall> law) {
  if (law) {
    std::vector<std::vector<double>> values;
    for (const FixedCall::Argument& argument : law->arguments) values.push_back(argument.values);
    const auto [found, is_new] = law_numbers_.try_emplace({law->call.name, law->call.keywords, std::move(values)},
                                                          static_cast<int>(laws_.size()));
    if (is_new) laws_.push_back(std::move(*law));
    row.law = found->second;
  }
  rows_.push_back(std::move(row));
}

bool GroupLaws::needs_laws(Measure measure, std::size_t i, std::size_t j) const {
  if (measure == Measure::Pearson) return !(kind_.is_gaussian() && rows_[i].is_normal && rows_[j].is_normal);
  return measure != Measure::Unsaid && (rows_[i].is_discrete || rows_[j].is_discrete);
}

double GroupLaws::least_parameter() const {
  return kind_.family == CopulaFamily::Gumbel || (kind_.is_archimedean() && rows_.size() > 2) ? 0 : -1;
}

MeasuredInput& GroupLaws::measured(Measure measure, std::size_t row) {
  const std::pair key(measure, rows_[row].law);
  if (const auto found = measured_.find(key); found != measured_.end()) return found->second;
  return measured_.try_emplace(key, tabulate_marginal(laws_[key.second]), measure, kind_).first->second;
}

double GroupLaws::continuous_parameter(Measure measure, double stated) {
  if (measure == Measure::Spearman) return from_spearman_(stated);
  if (measure != Measure::Kendall || kind_.is_archimedean() || std::abs(stated) == 1) return stated;
  return rng::sin(std::numbers::pi / 2 * stated);
}

double GroupLaws::solved_parameter(Measure measure, std::size_t i, std::size_t j, double stated, const Position& at) {
  MeasuredInput& first = measured(measure, i);
  MeasuredInput& second = measured(measure, j);
  // Any parameter does for a constant, which a sweep may well pass through.
  if (first.is_constant() || second.is_constant()) return continuous_parameter(measure, stated);
  if (!first.has_correlation() || !second.has_correlation()) {
    throw InputError(at,
                     fmt::format("'{}' has no Pearson correlation, since its variance is infinite or lies too far out "
                                 "in its tail",
                                 rows_[first.has_correlation() ? j : i].name),
                     "state a rank correlation, with measure: spearman or kendall");
  }
  constexpr double kSlack = 1e-4;
  const double least = first.correlation_with(second, least_parameter());
  const double most = first.correlation_with(second, 1);
  if (stated < least - kSlack || stated > most + kSlack) {
    throw InputError(
        at,
        fmt::format("'{}' and '{}' cannot have a {} correlation of {}: they can reach from {:.4f} to {:.4f}",
                    rows_[i].name, rows_[j].name, name_of(measure), stated, least, most),
        "their laws set this range; with no 'measure', the number is the copula's own");
  }
  return first.parameter_for(second, stated, least_parameter());
}

double GroupLaws::parameter_for(Measure measure, std::size_t i, std::size_t j, double stated, const Position& at) {
  if (measure == Measure::Unsaid || (stated == 0 && !kind_.t_df)) return stated;
  if (!needs_laws(measure, i, j) || !knows_laws(i, j)) return continuous_parameter(measure, stated);
  if (rows_[i].law > rows_[j].law) std::swap(i, j);
  const std::tuple key(measure, rows_[i].law, rows_[j].law, stated);
  if (const auto found = parameters_.find(key); found != parameters_.end()) return found->second;
  return parameters_[key] = solved_parameter(measure, i, j, stated, at);
}

double GroupLaws::correlation_at(Measure measure, std::size_t i, std::size_t j, double parameter) {
  constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
  if (measure == Measure::Pearson && !knows_laws(i, j)) return kUnknown;
  if (!needs_laws(measure, i, j) || !knows_laws(i, j)) {
    double low = -1;
    double high = 1;
    if (continuous_parameter(measure, parameter) == parameter) return parameter;
    while (high - low > 1e-9)
      (continuous_parameter(measure, (low + high) / 2) < parameter ? low : high) = (low + high) / 2;
    return high;
  }
  const auto [found, is_new] = correlations_.try_emplace({measure, rows_[i].law, rows_[j].law, parameter}, kUnknown);
  MeasuredInput& first = measured(measure, i);
  MeasuredInput& second = measured(measure, j);
  if (is_new && first.has_correlation() && second.has_correlation())
    found->second = first.correlation_with(second, parameter);
  return found->second;
}

}  // namespace mcsim
