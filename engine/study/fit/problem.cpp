#include "engine/study/fit/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/study/fit/expression_text.hpp"
#include "models/estimators/experiment.hpp"
#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

template <class Entry>
const Entry* entry_named(const std::vector<Entry>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

bool is_element_of(const std::string& element, const std::string& whole) {
  return element == whole || element.starts_with(whole + "[");
}

/// Reads the shape from the name of the last element, such as x[2][4].
std::vector<int> shape_up_to(const std::string& last, const std::string& whole) {
  std::vector<int> shape;
  for (std::size_t at = whole.size(); at < last.size(); at = last.find(']', at) + 1)
    shape.push_back(std::stoi(last.substr(at + 1)) + 1);
  return shape;
}

std::string shape_text(const std::vector<int>& shape) {
  if (shape.empty()) return "one number";
  std::string text = std::to_string(shape[0]);
  for (std::size_t i = 1; i < shape.size(); ++i) text += fmt::format(" by {}", shape[i]);
  return text + (text == "1" ? " number in a list" : " numbers");
}

void gather_names(const Expr& expr, std::set<std::string>& names) {
  if (expr.kind == Expr::Kind::Name || expr.kind == Expr::Kind::Call) names.insert(expr.name);
  for (const Expr& argument : expr.args) gather_names(argument, names);
}

/// Leaves the paths as they are, and drops each estimate but the outputs' means.
Model bare_model(Model model) {
  for (Output& output : model.outputs) output = {{output.name, output.at}, output.value, output.times, output.given};
  model.derived.clear();
  model.sensitivities.clear();
  model.run.time_limit.reset();
  model.run.replicates.reset();
  // A hypercube cannot grow from one stage to the next.
  if (model.run.sampling == Sampling::LatinHypercube) model.run.sampling = Sampling::Sobol;
  return model;
}

}  // namespace

Problem::Problem(const Model& model, const LoweredModel& plain)
    : model_(model), plain_(plain), unknowns_(model), search_model_(bare_model(model)) {
  const Fit& fit = model.fit.value();
  for (const Fit::Target& target : fit.targets) add_target(target);
  if (fit.minimize) add_objective(*fit.minimize, 1);
  if (fit.maximize) add_objective(*fit.maximize, -1);
  if (sources_.empty()) throw InputError(fit.at, "'match' has no target", "write match: {output: values}");
  for (const Expr& constraint : fit.constraints) add_constraint(constraint);
  note_rare_events();
}

/// Gives the names in the expression, those in the derived values and parameters that it names, and so on.
std::set<std::string> Problem::names_behind(const Expr& expr) const {
  std::set<std::string> names;
  gather_names(expr, names);
  for (std::size_t known = 0; std::exchange(known, names.size()) != names.size();) {
    for (const Derived& entry : model_.derived) {
      if (names.contains(entry.name)) gather_names(entry.value, names);
    }
    for (const Parameter& entry : model_.parameters) {
      if (names.contains(entry.name) && !entry.value.data) gather_names(entry.value.expr, names);
    }
  }
  return names;
}

void Problem::keep_derived_of(const Expr& expr) {
  const std::set<std::string> names = names_behind(expr);
  for (const Derived& entry : model_.derived) {
    if (names.contains(entry.name) && entry_named(search_model_.derived, entry.name) == nullptr)
      search_model_.derived.push_back({{entry.name, entry.at}, entry.value});
  }
}

std::size_t Problem::add_source(Source source) {
  sources_.push_back(std::move(source));
  return sources_.size() - 1;
}

Problem::Subject Problem::add_subject(const Expr& expr) {
  const bool is_mean = expr.kind == Expr::Kind::Call && expr.name == "mean" && expr.args.size() == 1;
  const Expr& inner = is_mean ? expr.args[0] : expr;
  if (inner.kind == Expr::Kind::Name && entry_named(model_.outputs, inner.name) != nullptr)
    return add_means(inner.name);
  const auto is_of_paths = [&](const std::string& name) {
    return entry_named(model_.outputs, name) != nullptr || entry_named(model_.derived, name) != nullptr ||
           entry_named(model_.inputs, name) != nullptr || entry_named(model_.state, name) != nullptr ||
           entry_named(model_.lets, name) != nullptr;
  };
  if (!is_mean && std::ranges::none_of(names_behind(expr), is_of_paths)) return add_constant(expr);
  keep_derived_of(expr);
  if (expr.kind == Expr::Kind::Name && entry_named(model_.derived, expr.name) != nullptr) return add_derived(expr.name);
  // No name of the user's has a space in it.
  const std::string name = "fit's " + expression_text(expr);
  if (entry_named(added_derived_, name) == nullptr)
    search_model_.derived.push_back(added_derived_.emplace_back(Derived{{name, expr.at}, expr}));
  return add_derived(name);
}

