#include "models/sbml/document.hpp"

#include <fmt/core.h>
#include <sbml/extension/SBasePlugin.h>

#include <algorithm>
#include <cmath>

#include "models/sbml/net_rate.hpp"

namespace mcsim::sbml {
namespace {

/// libSBML has read these as their authors meant them. Early Level 3 files lack an event's flags.
bool is_harmless(const SBMLError& error) {
  constexpr unsigned kHarmless[] = {MissingXMLDecl, MissingXMLEncoding, NotUTF8, AllowedAttributesOnEvent,
                                    AllowedAttributesOnTrigger};
  const bool optional_package = error.getPackage() != "core" && !error.getPackage().empty();
  return optional_package || std::ranges::count(kHarmless, error.getErrorId()) > 0 ||
         !(error.isError() || error.isFatal());
}

void refuse_packages(SBMLDocument& document) {
  const auto refuse_package = [&](const std::string& name) {
    refuse(document, fmt::format("the required package '{}'", name), name == "comp" ? "flatten the model first" : "");
  };
  for (unsigned i = 0; document.getLevel() > 2 && i < document.getNumPlugins(); ++i) {
    const std::string name = document.getPlugin(i)->getPackageName();
    // libSBML treats the operators that Version 2 added as a package.
    if (name != "l3v2extendedmath" && document.getPackageRequired(name)) refuse_package(name);
  }
  for (int i = 0; i < document.getNumUnknownPackages(); ++i) {
    if (document.getPackageRequired(document.getUnknownPackageURI(i))) {
      refuse_package(document.getUnknownPackagePrefix(i));
    }
  }
}

void refuse_errors(const SBMLDocument& document) {
  for (unsigned i = 0; i < document.getNumErrors(); ++i) {
    const SBMLError& error = *document.getError(i);
    if (is_harmless(error)) continue;
    // The last line of the long message has the particulars.
    std::string details = error.getMessage();
    details.erase(details.find_last_not_of(" \n") + 1);
    details.erase(0, details.find_first_not_of(' ', details.rfind('\n') + 1));
    throw Refusal(error.getLine(), fmt::format("this is not valid SBML: {}\n{}", error.getShortMessage(), details));
  }
}

void check_stoichiometry(const SpeciesReference& term, const Reaction& reaction, const Model& model) {
  const std::string whose = fmt::format("of '{}' in reaction '{}'", term.getSpecies(), reaction.getId());
  if (term.isSetStoichiometryMath() || (term.isSetId() && model.getInitialAssignment(term.getId())) ||
      (term.isSetId() && model.getRule(term.getId()))) {
    refuse(term, "the variable stoichiometry " + whose);
  }
  const double count = term.getStoichiometry();
  if (std::isnan(count)) throw Refusal(term.getLine(), fmt::format("the stoichiometry {} is missing", whose));
  if (count < 0 || count != std::floor(count) || term.getDenominator() != 1) {
    refuse(term, fmt::format("the stoichiometry {} {}", count / term.getDenominator(), whose),
           "a reaction takes and makes whole molecules");
  }
}

void check_reaction(const Reaction& reaction, const Model& model) {
  const std::string& id = reaction.getId();
  if (reaction.isSetFast() && reaction.getFast()) refuse(reaction, fmt::format("the fast reaction '{}'", id));
  if (!reaction.isSetKineticLaw() || !reaction.getKineticLaw()->isSetMath()) {
    throw Refusal(reaction.getLine(), fmt::format("reaction '{}' has no kinetic law", id));
  }
  // In Level 2 a reaction that does not say is reversible, which its author seldom meant: there the law decides.
  struct Declared : Reaction {
    static constexpr auto flag() { return &Declared::mExplicitlySetReversible; }
  };
  const bool declared = reaction.getLevel() > 2 || reaction.*Declared::flag();
  if (reaction.getReversible() && (declared || has_net_rate(reaction, model))) {
    refuse(reaction, fmt::format("the reversible reaction '{}'", id),
           "a net rate does not say how often each direction fires: split it into two reactions, or set "
           "reversible=\"false\" if it runs one way");
  }
  for (const SpeciesReference* term : participants(reaction)) check_stoichiometry(*term, reaction, model);
}

void check_model(const Model& model) {
  if (model.isSetConversionFactor()) refuse(model, "a conversion factor");
  for (const auto* species : all<Species>(model.getListOfSpecies())) {
    if (species->isSetConversionFactor()) {
      refuse(*species, fmt::format("the conversion factor of '{}'", species->getId()));
    }
  }
  for (const auto* rule : all<Rule>(model.getListOfRules())) {
    if (rule->isAlgebraic()) refuse(*rule, "an algebraic rule");
    if (rule->isRate()) refuse(*rule, fmt::format("the rate rule for '{}'", rule->getVariable()));
  }
  if (model.getNumConstraints() > 0) refuse(*model.getConstraint(0), "a constraint");
  for (const auto* reaction : all<Reaction>(model.getListOfReactions())) check_reaction(*reaction, model);
  for (const auto* event : all<Event>(model.getListOfEvents())) {
    if (event->isSetDelay()) refuse(*event->getDelay(), "an event's delay");
    if (event->isSetPriority()) refuse(*event->getPriority(), "an event's priority");
    if (!event->isSetTrigger()) throw Refusal(event->getLine(), "this event has no trigger");
  }
}

}  // namespace

void refuse(const SBase& element, std::string_view what, std::string_view hint) {
  throw Refusal(element.getLine(), fmt::format("{} is not supported\n{}", what, hint));
}

std::vector<const SpeciesReference*> participants(const Reaction& reaction) {
  auto terms = all<SpeciesReference>(reaction.getListOfReactants());
  for (const auto* product : all<SpeciesReference>(reaction.getListOfProducts())) terms.push_back(product);
  return terms;
}

std::unique_ptr<SBMLDocument> read_document(const char* file) {
  std::unique_ptr<SBMLDocument> document(readSBMLFromFile(file));
  if (document->getLevel() == 1) refuse(*document, "SBML Level 1", "convert the file to Level 2 or 3");
  refuse_packages(*document);
  refuse_errors(*document);
  if (!document->isSetModel()) throw Refusal(document->getLine(), "this SBML file holds no model");
  check_model(*document->getModel());
  return document;
}

}  // namespace mcsim::sbml
