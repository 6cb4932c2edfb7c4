#include "models/sbml/counting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/sbml/evaluate.hpp"
#include "models/sbml/net_rate.hpp"

namespace mcsim::sbml {
namespace {

/// A concentration times a size is whole only to within its rounding. 1e-12 is no count, though it is near 0.
bool is_count(double value) {
  const double whole = std::nearbyint(value);
  return whole >= 0 && whole < 0x1p53 && std::abs(value - whole) <= std::max(whole > 0 ? 1e-9 : 0, 1e-15 * whole);
}

void check_starts(const Scenario& scenario, Report& report) {
  for (const Variable& species : scenario.variables) {
    if (!species.is_counted || is_count(species.start)) continue;
    const bool can_be_scaled = !scenario.is_scaled && species.start > 0;
    const std::string start = scenario.draws(species.value.value()) ? "a draw" : fmt::format("{:g}", species.start);
    report.add(can_be_scaled ? Piece::NotInCounts : Piece::NotInFirings, species.line,
               fmt::format("'{}' starts at {}, which is not a whole number from 0 to 2^53", species.id, start));
    return;
  }
}

void notice_lost_species(const Scenario& scenario, Report& report) {
  for (const Variable& species : scenario.variables) {
    if (!species.is_counted || species.start != 0 || species.value.value().kind != Math::Kind::Round) continue;
    const double exact = evaluate(species.value.value().args.at(0), scenario);
    if (exact <= 0 || !std::isfinite(exact)) continue;
    report.add(Piece::Notice, species.line,
               fmt::format("'{}' starts at {:.3g} molecules, which rounds to 0", species.id, exact));
  }
}

void check_assignments(const Scenario& scenario, Report& report) {
  for (const Scenario::Event& event : scenario.events) {
    for (const Scenario::Assignment& assignment : event.assignments) {
      const Math amount = assignment.value * assignment.factor;
      if (!scenario.at(assignment.target).is_counted || scenario.varies(amount)) continue;
      if (is_count(evaluate(amount, scenario))) continue;
      report.add(Piece::NotInCounts, assignment.line,
                 fmt::format("an event sets '{}' to an amount that is not whole", assignment.target));
      return;
    }
  }
}

bool is_whole_constant(const Math& coefficient, const Scenario& scenario) {
  const auto is_fixed = [](const Variable* read) {
    return read->section != Variable::Section::State && read->section != Variable::Section::Inputs;
  };
  return !scenario.varies(coefficient) && std::ranges::all_of(scenario.reached_by(coefficient), is_fixed) &&
         is_count(evaluate(coefficient, scenario));
}

void check_coefficients(const Scenario& scenario, Report& report) {
  for (const Scenario::Reaction& reaction : scenario.reactions) {
    for (const auto* side : {&reaction.reactants, &reaction.products}) {
      for (const Scenario::Term& term : *side) {
        if (is_whole_constant(term.coefficient, scenario)) continue;
        report.add(
            Piece::NotInFirings, reaction.line,
            fmt::format("reaction '{}' does not change '{}' by a fixed whole number", reaction.name, term.species));
        return;
      }
    }
  }
}

void split_net_rates(Scenario& scenario, Report& report) {
  std::vector<Scenario::Reaction> one_way;
  std::vector<Report::Entry> doubts;
  for (const Scenario::Reaction& reaction : scenario.reactions) {
    const Directions directions = directions_of(reaction, scenario);
    if (directions.kind == Directions::Kind::Inseparable) {
      report.add(
          Piece::NotInFirings, reaction.law_line,
          fmt::format("the law of '{}' can be negative, and is not a forward rate less a backward one", reaction.name));
      return;
    }
    one_way.push_back(reaction);
    if (directions.kind == Directions::Kind::OneWay) continue;
    if (directions.is_in_doubt) {
      doubts.push_back({Piece::Notice, reaction.line,
                        fmt::format("the law of '{}' is taken for a forward rate less a backward one; if it is one "
                                    "rate, set reversible=\"false\"",
                                    reaction.name)});
    }
    one_way.back().propensity = directions.forward;
    Scenario::Reaction& reverse = one_way.emplace_back(reaction);
    reverse.name = scenario.fresh_name(reaction.name + "_reverse");
    reverse.comment.clear();
    reverse.propensity = directions.backward;
    std::swap(reverse.reactants, reverse.products);
  }
  if (!report.is_countable()) return;
  scenario.reactions = std::move(one_way);
  for (const auto& [kind, line, text] : doubts) report.add(kind, line, text);
}

}  // namespace

void count_molecules(Scenario& scenario, Report& report) {
  check_starts(scenario, report);
  (scenario.is_scaled ? notice_lost_species : check_assignments)(scenario, report);
  check_coefficients(scenario, report);
  split_net_rates(scenario, report);
}

}  // namespace mcsim::sbml
