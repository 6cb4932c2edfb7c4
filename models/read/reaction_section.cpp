// Reads the `reactions` section, and its chemical equations.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "models/read/read_keys.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/names.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMaxReactions = 10'000;
constexpr int kMaxStoichiometry = 1'000'000;
constexpr std::string_view kEquationForm = "an equation is written as in '2 A + B -> C', with 0 for an empty side";

class EquationParser {
 public:
  explicit EquationParser(const YamlNode& node) : node_(node) { to_text(node); }

  void parse(Reaction& reaction) {
    refuse_two_way_arrows();
    reaction.reactants = side();
    if (!take_arrow()) throw unexpected("'+' or '->'");
    reaction.products = side();
    if (const Position at = here(); take_arrow()) {
      throw InputError(at, "an equation has one arrow", "write a reaction for each step");
    }
    if (!rest().empty()) throw unexpected("'+' or the end of the equation");
    if (reaction.reactants.empty() && reaction.products.empty()) {
      throw InputError(node_.at, "this equation has no species", kEquationForm);
    }
  }

 private:
  void refuse_two_way_arrows() {
    for (const std::string_view arrow : {"<->", "<-->", "<=>", "<==>", "\u21CC", "\u21C4", "\u2194"}) {
      if (node_.text.find(arrow) == std::string::npos) continue;
      offset_ = node_.text.find(arrow);
      throw InputError(here(), fmt::format("'{}' makes the reaction reversible, and a reaction runs one way", arrow),
                       "write two reactions with '->', each with its own rate");
    }
  }

  /// Returns what is left, after any blanks.
  std::string_view rest() {
    const std::string_view text = node_.text;
    for (Character c = character_at(text, offset_); is_space(c.code) || c.code == '\n';) {
      offset_ += c.bytes;
      c = character_at(text, offset_);
    }
    return text.substr(offset_);
  }

  Position here() {
    rest();
    Snippet::Anchor from{0, node_.at.line, node_.at.column};
    for (const Snippet::Anchor& anchor : node_.anchors) {
      if (anchor.offset <= offset_) from = anchor;
    }
    const auto characters = folded_case(std::string_view(node_.text).substr(from.offset, offset_ - from.offset)).size();
    return {node_.at.file, from.line, from.column == 0 ? 0 : from.column + static_cast<int>(characters)};
  }

  InputError unexpected(std::string_view wanted) {
    const std::string found = rest().empty() ? "the end of the equation" : "'" + excerpt(rest(), 20) + "'";
    return {here(), fmt::format("expected {}, found {}", wanted, found), kEquationForm};
  }

  bool take(std::initializer_list<std::string_view> spellings) {
    const auto* found = std::ranges::find_if(spellings, [&](std::string_view one) { return rest().starts_with(one); });
    if (found != spellings.end()) offset_ += found->size();
    return found != spellings.end();
  }
  bool take_arrow() { return take({"->", "-->", "=>", "\u2192", "\u27F6", "\u2212>", "\u2013>"}); }

  bool at_end_of_side() {
    const std::size_t start = offset_;
    const bool ends = rest().empty() || take_arrow();
    offset_ = start;
    return ends;
  }

  std::vector<Reaction::Term> side() {
    const std::size_t start = offset_;
    take({"0", "\u2205"});
    if (at_end_of_side()) return {};
    offset_ = start;
    std::vector<Reaction::Term> terms;
    for (bool more = true; more; more = take({"+"})) {
      Reaction::Term added = term();
      const auto same = std::ranges::find_if(terms, [&](const Reaction::Term& other) {
        return other.species.name == added.species.name && other.is_plain() && added.is_plain();
      });
      if (same == terms.end()) {
        terms.push_back(std::move(added));
      } else if ((same->count += added.count) > kMaxStoichiometry) {
        throw bad_count(added.species.at);
      }
    }
    return terms;
  }

  static InputError bad_count(const Position& at) {
    return {at, fmt::format("the count of a species in an equation is a number above 0, and at most {}",
                            kMaxStoichiometry)};
  }

  Expr take_expression(std::size_t length) {
    const Position at = here();
    const Snippet text{std::string(rest().substr(0, length)), at};
    offset_ += length;
    return parse_expression(text);
  }