/// A series of vectors has a row for each time.
Problem::Subject Problem::add_means(const std::string& output) {
  std::vector<std::size_t> elements;
  for (std::size_t i = 0; i < plain_.outputs.size(); ++i) {
    if (is_element_of(plain_.outputs[i].name, output)) elements.push_back(i);
  }
  const OutputLayout& last = plain_.outputs[elements.back()];
  Subject subject{.shape = shape_up_to(last.name, output)};
  if (!last.times.empty()) subject.shape.insert(subject.shape.begin(), last.columns());
  for (std::size_t column = 0; std::cmp_less(column, last.columns()); ++column) {
    const double time = last.times.empty() ? kMissing : last.times[column];
    for (const std::size_t i : elements)
      subject.places.push_back(add_source({Source::Kind::Mean, plain_.outputs[i].name, time, i, column}));
  }
  return subject;
}

Problem::Subject Problem::add_derived(const std::string& name) {
  Model alone = search_model_;
  alone.run.sampling = Sampling::Random;
  Subject subject;
  const Experiment experiment = design_experiment(alone, lower(alone), {});
  for (const DerivedPlan& plan : experiment.derived) {
    if (!is_element_of(plan.name, name)) continue;
    subject.places.push_back(add_source({Source::Kind::Derived, plan.name}));
    subject.shape = shape_up_to(plan.name, name);
    for (const DerivedPlan::Level& level : plan.levels) {
      has_levels_ = true;
      least_chance_ = std::min({least_chance_, level.p, 1 - level.p});
    }
  }
  return subject;
}

Problem::Subject Problem::add_constant(const Expr& expr) {
  const ParameterValue value = evaluate_constants(model_, {expr})[0];
  Subject subject{.shape = value.shape};
  for (std::size_t i = 0; i < value.values.size(); ++i) {
    if (!(rng::abs(value.values[i]) < rng::infinity())) throw InputError(expr.at, "this must be a finite number");
    subject.places.push_back(
        add_source({Source::Kind::Constant, expression_text(expr), kMissing, constants_.size(), i}));
  }
  constants_.push_back(expr);
  return subject;
}

void Problem::add_target(const Fit::Target& target) {
  std::vector<std::string> names;
  for (const Named& output : model_.outputs) names.push_back(output.name);
  for (const Named& derived : model_.derived) names.push_back(derived.name);
  if (std::ranges::count(names, target.name) == 0) {
    throw InputError(target.at, fmt::format("there is no output or derived value '{}' to match", target.name),
                     did_you_mean(target.name, names));
  }
  const Subject subject = add_subject({.kind = Expr::Kind::Name, .at = target.at, .name = target.name});
  const bool is_series = !rng::is_nan(sources_[subject.places[0]].time);
  const auto numbers_of = [&](const Expr& expr, const char* what, bool may_be_one) {
    for (const std::set<std::string> used = names_behind(expr); const Named& fitted : model_.fit.value().bounds) {
      if (!used.contains(fitted.name)) continue;
      throw InputError(expr.at,
                       fmt::format("the {} of '{}' depends on '{}', which is fitted", what, target.name, fitted.name),
                       "put the difference in an output or a derived value, and match that to 0");
    }
    ParameterValue value = evaluate_constants(model_, {expr})[0];
    const bool is_one = value.values.size() == 1 && (subject.places.size() == 1 || (may_be_one && value.shape.empty()));
    if (is_one) return Vector(subject.places.size(), value.values[0]);
    if (value.shape == subject.shape) return std::move(value.values);
    throw InputError(expr.at,
                     fmt::format("'{}' is {}, and its {} is {}", target.name, shape_text(subject.shape), what,
                                 shape_text(value.shape)),
                     is_series && subject.shape.size() > 1 ? "a series of vectors takes a row for each time" : "");
  };
  const Vector targets = numbers_of(target.to, "target", false);
  const Vector sds = target.sd ? numbers_of(*target.sd, "sd", true) : Vector(targets.size(), 1);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!(rng::abs(targets[i]) < rng::infinity())) throw InputError(target.to.at, "a target must be a finite number");
    if (target.sd && !(sds[i] > 0 && sds[i] < rng::infinity()))
      throw InputError(target.sd->at, fmt::format("an sd is {}; each must be finite and above 0", sds[i]));
    goal_.residuals.push_back({subject.places[i], targets[i], 1 / sds[i], target.sd.has_value()});
  }
}

