// Reading an SBML file, and refusing what has no place in a network of discrete reactions.
#pragma once

#include <sbml/SBMLTypes.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

LIBSBML_CPP_NAMESPACE_USE;  // some builds of libSBML have a namespace

namespace mcsim::sbml {

struct Refusal : std::runtime_error {
  Refusal(unsigned at, const std::string& message) : std::runtime_error(message), line(at) {}
  unsigned line;
};

/// "`what` is not supported", at the element's line.
[[noreturn]] void refuse(const SBase& element, std::string_view what, std::string_view hint = {});

/// Has a model, whose rules are all assignment rules and whose reactions have a law. Throws Refusal.
std::unique_ptr<SBMLDocument> read_document(const char* file);

template <class Element>
std::vector<const Element*> all(const ListOf* list) {
  std::vector<const Element*> elements;
  for (unsigned i = 0; i < list->size(); ++i) elements.push_back(static_cast<const Element*>(list->get(i)));
  return elements;
}

/// The reactants, then the products.
std::vector<const SpeciesReference*> participants(const Reaction& reaction);

}  // namespace mcsim::sbml
