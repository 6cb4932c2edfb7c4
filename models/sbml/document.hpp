// Parses an SBML file, and refuses the parts of SBML that mcsim cannot run.
#pragma once

#include <sbml/SBMLTypes.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/sbml/report.hpp"

LIBSBML_CPP_NAMESPACE_USE;  // some builds of libSBML have a namespace

namespace mcsim::sbml {

/// A draw of the package `distrib` comes as a call of a function whose name is this and the law's. No id has a colon.
constexpr std::string_view kDrawPrefix = "distrib:";

/// Gives a document of Level 2 or 3 with a model, or null if the faults leave nothing to look at.
std::unique_ptr<SBMLDocument> read_document(std::string xml, Report& report);

template <class Element>
std::vector<const Element*> all(const ListOf* list) {
  std::vector<const Element*> elements;
  for (unsigned i = 0; i < list->size(); ++i) elements.push_back(static_cast<const Element*>(list->get(i)));
  return elements;
}

/// The reactants, then the products.
std::vector<const SpeciesReference*> participants(const Reaction& reaction);

}  // namespace mcsim::sbml
