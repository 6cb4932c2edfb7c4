#include "models/sbml/units.hpp"

#include <fmt/core.h>

#include <cmath>
#include <string>

namespace mcsim::sbml {
namespace {

constexpr double kMoleculesInMole = 6.02214076e23;

/// Gives the words for a unit, or none if it is a molecule, a plain number or not defined.
std::string unless_molecules(const std::string& id, const Model& model) {
  const UnitDefinition* definition = model.getUnitDefinition(id);
  if (!definition) {
    return id == "mole" || id == "avogadro" ? "moles" : id == "gram" || id == "kilogram" ? "units of mass" : "";
  }
  double molecules = 1;
  bool has_moles = false;
  for (const auto* unit : all<Unit>(definition->getListOfUnits())) {
    if (unit->isGram() || unit->isKilogram()) return "units of mass";
    const bool is_mole = unit->isMole() || unit->isAvogadro();
    const double multiplier = std::isnan(unit->getMultiplier()) ? 1 : unit->getMultiplier();
    const double exponent = std::isnan(unit->getExponentAsDouble()) ? 1 : unit->getExponentAsDouble();
    const double power = unit->isSetScale() ? std::pow(10.0, unit->getScale()) : 1;
    molecules *= std::pow(multiplier * power * (is_mole ? kMoleculesInMole : 1), exponent);
    has_moles = has_moles || is_mole;
  }
  // Some files spell a molecule as 1.66e-24 moles.
  if (!has_moles || std::abs(molecules - 1) < 0.01) return {};
  return fmt::format("moles, with {:.4g} molecules in a unit", molecules);
}

}  // namespace

void report_declared_moles(const Model& model, const Symbols& symbols, Report& report) {
  const auto declares = [&](const std::string& id, const SBase& user) {
    const std::string words = unless_molecules(id, model);
    const SBase* definition = model.getUnitDefinition(id);
    if (words.empty()) return false;
    report.add(Piece::NotInCounts, (definition ? definition : &user)->getLine(), "it declares its amounts in " + words);
    return true;
  };
  bool has_counts = false;
  for (const Symbol& symbol : symbols.in_order()) {
    if (!symbol.variable->is_counted) continue;
    has_counts = true;
    const auto& species = dynamic_cast<const Species&>(*symbol.element);
    const bool is_declared = species.isSetSubstanceUnits()
                                 ? declares(species.getSubstanceUnits(), species)
                                 : declares(model.getLevel() > 2 ? model.getSubstanceUnits() : "substance", model);
    if (is_declared) return;
  }
  if (has_counts && model.getLevel() > 2) declares(model.getExtentUnits(), model);
}

}  // namespace mcsim::sbml
