#include "models/lower/ode/choice.hpp"

#include <algorithm>
#include <string>

#include "models/lower/language/names.hpp"

namespace mcsim {
namespace {

bool is_same_expression(const Expr& a, const Expr& b) {
  return a.kind == b.kind && a.number == b.number && a.name == b.name && a.ops == b.ops &&
         std::ranges::equal(a.args, b.args, is_same_expression);
}

bool is_call_of(const Expr& expr, std::initializer_list<std::string_view> names) {
  return expr.kind == Expr::Kind::Call && std::ranges::count(names, expr.name) > 0;
}

class SlidingTest {
 public:
  explicit SlidingTest(const Model& model) : model_(model), names_(model) {
    for (const Definition& equation : model.sde) moved_.insert(equation.name);
  }

  bool has_noise() {
    const auto is_noise = [&](const std::string& name) {
      return names_.find(name) == nullptr ? name.starts_with("dW") : names_.is(name, Names::Kind::Noise);
    };
    return std::ranges::any_of(model_.sde, [&](const Definition& equation) {
      return std::ranges::any_of(names_.reached_by(equation.value), is_noise);
    });
  }

  bool may_slide() {
    return std::ranges::any_of(model_.sde, [&](const Definition& equation) { return jumps(equation.value, moved_); }) ||
           std::ranges::any_of(model_.events, [&](const Event& event) { return event.when && is_wall(event); });
  }

 private:
  bool jumps(const Expr& expr, const NameSet& moving) {
    bool found = false;
    names_.search(expr, [&](const Expr& part) {
      if (found || !names_.reaches_any(part, moving)) return false;
      const bool divides_whole =
          part.kind == Expr::Kind::Binary && (part.ops[0] == Operator::Modulo || part.ops[0] == Operator::FloorDivide);
      found = part.kind == Expr::Kind::Compare || divides_whole ||
              is_call_of(part, {"sign", "floor", "ceil", "round", "argmin", "argmax"}) ||
              (part.kind == Expr::Kind::Call && callee_jumps(part.name));
      return true;
    });
    return found;
  }

  /// All of a function's arguments and locals are taken to move.
  bool callee_jumps(const std::string& name) {
    if (names_.is(name, Names::Kind::Table))
      return model_.tables[names_.find(name)->index].interpolation == Table::Interpolation::Previous;
    if (!names_.is(name, Names::Kind::Function) || !opened_.insert(name).second) return false;
    const Function& function = model_.functions[names_.find(name)->index];
    NameSet moving = assigned_names(function.body);
    moving.insert(moved_.begin(), moved_.end());
    moving.insert(function.arguments.begin(), function.arguments.end());
    bool found = false;
    for_each_stmt(function.body, [&](const Stmt& statement) {
      for (const Expr& expr : statement.exprs) found = found || jumps(expr, moving);
    });
    return found;
  }

  /// A wall sets one side of its comparison to the other, or bounds the state.
  bool is_wall(const Event& event) {
    bool found = false;
    names_.search(event.when.value(), [&](const Expr& test) {
      if (test.kind != Expr::Kind::Compare || !names_.reaches_any(test, moved_)) return true;
      const auto is_side = [&](const Expr& expr) {
        return std::ranges::any_of(test.args, [&](const Expr& side) { return is_same_expression(side, expr); });
      };
      for_each_stmt(event.body, [&](const Stmt& s) {
        if (s.kind != Stmt::Kind::Assign || !names_.reaches_any(test, {assigned_name(s).name})) return;
        const Expr& value = s.exprs[1];
        const bool mirrors = value.kind == Expr::Kind::Negate && is_side(value.args[0]);
        found = found || is_side(value) || mirrors || is_call_of(value, {"max", "min", "pos", "abs", "clamp"});
      });
      return true;
    });
    return found;
  }

  const Model& model_;
  Names names_;
  NameSet moved_, opened_;
};

}  // namespace

bool uses_solver(const Model& model) {
  const RunSection& run = model.run;
  if (run.method != Method::Default) return run.method == Method::Ode;
  if (model.sde.empty() || !model.reactions.empty() || !run.refines() || run.multilevel || model.is_of_stream_1)
    return false;
  SlidingTest test(model);
  return !test.has_noise() && !test.may_slide();
}

}  // namespace mcsim
