#include "models/lower/outputs/derived_calls.hpp"

#include <algorithm>

namespace mcsim {
namespace {

void gather_level_calls(const Model& model, const Expr& expr, const std::string& output,
                        std::vector<const Expr*>& calls) {
  if (is_level_call(model, expr) && expr.args.size() == 2) {
    const Expr& subject = expr.args[0].kind == Expr::Kind::Index ? expr.args[0].args[0] : expr.args[0];
    if (subject.kind == Expr::Kind::Name && subject.name == output) calls.push_back(&expr);
  }
  for (const Expr& argument : expr.args) gather_level_calls(model, argument, output, calls);
}

}  // namespace

bool is_level_call(const Model& model, const Expr& expr) {
  const std::string& name = expr.name;
  return expr.kind == Expr::Kind::Call && (name == "quantile" || name == "tail_mean" || name == "lower_tail_mean") &&
         std::ranges::count(model.functions, name, &Named::name) +
                 std::ranges::count(model.tables, name, &Named::name) ==
             0;
}

std::vector<const Expr*> level_calls(const Model& model, const std::string& output) {
  std::vector<const Expr*> calls;
  for (const Derived& entry : model.derived) gather_level_calls(model, entry.value, output, calls);
  return calls;
}

}  // namespace mcsim
