#include "models/sbml/mathml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "models/sbml/formula.hpp"
#include "models/sbml/laws.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim::sbml {
namespace {

constexpr long kMostNodes = 1'000'000;
/// YAML takes no longer key, so a function with more in its head is written out where it is called.
constexpr std::size_t kLongestKey = 1000;

std::string name_of(const ASTNode& node) { return node.getName() ? node.getName() : ""; }

/// Gives the last part of the address that the function's annotation of that name points to.
std::string annotated(const FunctionDefinition& definition, const std::string& kind) {
  const XMLNode* annotation = definition.getAnnotation();
  for (unsigned i = 0; annotation && i < annotation->getNumChildren(); ++i) {
    const XMLNode& child = annotation->getChild(i);
    if (child.getURI() != "http://sbml.org/annotations/" + kind) continue;
    const std::string address = child.getAttrValue("definition");
    return address.empty() ? "unnamed" : address.substr(address.rfind('/') + 1);
  }
  return {};
}

/// Wikipedia's "Log-normal_distribution" and UncertML's "log-normal" are the package's "lognormal".
std::string law_of_page(const std::string& page) {
  std::string name;
  for (const unsigned char c : page) {
    if (std::isalpha(c) != 0) name += static_cast<char>(std::tolower(c));
  }
  for (const std::string_view filler : {"distribution", "continuous", "truncated"}) {
    if (const std::size_t at = name.find(filler); at != name.npos) name.erase(at, filler.size());
  }
  return name == "chisquared" ? "chisquare" : name.empty() ? page : name;
}

/// A function of the file must not hide one that our draws call.
bool hides_law(const std::string& id) {
  return std::ranges::any_of(kLaws, [&](const Law& law) { return std::string_view(law.call).starts_with(id + "("); });
}

Math literal(const ASTNode& node) {
  if (node.getType() == AST_INTEGER) return number(static_cast<double>(node.getInteger()));
  if (node.getType() == AST_RATIONAL) {
    return operation(AST_DIVIDE, {number(static_cast<double>(node.getNumerator())),
                                  number(static_cast<double>(node.getDenominator()))});
  }
  // libSBML would multiply by a power of ten, and round twice.
  const std::string mantissa = fmt::format("{}", node.getMantissa());
  if (node.getType() != AST_REAL_E || mantissa.find_first_of("ein") != mantissa.npos) return number(node.getReal());
  return number(std::strtod(fmt::format("{}e{}", mantissa, node.getExponent()).c_str(), nullptr));
}

}  // namespace

MathReader::MathReader(const Model& model, Symbols& symbols, Scenario& scenario, Report& report)
    : symbols_(symbols), scenario_(scenario), report_(report) {
  const auto definitions = all<FunctionDefinition>(model.getListOfFunctionDefinitions());
  const XMLNamespaces* spaces = model.getSBMLDocument()->getNamespaces();
  for (int i = 0; spaces && i < spaces->getNumNamespaces(); ++i) {
    may_draw_ = may_draw_ || spaces->getURI(i).find("/distrib/") != std::string::npos;
  }
  for (const FunctionDefinition* definition : definitions) {
    const std::string page = annotated(*definition, "distribution");
    functions_[definition->getId()] = {definition, law_of_page(page),
                                       annotated(*definition, "symbols") == "Derivative"};
    may_draw_ = may_draw_ || !page.empty();
  }
  for (const FunctionDefinition* definition : definitions) define(functions_.at(definition->getId()), 0);
}

/// A function that is not self-contained has no entry, so its faults count only where it is called.
void MathReader::define(Function& function, int depth) {
  if (std::exchange(function.is_looked_at, true) || !function.law.empty() || function.is_rate_of) return;
  const FunctionDefinition& definition = *function.definition;
  if (!definition.getBody() || !is_self_contained(*definition.getBody(), definition, depth)) return;
  const std::string& id = definition.getId();
  Variable entry{.name = is_reserved(id) || (may_draw_ && hides_law(id)) ? scenario_.fresh_name(id) : id,
                 .comment = definition.getName(),
                 .line = definition.getLine(),
                 .section = Variable::Section::Functions};
  Scope scope{definition};
  for (unsigned i = 0; i < definition.getNumArguments(); ++i) {
    const std::string written = name_of(*definition.getArgument(i));
    const bool clashes = is_reserved(written) || functions_.contains(written) || written.ends_with('_');
    const std::string& name =
        entry.arguments.emplace_back(clashes ? scenario_.fresh_name(written + "_argument") : written);
    scope.arguments[written] = {{.kind = Math::Kind::Argument, .name = name}};
  }
  std::size_t head = entry.name.size();
  for (const std::string& name : entry.arguments) head += name.size() + 2;
  if (head > kLongestKey) return;
  nodes_left_ = kMostNodes;
  entry.value = read(*definition.getBody(), scope, 0);
  function.name = scenario_.add(std::move(entry)).name;
}

