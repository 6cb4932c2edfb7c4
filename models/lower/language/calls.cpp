#include "models/lower/language/calls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/distributions/distributions.hpp"
#include "models/lower/language/branch_marks.hpp"
#include "models/lower/language/builtins.hpp"
#include "models/lower/language/draw_names.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/lookup.hpp"
#include "models/lower/language/statements.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

bool is_listed(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_users_callable(const std::string& name, const Context& context) {
  const Names& names = context.lowering->names;
  return names.is(name, Names::Kind::Function) || names.is(name, Names::Kind::Table);
}

Value draw_number(const Expr& call, const std::vector<Tensor>& arguments, Draws& draws, const Context& context) {
  // Sobol points and Latin hypercubes need a value that is monotone in one draw, so these laws then use their quantile.
  // The others are already monotone in one uniform, normal or exponential, or have a quantile that is too slow.
  static const std::vector<std::string> kByRejection = {"gamma",     "beta",        "pert",
                                                        "student_t", "chi_squared", "inverse_gaussian",
                                                        "poisson",   "binomial",    "negative_binomial"};
  if (!context.lowering->options.by_quantile || context.every_step || !is_listed(kByRejection, call.name)) {
    return sample_distribution(context.builder(), call, arguments, draws).scalar();
  }
  const Value u = draws.draw({}, ir::Law::Uniform);
  return distribution_quantile(context.builder(), call, arguments, u, 1 - u);
}

Tensor lower_distribution(const Expr& call, const Context& context) {
  if (context.no_draws != nullptr) {
    throw InputError(call.at,
                     fmt::format("{}() is a random draw, which cannot stand in {}", call.name, context.no_draws),
                     "draw it under inputs (once a path) or in a statement (each time that it runs), and use its name");
  }
  distribution_argument_names(call);
  ir::Builder& builder = context.builder();
  static const std::vector<std::string> kChoices = {"bernoulli",   "binomial",    "poisson",
                                                    "categorical", "multinomial", "negative_binomial"};
  if (is_listed(kChoices, call.name)) mark_branch(builder, call.at);
  if (!is_elementwise_distribution(call.name)) {
    const std::vector<Tensor> arguments = lower_arguments(call, context);
    Tensor value = sample_distribution(builder, call, arguments, *context.lowering->sites.of_call(call, context));
    if (!context.lowering->options.trace) return value;
    for_each_element(builder, value.shape(), [&](Value i, Value j) { trace_draw(call, context, value.at(i, j), {}); });
    return value;
  }
  std::vector<Tensor> arguments;
  Shape shape;
  for (const Expr& argument : call.args) {
    arguments.push_back(lower_expression(argument, context));
    shape = broadcast(builder, shape, arguments.back().shape());
  }
  for (Tensor& argument : arguments) argument = argument.shape() == shape ? argument : argument.copied(builder);
  Context each = context;
  each.repeated = context.repeated || shape.rank > 0;
  const std::shared_ptr<Draws> draws = context.lowering->sites.of_call(call, each);
  return Tensor::generate(builder, shape, false, [&call, each, arguments, draws](Value row, Value column) {
    std::vector<Tensor> numbers;
    numbers.reserve(arguments.size());
    for (const Tensor& argument : arguments) numbers.emplace_back(argument.at(row, column));
    const Value value = draw_number(call, numbers, *draws, each);
    trace_draw(call, each, value, numbers);
    return value;
  });
}

/// Evaluates the arguments in the order of the call, and returns them in the order of the function's definition.
std::vector<Binding> match_arguments(const Function& function, const Expr& call, const Context& context) {
  const std::vector<std::string>& names = function.arguments;
  if (call.args.size() != names.size()) {
    throw InputError(call.at, fmt::format("{}() takes {} argument{}, not {}", call.name, names.size(),
                                          names.size() == 1 ? "" : "s", call.args.size()));
  }
  const std::vector<Tensor> given = lower_arguments(call, context);
  std::vector<Binding> ordered(names.size());
  std::vector<bool> taken(names.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::string& keyword = call.keywords[i];
    const std::size_t slot = keyword.empty() ? i : std::ranges::find(names, keyword) - names.begin();
    if (slot == names.size()) {
      throw InputError(call.args[i].at, fmt::format("{}() has no argument '{}'", call.name, keyword),
                       did_you_mean(keyword, names));
    }
    if (taken[slot]) throw InputError(call.args[i].at, fmt::format("argument '{}' is given twice", names[slot]));
    taken[slot] = true;
    ordered[slot] = {names[slot], given[i], nullptr, recomputation(call.args[i], context)};
  }
  return ordered;
}

Tensor lower_users_function(const Function& function, const Expr& call, const Context& context) {
  const std::vector<Binding> arguments = match_arguments(function, call, context);
  if (std::ranges::any_of(context.calls, [&](const Expr* outer) { return outer->name == call.name; })) {
    throw InputError(call.at, fmt::format("{}() calls itself, and recursion is not supported", call.name),
                     "use a while or for loop");
  }
  Context inner = context;
  inner.bindings = nullptr;
  inner.increments = nullptr;
  inner.is_within_expression = false;
  inner.calls.push_back(&call);
  return lower_function_body(function, arguments, inner);
}

[[noreturn]] void refuse_unknown_function(const Expr& call, const Context& context) {
  const Names& names = context.lowering->names;
  if (is_listed(visible_names(context), call.name)) {
    throw InputError(call.at, fmt::format("'{}' is a value, not a function", call.name),
                     fmt::format("write {0}*(...) to multiply, or {0}[i] for an element", call.name));
  }
  std::vector<std::string> known = builtin_function_names();
  for (std::string& name : names.all({Names::Kind::Function, Names::Kind::Table})) known.push_back(std::move(name));
  static const std::map<std::string, std::string> kOtherSpellings = {
      {"ln", "log"},       {"rand", "uniform"},    {"random", "uniform"},   {"randn", "normal"},
      {"gauss", "normal"}, {"gaussian", "normal"}, {"clip", "clamp"},       {"maximum", "max"},
      {"minimum", "min"},  {"average", "mean"},    {"int", "floor"},        {"arctan", "atan"},
      {"arcsin", "asin"},  {"arccos", "acos"},     {"choice", "empirical"}, {"std", "sd"},
      {"stdev", "sd"},     {"chol", "cholesky"},   {"inverse", "inv"},      {"logpdf", "log_density"}};
  const auto other = kOtherSpellings.find(call.name);
  throw InputError(call.at, fmt::format("unknown function '{}'", call.name),
                   other != kOtherSpellings.end() ? fmt::format("did you mean '{}'?", other->second)
                                                  : did_you_mean(call.name, known));
}

}  // namespace

