#include "models/sbml/trigger.hpp"

#include <fmt/core.h>

#include "models/syntax/parse.hpp"

namespace mcsim::sbml {
namespace {

Formula negation(const Formula& test) { return {"not " + test.within(Binding::Comparison), Binding::Not}; }

Formula connect(const std::vector<Formula>& tests, Binding binding) {
  std::string text;
  for (const Formula& test : tests) {
    text += (text.empty() ? "" : binding == Binding::And ? " and " : " or ") + test.within(binding);
  }
  return tests.size() == 1 ? tests[0] : Formula{text, binding};
}

class TriggerWriter {
 public:
  TriggerWriter(const Trigger& trigger, Symbols& symbols) : symbols_(symbols), scope_(symbols.scope(trigger)) {}

  /// `inverted` tells that the trigger turns true where this part turns false.
  Formula test(const ASTNode* written, bool inverted) {
    if (!reads_time(written)) return translate(written, scope_);
    const ASTNode& node = expanded(*written);
    const unsigned count = node.getNumChildren();
    const ASTNodeType_t type = node.getType();
    if (type == AST_LOGICAL_NOT && count == 1) return negation(test(node.getChild(0), !inverted));
    if (type == AST_LOGICAL_IMPLIES && count == 2) {
      return connect({negation(test(node.getChild(0), !inverted)), test(node.getChild(1), inverted)}, Binding::Or);
    }
    std::vector<Formula> parts;
    for (unsigned i = 0; i < count; ++i) {
      if (type == AST_LOGICAL_AND || type == AST_LOGICAL_OR) parts.push_back(test(node.getChild(i), inverted));
      if (node.isRelational() && i > 0) parts.push_back(compare(node, i, inverted));
    }
    if (parts.empty()) refuse_use(node);
    return connect(parts, type == AST_LOGICAL_OR ? Binding::Or : Binding::And);
  }

 private:
  bool reads_time(const ASTNode* math) const { return symbols_.reads(math).contains(Symbols::kTime); }

  /// The math of the rule that a name stands for.
  const ASTNode& expanded(const ASTNode& node) {
    if (++parts_ > kMaxExpressionDepth) refuse(scope_.element, "a trigger with so many tests of time");
    const ASTNode* rule = node.getType() == AST_NAME ? symbols_.find(node.getName(), scope_.element).math : nullptr;
    return rule ? expanded(*rule) : node;
  }

  /// Of the relation's argument `i` with the one before it.
  Formula compare(const ASTNode& relation, unsigned i, bool inverted) {
    const ASTNodeType_t type = relation.getType();
    const ASTNode *time = relation.getChild(i - 1), *other = relation.getChild(i);
    const bool swapped = !reads_time(time);
    if (swapped) std::swap(time, other);
    if (!reads_time(time)) {
      ASTNode pair(type);
      for (const ASTNode* side : {other, time}) pair.addChild(side->deepCopy());
      return translate(&pair, scope_);
    }
    if (const ASTNode& side = expanded(*time); side.getType() != AST_NAME_TIME) refuse_use(side);
    if (reads_time(other)) refuse_use(relation);
    const std::string c = translate(other, scope_).within(Binding::Sum);
    const Formula reached = {"t >= " + c, Binding::Comparison};
    // What holds at c and not after it must hold for a moment, or it could not fire.
    const Formula passed = {fmt::format("t >= {0} + 1e-14*abs({0}) + 1e-300", c), Binding::Comparison};
    const auto equal = [&] { return connect({reached, negation(passed)}, Binding::And); };
    if (type == AST_RELATIONAL_EQ) return equal();
    if (type == AST_RELATIONAL_NEQ) return negation(equal());
    const bool later = (type == AST_RELATIONAL_GT || type == AST_RELATIONAL_GEQ) != swapped;
    const bool strict = type == AST_RELATIONAL_GT || type == AST_RELATIONAL_LT;
    if (later) return strict && inverted ? passed : reached;
    return negation(strict || inverted ? reached : passed);
  }

  [[noreturn]] void refuse_use(const ASTNode& node) const {
    const std::string name = node.getName() ? node.getName() : node.getOperatorName() ? node.getOperatorName() : "";
    refuse(
        scope_.element, fmt::format("a trigger that reads time through '{}'", name),
        "put time alone on one side of a comparison, as in time >= t0 + 5, and join such tests with and, or and not");
  }

  Symbols& symbols_;
  Scope scope_;
  int parts_ = 0;
};

}  // namespace

std::string translate_trigger(const Trigger& trigger, Symbols& symbols) {
  return TriggerWriter(trigger, symbols).test(trigger.getMath(), false).text;
}

}  // namespace mcsim::sbml
