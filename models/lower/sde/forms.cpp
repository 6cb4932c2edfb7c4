#include "models/lower/sde/forms.hpp"

#include <algorithm>
#include <functional>

#include "models/lower/time/watching.hpp"

namespace mcsim {
namespace {

/// The kinds of term that a sum has, as bits. "Free" stands for a factor that reads no flowing state.
enum TermKind : unsigned {
  kFree = 1,
  kOwn = 2,       // free * X
  kGuarded = 4,   // free * pos(X)
  kBareRoot = 8,  // free * sqrt(X)
  kRoot = 16,     // free * sqrt(pos(X))
  kCoupled = 32,  // X times a function of other states
  kCrowded = 64,  // X times a function of X
  kAnything = 128,
};
constexpr unsigned kMultiples = kOwn | kCoupled | kCrowded;

bool has_only(unsigned terms, unsigned allowed) { return (terms & ~allowed) == 0; }

bool is_number(const Expr& expr, double number) { return expr.kind == Expr::Kind::Number && expr.number == number; }

class TermFinder {
 public:
  TermFinder(Names& names, const std::string& state, const NameSet& flowing)
      : names_(names), state_(state), flowing_(flowing) {}

  unsigned of(const Expr& expr) {
    constexpr int kMostVisits = 2000;
    if (is_number(expr, 0)) return 0;
    if (!reads_any(names_, expr, flowing_)) return kFree;
    if (++visits_ > kMostVisits) return kAnything;
    if (const Expr* let = names_.let_named_by(expr)) return of(*let);
    switch (expr.kind) {
      case Expr::Kind::Name:
        return expr.name == state_ ? kOwn : kAnything;
      case Expr::Kind::Negate:
        return of(expr.args[0]);
      case Expr::Kind::Conditional:
        return of(expr.args[0]) == kFree ? of(expr.args[1]) | of(expr.args[2]) : kAnything;
      case Expr::Kind::Binary:
        return of_binary(expr.ops[0], expr.args[0], expr.args[1]);
      case Expr::Kind::Call:
        return names_.find(expr.name) == nullptr ? of_builtin(expr) : kAnything;
      default:
        return kAnything;
    }
  }

  /// Takes the factor X out of each term, all of which must be multiples of it.
  Expr over_own(const Expr& expr) {
    if (const Expr* let = names_.let_named_by(expr)) return over_own(*let);
    if (is_own(expr)) return {.at = expr.at, .number = 1};
    Expr relative = expr;
    std::vector<Expr>& x = relative.args;
    const auto is = [&](Operator op) { return expr.kind == Expr::Kind::Binary && expr.ops[0] == op; };
    if (is(Operator::Power)) {
      x[1].number -= 1;
      return {.kind = expr.kind, .at = expr.at, .ops = {Operator::Multiply}, .args = {over_own(x[0]), relative}};
    }
    if (is(Operator::Multiply) || is(Operator::Divide)) {
      visits_ = 0;
      Expr& multiple = has_only(of(x[0]), kMultiples) ? x[0] : x[1];
      multiple = over_own(multiple);
      return relative;
    }
    for (std::size_t i = expr.kind == Expr::Kind::Conditional ? 1 : 0; i < x.size(); ++i) x[i] = over_own(x[i]);
    return relative;
  }

  /// Tells whether the increment is only added, multiplied and divided, which leaves its elements apart.
  bool keeps_elements_apart(const Expr& expr, const std::string& increment) {
    return reads_only_through(expr, {increment},
                              [](const Expr& part) { return part.kind == Expr::Kind::Name || is_arithmetic(part); });
  }

  /// Tells whether each element of the expression reads no state that flows but the same element of X.
  bool reads_own_element(const Expr& expr) {
    static const NameSet kElementwise = {"abs", "cbrt",  "clamp", "cos", "exp", "expm1", "hypot",
                                         "log", "log1p", "pos",   "pow", "sin", "sqrt",  "tanh"};
    return reads_only_through(expr, flowing_, [&](const Expr& part) {
      if (part.kind == Expr::Kind::Name) return is_own(part) || names_.let_named_by(part) != nullptr;
      if (part.kind != Expr::Kind::Call) return is_arithmetic(part);
      if (names_.find(part.name) != nullptr) return names_.is(part.name, Names::Kind::Table);
      return kElementwise.contains(part.name) || ((part.name == "max" || part.name == "min") && part.args.size() > 1);
    });
  }

 private:
  static bool is_arithmetic(const Expr& expr) {
    return expr.kind == Expr::Kind::Negate || (expr.kind == Expr::Kind::Binary && expr.ops[0] != Operator::MatMul);
  }