Tensor lower_call(const Expr& call, const Context& context) {
  Lowering& lowering = *context.lowering;
  static const std::vector<std::string> kKinks = {"pos", "max", "min", "clamp", "floor", "ceil", "round", "sign"};
  const bool has_kink = is_listed(kKinks, call.name) || lowering.names.is(call.name, Names::Kind::Table);
  const bool is_of_time = call.args.size() == 1 && call.args[0].kind == Expr::Kind::Name && call.args[0].name == "t";
  if (has_kink && !is_of_time) mark_branch(context.builder(), call.at);
  if (is_users_callable(call.name, context)) {
    const Names::Entry& entry = *lowering.names.find(call.name);
    if (entry.kind == Names::Kind::Table) return lowering.tables.look_up(entry.index, call, context);
    return lower_users_function(lowering.model.functions[entry.index], call, context);
  }
  if (is_distribution_call(call, context)) return lower_distribution(call, context);
  if (is_path_function_call(call, context)) return lower_path_function(call, context);
  if (std::optional<Tensor> value = lower_builtin(call, context)) return *value;
  refuse_unknown_function(call, context);
}

std::vector<Tensor> lower_arguments(const Expr& call, const Context& context) {
  std::vector<Tensor> arguments;
  arguments.reserve(call.args.size());
  for (const Expr& argument : call.args)
    arguments.push_back(lower_expression(argument, context).stored(context.builder()));
  return arguments;
}

void require_arguments(const Expr& call, std::size_t least, std::size_t most) {
  for (std::size_t i = 0; i < call.keywords.size(); ++i) {
    if (call.keywords[i].empty()) continue;
    throw InputError(call.args[i].at,
                     fmt::format("{}() takes its arguments by position; leave out '{}='", call.name, call.keywords[i]));
  }
  const std::size_t count = call.args.size();
  if (count >= least && count <= most) return;
  const std::size_t bound = count < least ? least : most;
  throw InputError(call.at, fmt::format("{}() takes {}{} argument{}, not {}", call.name,
                                        least == most   ? ""
                                        : count < least ? "at least "
                                                        : "at most ",
                                        bound, bound == 1 ? "" : "s", count));
}

bool is_builtin_call(const Expr& expr, std::string_view name, const Context& context) {
  return expr.kind == Expr::Kind::Call && expr.name == name && !is_users_callable(expr.name, context);
}

bool is_distribution_call(const Expr& expr, const Context& context) {
  static const std::vector<std::string> kNames = distribution_names();
  return is_builtin_call(expr, expr.name, context) && is_listed(kNames, expr.name);
}

bool is_path_function_call(const Expr& expr, const Context& context) {
  return is_builtin_call(expr, expr.name, context) && is_listed(path_function_names(), expr.name);
}

void trace_draw(const Expr& call, const Context& context, Value value, const std::vector<Tensor>& arguments) {
  if (!context.lowering->options.trace) return;
  ir::Probe probe{ir::Probe::Kind::Draw, draw_names::call(context.entry, call.at)};
  std::vector<Value> values{value};
  if (!arguments.empty() && is_elementwise_distribution(call.name)) {
    probe.arguments = distribution_argument_names(call);
    for (const Tensor& argument : arguments) values.push_back(argument.scalar());
  }
  context.builder().trace(context.builder().probe(std::move(probe)), values);
}

std::vector<std::string> builtin_function_names() {
  std::vector<std::string> names = plain_builtin_names();
  for (const auto& more : {distribution_names(), path_function_names()})
    names.insert(names.end(), more.begin(), more.end());
  return names;
}

std::vector<std::string> builtin_value_names() { return {"t", "dt", "step_index", "pi", "inf"}; }

}  // namespace mcsim
