#include "validation/forms.hpp"

#include <utility>

#include "models/lower/ode/choice.hpp"
#include "validation/reference/resolver.hpp"

namespace mcsim::validation {
namespace {

/// Turns crossed_above(X, level) into ever(X >= level), and likewise crossed_below.
void drop_bridges(Expr& expr, const Model& model) {
  for (Expr& argument : expr.args) drop_bridges(argument, model);
  const bool is_above = expr.name == "crossed_above";
  if (expr.kind != Expr::Kind::Call || (!is_above && expr.name != "crossed_below")) return;
  if (reference::find_entry(model.functions, expr.name) || reference::find_entry(model.tables, expr.name)) return;
  Expr reaches = {.kind = Expr::Kind::Compare,
                  .at = expr.at,
                  .ops = {is_above ? Operator::GreaterEqual : Operator::LessEqual},
                  .args = std::move(expr.args)};
  expr = {.kind = Expr::Kind::Call, .at = reaches.at, .name = "ever", .args = {reaches}, .keywords = {""}};
}

void drop_bridges(Statements& statements, const Model& model) {
  for (Stmt& statement : statements) {
    for (Expr& expr : statement.exprs) drop_bridges(expr, model);
    drop_bridges(statement.body, model);
    drop_bridges(statement.otherwise, model);
  }
}

Model without_targets(Model model) {
  model.run.multilevel = false;
  for (Output& output : model.outputs) output.precision.reset();
  return model;
}

}  // namespace

Model bare_form(Model model) {
  if (uses_solver(model)) return model;
  model.run.refine = false;
  if (model.sde.empty() || !model.time) return model;
  if (!gives_dates(model)) model.time->steps = Expr{.at = model.time->at, .number = reference::kUndatedSteps};
  model.time->watch = Watch::Dates;
  for (Function& function : model.functions) drop_bridges(function.body, model);
  for (Definition& let : model.lets) drop_bridges(let.value, model);
  for (Decision& decision : model.decisions) {
    for (Expr& expr : decision.visible) drop_bridges(expr, model);
  }
  for (ConditionalMean& mean : model.conditional_means) {
    drop_bridges(mean.of, model);
    for (Expr& expr : mean.visible) drop_bridges(expr, model);
  }
  for (Output& output : model.outputs) {
    drop_bridges(output.value, model);
    if (output.given) drop_bridges(*output.given, model);
    if (output.contributions) drop_bridges(*output.contributions, model);
    output.controls.clear();
  }
  if (model.weight) drop_bridges(*model.weight, model);
  return without_targets(std::move(model));
}

Model plain_form(Model model) {
  model.rare.reset();
  return model;
}

Model refined_form(Model model) {
  if (!model.run.refines() && !model.sde.empty() && model.time && model.time->watch == Watch::Unsaid) {
    model.time->watch = Watch::Dates;
  }
  model.run.refine = true;
  return without_targets(std::move(model));
}

Model exact_form(Model model, double most_firings) {
  model.run.method = Method::Ssa;
  model.run.max_steps = Expr{.at = model.at, .number = most_firings};
  model.run.skip_failures = false;
  model.run.sampling = Sampling::Random;
  model.run.replicates.reset();
  model.sensitivities.clear();
  for (Output& output : model.outputs) output.expect.reset();
  return without_targets(std::move(model));
}

}  // namespace mcsim::validation