  /// Tells whether each part that reads one of the names is allowed.
  bool reads_only_through(const Expr& expr, const NameSet& read, const std::function<bool(const Expr&)>& is_allowed) {
    bool holds = true;
    names_.search(expr, [&](const Expr& part) {
      if (!holds || !reads_any(names_, part, read)) return false;
      return holds = is_allowed(part);
    });
    return holds;
  }

  bool is_own(const Expr& expr) const { return expr.kind == Expr::Kind::Name && expr.name == state_; }

  static unsigned root_of(unsigned terms) { return terms == kOwn ? kBareRoot : terms == kGuarded ? kRoot : kAnything; }

  /// Gives the terms of `terms` times, or over, a factor that is not free.
  unsigned scaled(unsigned terms, const Expr& factor) {
    if (!has_only(terms, kMultiples)) return kAnything;
    return (terms & kCrowded) != 0 || reads_any(names_, factor, {state_}) ? kCrowded : kCoupled;
  }

  unsigned of_binary(Operator op, const Expr& left, const Expr& right) {
    const unsigned a = of(left), b = of(right);
    if (op == Operator::Add || op == Operator::Subtract) return a | b;
    if (op == Operator::Power && is_number(right, 0.5)) return root_of(a);
    if (op == Operator::Power && a == kOwn && right.kind == Expr::Kind::Number && right.number > 1) return kCrowded;
    if (op != Operator::Multiply && op != Operator::Divide) return kAnything;
    if (has_only(b, kFree)) return a;
    if (op == Operator::Divide || has_only(a, kMultiples)) return scaled(a, right);
    return a == kFree ? b : scaled(b, left);
  }

  unsigned of_builtin(const Expr& call) {
    const std::vector<Expr>& x = call.args;
    if (call.name == "sqrt" && x.size() == 1) return root_of(of(x[0]));
    const bool is_guard = (x.size() == 1 && (call.name == "pos" || call.name == "abs") && is_own(x[0])) ||
                          (x.size() == 2 && call.name == "max" &&
                           ((is_own(x[0]) && is_number(x[1], 0)) || (is_number(x[0], 0) && is_own(x[1]))));
    return is_guard ? kGuarded : kAnything;
  }

  Names& names_;
  const std::string& state_;
  const NameSet& flowing_;
  int visits_ = 0;
};

EquationForm form_of(unsigned drift, unsigned noise) {
  if (has_only(drift | noise, kFree)) return EquationForm::Constant;
  if (has_only(drift, kFree | kOwn) && has_only(noise, kFree)) return EquationForm::Linear;
  if (noise == 0) return EquationForm::General;
  if (has_only(drift | noise, kOwn)) return EquationForm::Geometric;
  if (has_only(drift, kFree | kOwn | kGuarded) && has_only(noise, kRoot | kBareRoot)) return EquationForm::SquareRoot;
  const bool grows = has_only(drift | noise, kMultiples) && ((drift | noise) & kCrowded) != 0;
  return grows ? EquationForm::Growth : EquationForm::General;
}

}  // namespace

EquationTraits find_traits(Names& names, const std::string& state, const std::optional<Expr>& drift,
                           const std::optional<Expr>& noise, const NameSet& flowing, const NameSet& brownian) {
  TermFinder terms(names, state, flowing);
  const unsigned of_noise = noise ? terms.of(*noise) : 0;
  EquationTraits traits{form_of(drift ? terms.of(*drift) : 0, of_noise), noise.has_value(), has_only(of_noise, kFree),
                        (of_noise & kBareRoot) != 0};
  traits.has_diagonal_noise = traits.has_commuting_noise = traits.has_additive_noise;
  if (!noise) return traits;
  if (traits.form == EquationForm::Geometric || traits.form == EquationForm::Growth) {
    if (drift) traits.relative_drift = terms.over_own(*drift);
    traits.relative_noise = terms.over_own(*noise);
  }
  std::vector<std::string> increments;
  std::ranges::set_intersection(names.reached_by(*noise), brownian, std::back_inserter(increments));
  if (increments.size() == 1 && terms.keeps_elements_apart(*noise, increments[0]))
    traits.lone_increment = increments[0];
  traits.has_diagonal_noise = traits.has_additive_noise || (traits.lone_increment && terms.reads_own_element(*noise));
  traits.has_commuting_noise = traits.has_diagonal_noise || of_noise == kOwn;
  return traits;
}

}  // namespace mcsim