void Problem::add_objective(const Expr& expr, double sign) {
  const auto is_known = [&](const auto& entries) { return entry_named(entries, expr.name) != nullptr; };
  if (expr.kind == Expr::Kind::Name && !is_known(model_.outputs) && !is_known(model_.derived) &&
      !is_known(model_.parameters)) {
    std::vector<std::string> names;
    for (const Named& output : model_.outputs) names.push_back(output.name);
    for (const Named& derived : model_.derived) names.push_back(derived.name);
    throw InputError(expr.at, fmt::format("there is no output or derived value '{}'", expr.name),
                     did_you_mean(expr.name, names));
  }
  const Subject subject = add_subject(expr);
  if (subject.places.size() != 1) {
    throw InputError(expr.at, fmt::format("the objective is {}; it must be one number", shape_text(subject.shape)),
                     "name one element or add them up, as in mean(x[0]) or sum(mean(x))");
  }
  goal_.objective = subject.places[0];
  goal_.sign = sign;
}

void Problem::add_constraint(const Expr& expr) {
  if (expr.kind != Expr::Kind::Compare || std::ranges::count(expr.ops, Operator::NotEqual) > 0) {
    throw InputError(expr.at, "a constraint compares two values with <=, >= or ==", "as in mean(fails) <= 1e-3");
  }
  for (const Expr& side : expr.args) {
    if (side.kind != Expr::Kind::Name || entry_named(model_.outputs, side.name) == nullptr) continue;
    throw InputError(side.at, fmt::format("'{}' is an output, which has a value on each path", side.name),
                     fmt::format("write mean({})", side.name));
  }
  // Each constraint has values of its own, since it may put them on its own scale.
  std::set<std::size_t> used;
  const auto own_place = [&](std::size_t place) {
    return used.insert(place).second ? place : add_source(sources_[place]);
  };
  Subject left = add_subject(expr.args[0]);
  for (std::size_t i = 0; i < expr.ops.size(); ++i) {
    const Operator op = expr.ops[i];
    Subject right = add_subject(expr.args[i + 1]);
    if (!left.shape.empty() && !right.shape.empty() && left.shape != right.shape) {
      throw InputError(expr.at,
                       fmt::format("this compares {} with {}", shape_text(left.shape), shape_text(right.shape)));
    }
    const std::string text =
        fmt::format("{} {} {}", expression_text(expr.args[i]), spelling(op), expression_text(expr.args[i + 1]));
    const std::size_t count = std::max(left.places.size(), right.places.size());
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t first = own_place(left.places[k % left.places.size()]);
      const std::size_t second = own_place(right.places[k % right.places.size()]);
      Goal::Constraint& made = goal_.constraints.emplace_back(Goal::Constraint{first, second, op == Operator::Equal});
      const bool is_reversed = op == Operator::Greater || op == Operator::GreaterEqual;
      if (is_reversed) std::swap(made.lesser, made.greater);
      constraint_texts_.push_back({count > 1 ? fmt::format("({})[{}]", text, k) : text, is_reversed});
    }
    left = std::move(right);
  }
}

void Problem::note_rare_events() {
  const std::vector<OutputKind> kinds = output_kinds(plain_);
  const Vector constants = constants_at(start());
  const auto is_chance = [&](std::size_t place, double limit) {
    const Source& source = sources_[place];
    if (source.kind != Source::Kind::Mean || !(limit > 0 && limit < 1)) return false;
    if (kinds[plain_.outputs[source.entry].first_column + source.element] != OutputKind::Condition) return false;
    least_chance_ = std::min({least_chance_, limit, 1 - limit});
    return true;
  };
  for (const Goal::Residual& residual : goal_.residuals) is_chance(residual.place, residual.target);
  for (const auto& [lesser, greater, is_equation] : goal_.constraints) {
    for (const auto& [chance, limit] : {std::pair(lesser, greater), {greater, lesser}}) {
      if (is_chance(chance, constants[limit]))
        sources_[chance].scale = sources_[limit].scale = LogScale(constants[limit]);
    }
  }
}

std::uint64_t Problem::least_paths() const {
  constexpr double kHits = 50, kMost = 0x1p24;
  return std::bit_ceil(static_cast<std::uint64_t>(std::min(kHits / least_chance_, kMost)));
}

Model Problem::closing_model_at(const Vector& x) const {
  Model model = unknowns_.placed_in(model_, x);
  model.derived.insert(model.derived.end(), added_derived_.begin(), added_derived_.end());
  model.run.time_limit.reset();
  return model;
}

bool Problem::is_added_derived(const std::string& name) const {
  return std::ranges::any_of(added_derived_, [&](const Derived& entry) { return is_element_of(name, entry.name); });
}

Vector Problem::constants_at(const Vector& x) const {
  Vector values(sources_.size());
  if (constants_.empty()) return values;
  const std::vector<ParameterValue> constants = evaluate_constants(search_model_at(x), constants_);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (sources_[i].kind == Source::Kind::Constant)
      values[i] = constants[sources_[i].entry].values[sources_[i].element];
  }
  return values;
}

}  // namespace mcsim::fitting
