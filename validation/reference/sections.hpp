// The writers of a script's parts, each from its own sections of the model.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "validation/reference/resolver.hpp"
#include "validation/reference/script.hpp"

namespace mcsim::reference {

/// Holds what all the writers share.
class SectionWriter {
 public:
  SectionWriter(const Model& model, Script& script, Resolver& resolver)
      : model_(model), script_(script), resolver_(resolver) {}

 protected:
  std::optional<double> number(const std::optional<Expr>& expr) {
    return expr ? std::optional(resolver_.constant(*expr).number()) : std::nullopt;
  }

  Vector list(const Expr& expr) {
    const Value value = resolver_.constant(expr);
    return {value.elements().begin(), value.elements().end()};
  }

  static Schedule schedule_of(Vector times) {
    std::ranges::sort(times);
    return {std::move(times)};
  }

  /// The entry is an Event or a Decision.
  template <class Entry>
  Schedule times_of(const Entry& entry) {
    if (entry.times) return schedule_of(list(*entry.times));
    const auto every = number(entry.every);
    if (!every) return {};
    return {.ticks = Ticks(number(entry.from).value_or(script_.grid.first().t + *every), *every)};
  }

  Variable& variable(const std::string& name) { return *std::ranges::find(script_.variables, name, &Variable::name); }

  const Model& model_;
  Script& script_;
  Resolver& resolver_;
};

void write_copulas(const SectionWriter& shared);
Cholesky brownian_factor(const SectionWriter& shared, const std::vector<Increment>& brownian);
void write_sde(const SectionWriter& shared);
/// The events must have been written. `readings` are the times that the outputs name.
void write_network(const SectionWriter& shared, Schedule readings);
void write_learners(const SectionWriter& shared, const Sights& sights);

}  // namespace mcsim::reference
