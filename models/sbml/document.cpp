#include "models/sbml/document.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcsim::sbml {
namespace {

/// Most builds of libSBML lack the package `distrib`, so its symbols become plain names. Every line keeps its number.
std::string with_draws_as_calls(std::string_view xml) {
  constexpr std::string_view kAddress = "http://www.sbml.org/sbml/symbols/distrib/";
  constexpr std::string_view kTag = "csymbol";
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = xml.find(kAddress); at != xml.npos; at = xml.find(kAddress, std::max(at + 1, copied))) {
    const std::size_t open = xml.rfind('<', at);
    const std::size_t tag_end = xml.find('>', at);
    if (open == xml.npos || open < copied || tag_end == xml.npos) continue;
    const std::string_view tag = xml.substr(open + 1, xml.find_first_of(" \t\r\n>", open) - open - 1);
    const std::size_t close = xml[tag_end - 1] == '/' ? tag_end : xml.find('>', tag_end + 1);
    if (!tag.ends_with(kTag) || close == xml.npos) continue;
    const std::string_view law = xml.substr(at + kAddress.size(), xml.find_first_of("\"'", at) - at - kAddress.size());
    result += xml.substr(copied, open - copied);
    result += fmt::format("<{0}ci>{1}{2}</{0}ci>", tag.substr(0, tag.size() - kTag.size()), kDrawPrefix, law);
    result.append(std::ranges::count(xml.substr(open, close - open), '\n'), '\n');
    copied = close + 1;
  }
  return result.append(xml.substr(copied));
}

/// libSBML reads a string as it reads a file only if that starts with a declaration, and else adds a line.
std::string with_declaration(std::string xml) {
  if (xml.starts_with("\xEF\xBB\xBF")) xml.erase(0, 3);
  return xml.starts_with("<?xml") ? xml : "<?xml version=\"1.0\" encoding=\"UTF-8\"?>" + xml;
}

/// These are about what changes no number: markup, units, other packages' attributes, and flags with a plain default.
bool is_harmless(const SBMLError& error) {
  constexpr unsigned kHarmless[] = {MissingXMLDecl,         MissingXMLEncoding,      NotUTF8,
                                    RequiredPackagePresent, AllowedAttributesOnSBML, InvalidMetaidSyntax,
                                    InvalidSBOTermSyntax,   InvalidUnitIdSyntax,     AllowedAttributesOnUnit,
                                    EmptyListElement,       EmptyListOfUnits,        EmptyListInReaction,
                                    EmptyListInKineticLaw,  MissingEventAssignment,  MissingTriggerInEvent,
                                    NoReactantsOrProducts};
  const unsigned id = error.getErrorId();
  const bool is_of_package = error.getPackage() != "core" && !error.getPackage().empty();
  const bool is_of_markup = (id >= MissingAnnotationNamespace && id <= MultipleAnnotations) ||
                            (id >= NotesNotInXHTMLNamespace && id <= OnlyOneNotesElementAllowed);
  if (!(error.isError() || error.isFatal()) || is_of_package || is_of_markup) return true;
  if (std::ranges::count(kHarmless, id) > 0) return true;
  const std::string& message = error.getMessage();
  const std::string_view details = std::string_view(message).substr(message.rfind('\n', message.size() - 2) + 1);
  const auto mentions = [&](std::string_view word) { return details.find(word) != details.npos; };
  if (mentions("layout") || mentions("Layout") || mentions("render") || mentions("Render")) return true;
  constexpr std::string_view kFlags[] = {"'constant'",   "'boundaryCondition'", "'hasOnlySubstanceUnits'",
                                         "'reversible'", "'initialValue'",      "'useValuesFromTriggerTime'",
                                         "'fast'",       "'persistent'"};
  return mentions("missing") && std::ranges::any_of(kFlags, mentions);
}

void refuse_errors(const SBMLDocument& document, Report& report) {
  for (unsigned i = 0; i < document.getNumErrors(); ++i) {
    const SBMLError& error = *document.getError(i);
    if (is_harmless(error)) continue;
    // The last line of the long message has the particulars.
    std::string details = error.getMessage();
    details.erase(details.find_last_not_of(" \n") + 1);
    details.erase(0, details.find_first_not_of(' ', details.rfind('\n') + 1));
    report.fault(error.getLine(), fmt::format("this is not valid SBML: {}\n{}", error.getShortMessage(), details));
  }
}

