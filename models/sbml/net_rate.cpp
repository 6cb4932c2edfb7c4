#include "models/sbml/net_rate.hpp"

#include <map>
#include <utility>

#include "models/syntax/parse.hpp"

namespace mcsim::sbml {
namespace {

/// What is known of a part of a law. A product is a species of which the reaction makes more than it takes.
struct Form {
  bool negative = false;
  bool reads_species = false;
  bool grows = false;       ///< with a product
  bool difference = false;  ///< of terms, times constants at most
  bool subtracts = false;   ///< a difference, times anything, in which a negative term grows with a product
  bool adds = false;        ///< likewise, a positive term
};
using Forms = std::vector<Form>;

Form negated(Form form) {
  form.negative = !form.negative;
  if (form.difference || form.subtracts || form.adds) form.negative = false;
  std::swap(form.subtracts, form.adds);
  return form;
}

/// Of a function whose shape does not matter.
Form opaque(const Forms& parts) {
  Form form;
  for (const Form& part : parts) {
    form.reads_species |= part.reads_species;
    form.grows |= part.grows;
  }
  return form;
}

Form sum_of(const Forms& terms) {
  Form form = opaque(terms);
  std::size_t negatives = 0;
  for (const Form& term : terms) negatives += term.negative ? 1 : 0;
  const bool mixed = negatives > 0 && negatives < terms.size();
  form.negative = negatives > 0 && !mixed;
  for (const Form& term : terms) {
    form.difference |= mixed || term.difference;
    form.subtracts |= term.subtracts || (mixed && term.grows && term.negative);
    form.adds |= term.adds || (mixed && term.grows && !term.negative);
  }
  return form;
}

/// Two factors that fall with a product count the pairs of something that is conserved.
Form product_of(const Forms& factors) {
  Form form = opaque(factors);
  int with_species = 0, falling = 0, rising = 0;
  bool negative = false;
  for (const Form& factor : factors) {
    with_species += factor.reads_species ? 1 : 0;
    falling += factor.subtracts ? 1 : 0;
    rising += factor.adds ? 1 : 0;
    negative = negative != factor.negative;
  }
  for (const Form& factor : factors) {
    form.difference |= factor.difference && with_species == (factor.reads_species ? 1 : 0);
  }
  form.subtracts = falling == 1;
  form.adds = rising == 1;
  return negative ? negated(form) : form;
}

class LawReader {
 public:
  using Names = std::map<std::string, Form>;

  LawReader(const Reaction& reaction, const Model& model) : model_(model) {
    for (const auto* term : all<SpeciesReference>(reaction.getListOfReactants())) {
      made_[term->getSpecies()] -= term->getStoichiometry();
    }
    for (const auto* term : all<SpeciesReference>(reaction.getListOfProducts())) {
      made_[term->getSpecies()] += term->getStoichiometry();
    }
  }

  /// Math that is circular, too deep or too large is cut short here, and refused when it is translated.
  Form read(const ASTNode* math, const Names& locals, int depth) {
    if (!math || depth > kMaxExpressionDepth || --nodes_left_ < 0) return {};
    if (math->isNumber()) return {.negative = math->getValue() < 0};
    const ASTNodeType_t type = math->getType();
    const std::string name = math->getName() ? math->getName() : "";
    if (type == AST_NAME) return locals.contains(name) ? locals.at(name) : global(name, depth);
    Forms parts;
    for (unsigned i = 0; i < math->getNumChildren(); ++i) parts.push_back(read(math->getChild(i), locals, depth + 1));
    if (type == AST_FUNCTION) return call(name, parts, depth);
    if (parts.empty()) return {};
    if (type == AST_MINUS) parts.back() = negated(parts.back());
    if (type == AST_MINUS || type == AST_PLUS) return sum_of(parts);
    if (type == AST_TIMES) return product_of(parts);
    Form form = opaque(parts);
    if (type == AST_DIVIDE) {
      parts[0].reads_species = form.reads_species;
      return parts.back().negative ? negated(parts[0]) : parts[0];
    }
    for (std::size_t i = 0; type == AST_FUNCTION_PIECEWISE && i < parts.size(); i += 2) {
      // A value under a condition on the species may be cut off at 0 by it.
      const bool guarded = parts.size() > 1 && parts[i + 1 < parts.size() ? i + 1 : i - 1].reads_species;
      form.subtracts |= parts[i].subtracts && !guarded;
    }
    return form;
  }

 private:
  Form global(const std::string& id, int depth) {
    const Rule* rule = model_.getRule(id);
    const Parameter* parameter = model_.getParameter(id);
    Form form = rule ? read(rule->getMath(), {}, depth + 1) : Form{.negative = parameter && parameter->getValue() < 0};
    form.reads_species |= model_.getSpecies(id) != nullptr;
    form.grows |= made_[id] > 0;
    return form;
  }

  Form call(const std::string& id, const Forms& arguments, int depth) {
    const FunctionDefinition* function = model_.getFunctionDefinition(id);
    if (!function) return {};
    Names names;
    for (unsigned i = 0; i < function->getNumArguments() && i < arguments.size(); ++i) {
      if (const char* name = function->getArgument(i)->getName()) names[name] = arguments[i];
    }
    return read(function->getBody(), names, depth + 1);
  }

  const Model& model_;
  std::map<std::string, double> made_;
  int nodes_left_ = 100'000;
};

}  // namespace

bool has_net_rate(const Reaction& reaction, const Model& model) {
  const KineticLaw& law = *reaction.getKineticLaw();
  LawReader::Names locals;
  for (const auto* local : all<Parameter>(law.getListOfParameters())) {
    locals[local->getId()] = {.negative = local->getValue() < 0};
  }
  const Form form = LawReader(reaction, model).read(law.getMath(), locals, 0);
  return form.difference || form.subtracts;
}

}  // namespace mcsim::sbml