bool MathReader::is_self_contained(const ASTNode& node, const FunctionDefinition& definition, int depth) {
  const ASTNodeType_t type = node.getType();
  if (depth > kMaxExpressionDepth || type == AST_FUNCTION_DELAY || type == AST_FUNCTION_RATE_OF) return false;
  if (type == AST_NAME) return definition.getArgument(name_of(node)) != nullptr;
  if (type == AST_FUNCTION && !name_of(node).starts_with(kDrawPrefix)) {
    const auto called = functions_.find(name_of(node));
    if (called == functions_.end()) return false;
    define(called->second, depth + 1);
    if (called->second.name.empty() && called->second.law.empty()) return false;
  }
  for (unsigned i = 0; i < node.getNumChildren(); ++i) {
    if (!is_self_contained(*node.getChild(i), definition, depth + 1)) return false;
  }
  return true;
}

Math MathReader::read(const ASTNode& math, const SBase& element) {
  nodes_left_ = kMostNodes;
  return read(math, {element}, 0);
}

Math MathReader::refused(const Scope& scope, const std::string& what, const std::string& hint) {
  report_.refuse(scope.element.getLine(), what, hint);
  return number(0);
}

Math MathReader::read(const ASTNode& node, const Scope& scope, int depth) {
  if (nodes_left_ < 0) return number(0);
  if (--nodes_left_ < 0 || depth > kMaxExpressionDepth) {
    nodes_left_ = -1;
    return refused(scope, "math that is so large or so deep", "a function may not call itself");
  }
  const ASTNodeType_t type = node.getType();
  if (node.isNumber()) return literal(node);
  if (type == AST_NAME) return argument(node, scope, depth).value;
  if (type == AST_NAME_TIME) return {.kind = Math::Kind::Time};
  if (type == AST_FUNCTION) return call(node, scope, depth);
  if (type == AST_FUNCTION_RATE_OF) return rate_of(node, scope);
  Math result = operation(type, {});
  for (unsigned i = 0; i < node.getNumChildren(); ++i) result.args.push_back(read(*node.getChild(i), scope, depth + 1));
  if (type == AST_FUNCTION_DELAY) return refused(scope, "the function delay");
  if (is_known_operator(type, result.args.size())) return result;
  const std::string name = node.getName() ? node.getName() : node.getOperatorName() ? node.getOperatorName() : "";
  return refused(scope, fmt::format("the MathML operator '{}' with {} arguments", name, result.args.size()));
}

MathReader::Argument MathReader::argument(const ASTNode& node, const Scope& scope, int depth) {
  if (node.getType() != AST_NAME) return {read(node, scope, depth + 1)};
  if (const auto given = scope.arguments.find(name_of(node)); given != scope.arguments.end()) {
    for_each_node(given->second.value, [&](const Math&) { nodes_left_ -= nodes_left_ > 0 ? 1 : 0; });
    return given->second;
  }
  const Symbol* symbol = symbols_.find(name_of(node), scope.element);
  if (!symbol) return {};
  symbol->variable->is_read = true;
  return {symbol->seen(), symbol};
}

Math MathReader::call(const ASTNode& node, const Scope& scope, int depth) {
  const std::string id = name_of(node);
  const unsigned line = scope.element.getLine();
  const auto found = functions_.find(id);
  Function* function = found == functions_.end() ? nullptr : &found->second;
  if (function && function->is_rate_of) return rate_of(node, scope);
  std::vector<Argument> given;
  Math result{.kind = Math::Kind::Call};
  for (unsigned i = 0; i < node.getNumChildren(); ++i) {
    result.args.push_back(given.emplace_back(argument(*node.getChild(i), scope, depth)).value);
  }
  if (function ? !function->law.empty() : id.starts_with(kDrawPrefix)) {
    result.kind = Math::Kind::Draw;
    result.name = function ? function->law : id.substr(kDrawPrefix.size());
    if (function && !std::exchange(function->is_called, true)) {
      report_.add(Piece::Notice, function->definition->getLine(),
                  fmt::format("'{}' draws, as its annotation says, where some simulators take its math", id));
    }
    if (find_law(result.name, given.size())) return result;
    return refused(scope, fmt::format("the distribution '{}' with {} arguments", result.name, given.size()));
  }
  const FunctionDefinition* definition = function ? function->definition : nullptr;
  if (!definition || !definition->getBody()) {
    report_.fault(line, fmt::format("the model does not define the function '{}'", id));
    return number(0);
  }
  if (definition->getNumArguments() != given.size()) {
    report_.fault(line,
                  fmt::format("'{}' takes {} arguments, not {}", id, definition->getNumArguments(), given.size()));
    return number(0);
  }
  result.name = function->name;
  if (!result.name.empty()) return result;
  Scope inside{scope.element};
  for (unsigned i = 0; i < given.size(); ++i) inside.arguments[name_of(*definition->getArgument(i))] = given[i];
  // Each call counts as many levels, since it takes more of the stack than an operator does.
  return read(*definition->getBody(), inside, depth + 10);
}

Math MathReader::rate_of(const ASTNode& node, const Scope& scope) {
  const bool is_name = node.getNumChildren() == 1 && node.getChild(0)->getType() == AST_NAME;
  const Symbol* symbol = is_name ? argument(*node.getChild(0), scope, 0).symbol : nullptr;
  return symbol ? symbols_.rate_of(*symbol, scope.element) : refused(scope, "rateOf anything but one id");
}

}  // namespace mcsim::sbml