/// Kinetic models use `fbc` too, for no more than the charges and formulas of their species.
bool balances_fluxes(const SBMLDocument& document, std::string_view xml) {
  const auto lacks_law = [](const Reaction* reaction) { return !reaction->isSetKineticLaw(); };
  return xml.find(":listOfObjectives") != xml.npos || xml.find("FluxBound") != xml.npos || !document.isSetModel() ||
         std::ranges::any_of(all<Reaction>(document.getModel()->getListOfReactions()), lacks_law);
}

/// A package is known by its address, since a file may give it any prefix.
void refuse_packages(SBMLDocument& document, std::string_view xml, Report& report) {
  constexpr std::string_view kPackages = "http://www.sbml.org/sbml/level3/version";
  const XMLNamespaces* spaces = document.getNamespaces();
  for (int i = 0; document.getLevel() > 2 && spaces && i < spaces->getNumNamespaces(); ++i) {
    const std::string address = spaces->getURI(i);
    if (!address.starts_with(kPackages) || address.size() < kPackages.size() + 2) continue;
    std::string name = address.substr(kPackages.size() + 2);
    name.erase(std::min(name.find('/'), name.size()));
    const std::string what = fmt::format("the package '{}'", name);
    if (name == "comp") {
      report.refuse(document.getLine(), what, "flatten the model first");
    } else if (name == "fbc" && balances_fluxes(document, xml)) {
      report.refuse(document.getLine(), what, "a flux balance is an optimisation, and has no course in time");
    } else if (name != "core" && name != "distrib" && name != "layout" && name != "render" &&
               document.getPackageRequired(address)) {
      report.refuse(document.getLine(), what);
    }
  }
}

void refuse_constructs(const Model& model, Report& report) {
  for (const auto* rule : all<Rule>(model.getListOfRules())) {
    if (rule->isAlgebraic() && rule->isSetMath()) {
      report.refuse(rule->getLine(), "an algebraic rule", "solve it for one variable, and write an assignment rule");
    }
  }
  for (const auto* reaction : all<Reaction>(model.getListOfReactions())) {
    if (reaction->isSetFast() && reaction->getFast()) {
      report.refuse(reaction->getLine(), fmt::format("the fast reaction '{}'", reaction->getId()),
                    "set fast=\"false\", and give it large rate constants");
    }
  }
}

/// A draft of `distrib` put a law inside a function definition, whose own math is then only a stand-in.
void refuse_draft_draws(std::string_view xml, Report& report) {
  const std::size_t at = xml.find(":drawFromDistribution");
  if (at == xml.npos) return;
  report.refuse(1 + std::ranges::count(xml.substr(0, at), '\n'), "drawFromDistribution, of a draft of 'distrib',",
                "write the draw as the released package does, with a csymbol");
}

}  // namespace

std::vector<const SpeciesReference*> participants(const Reaction& reaction) {
  auto terms = all<SpeciesReference>(reaction.getListOfReactants());
  for (const auto* product : all<SpeciesReference>(reaction.getListOfProducts())) terms.push_back(product);
  return terms;
}

std::unique_ptr<SBMLDocument> read_document(std::string xml, Report& report) {
  xml = with_declaration(with_draws_as_calls(xml));
  std::unique_ptr<SBMLDocument> document(readSBMLFromString(xml.c_str()));
  refuse_errors(*document, report);
  const bool is_valid = !report.has(Piece::Fault);
  refuse_packages(*document, xml, report);
  refuse_draft_draws(xml, report);
  if (!document->isSetModel()) {
    if (is_valid) report.fault(document->getLine(), "this SBML file holds no model");
    return nullptr;
  }
  refuse_constructs(*document->getModel(), report);
  if (is_valid && document->getLevel() == 1 && !document->setLevelAndVersion(2, 4, false)) {
    report.fault(document->getLine(), "libSBML cannot convert this file from Level 1 to Level 2");
    return nullptr;
  }
  return is_valid ? std::move(document) : nullptr;
}

}  // namespace mcsim::sbml