  /// Gives the length of the text up to the bracket that closes the one at `open`, both included.
  std::size_t length_through_brackets(std::size_t open) {
    const std::string_view text = rest();
    int depth = 0;
    for (std::size_t i = open; i < text.size(); ++i) {
      depth += text[i] == '(' || text[i] == '[' ? 1 : text[i] == ')' || text[i] == ']' ? -1 : 0;
      if (depth == 0 && !text.substr(i + 1).starts_with('[')) return i + 1;
    }
    offset_ += open;
    throw InputError(here(), fmt::format("this '{}' is never closed", text[open]));
  }

  /// The lexer of expressions cannot serve here, since it takes the 2E1 of `2E1 -> D` for twenty.
  void read_count(Reaction::Term& term) {
    const Position start = here();
    const std::string_view digits = rest().substr(0, rest().find_first_not_of("0123456789."));
    if (rest().starts_with('(')) {
      term.coefficient = take_expression(length_through_brackets(0));
    } else if (!digits.empty()) {
      double number = 0;
      const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr;
      if (end != digits.data() + digits.size() || number <= 0 || number > kMaxStoichiometry) throw bad_count(start);
      offset_ += digits.size();
      if (number == std::floor(number)) {
        term.count = static_cast<int>(number);
      } else {
        term.coefficient = Expr{.at = start, .number = number};
      }
    } else {
      return;
    }
    take({"*", "\u00D7", "\u00B7"});
  }

  Reaction::Term term() {
    Reaction::Term result;
    read_count(result);
    const std::string_view text = rest();
    std::size_t length = 0;
    while (continues_name(character_at(text, length).code)) length += character_at(text, length).bytes;
    if (!is_name(text.substr(0, length))) throw unexpected("the name of a species");
    result.species = {canonical_name(text.substr(0, length)), here()};
    if (!trimmed(text.substr(length)).starts_with('[')) {
      offset_ += length;
      return result;
    }
    const Expr element = take_expression(length_through_brackets(text.find('[')));
    if (element.kind != Expr::Kind::Index || element.args[0].kind != Expr::Kind::Name) {
      throw InputError(result.species.at, "a species is one element, as in S[a] or S[a, b]", "'for' makes a family");
    }
    result.index.assign(element.args.begin() + 1, element.args.end());
    return result;
  }

  const YamlNode& node_;
  std::size_t offset_ = 0;
};

/// A clause is read as the comprehension "[0 for CLAUSE]".
Definition to_loop(const YamlNode& node) {
  constexpr std::string_view kOpening = "[0 for ";
  const Position& at = node.at;
  const Expr loop =
      parse_expression({fmt::format("{}{}]", kOpening, to_text(node)), at, {{kOpening.size(), at.line, at.column}}});
  if (loop.kind != Expr::Kind::Comprehension || loop.args.size() != 2 || loop.args[0].kind != Expr::Kind::Number) {
    throw InputError(at, "a loop is written as in 'a in range(16)'",
                     "give 'for' a list for several loops, and put a condition under the key 'if'");
  }
  return {{loop.name, at}, loop.args[1]};
}

Reaction to_reaction(const YamlEntry& entry) {
  if (entry.value->kind != YamlNode::Kind::Map) {
    throw InputError(entry.value->at, "a reaction needs an 'equation', and 'mass_action' or 'propensity'",
                     "write {equation: 2 A + B -> C, mass_action: k}");
  }
  for (const YamlEntry& field : entry.value->entries) {
    if (field.key->text != "rate") continue;
    throw InputError(field.key->at, "'rate' is ambiguous: write 'mass_action' or 'propensity'",
                     "'mass_action: k' is multiplied by the reactants' counts; 'propensity' is the whole rate");
  }
  Reaction reaction{{to_text(*entry.key), entry.key->at}};
  const Fields fields = read_keys(*entry.value, reaction);
  EquationParser(fields.required("equation")).parse(reaction);
  if (const YamlNode* loops = fields.find("for")) {
    for (const YamlNode* clause : to_items(*loops)) reaction.loops.push_back(to_loop(*clause));
  }
  return reaction;
}

}  // namespace

void read_reactions(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'reactions'")) {
    draft.define_own("reactions", draft.model.reactions, to_reaction(entry));
    draft.forget_inherited_expectations();
  }
  if (const std::size_t count = draft.model.reactions.size(); count > kMaxReactions) {
    throw InputError(section.at, fmt::format("the model has {} reactions; the limit is {}", count, kMaxReactions));
  }
}

}  // namespace mcsim
