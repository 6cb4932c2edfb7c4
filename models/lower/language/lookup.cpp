#include "models/lower/language/lookup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numbers>

#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {
namespace {

/// Looks the name up among the bindings and the locals.
std::optional<Tensor> look_up_nearby(const Expr& name, const Context& context) {
  const Binding* binding = find_binding(name.name, context);
  if (binding == nullptr && !(context.frame && context.frame->locals.contains(name.name))) return {};
  const Frame::Local* local = binding == nullptr ? &context.frame->locals.at(name.name) : nullptr;
  std::optional<Tensor> value = binding != nullptr ? binding->value : local->constant;
  if (value) return value;
  if (local->recompute) return local->recompute();
  if (!local->place) {
    throw InputError(
        name.at,
        fmt::format("'{}' is evaluated once, where the output is, so a path function cannot follow it along the path",
                    name.name),
        "inside a path function, name the state or a let directly, as in path_max(v[i])");
  }
  return local->place->read();
}

bool is_event_time(const Expr& name, const Model& model) {
  return std::ranges::any_of(model.events,
                             [&](const Event& event) { return event.times && event.times->at.line == name.at.line; });
}

Tensor read_state(int index, Lowering& lowering) {
  Tensor value = lowering.globals.state(index).read();
  if (const ConditionalMean* mean = conditional_mean_at(index, lowering.model)) {
    lowering.builder.fail_if(equal(value.scalar(), std::numeric_limits<double>::infinity()),
                             fmt::format("the conditional mean '{}' is read before its first time", mean->name));
  }
  return value;
}

Tensor look_up_entry(const Names::Entry& entry, const Expr& name, const Context& context) {
  using Kind = Names::Kind;
  Lowering& lowering = *context.lowering;
  const std::string subject = fmt::format("'{}' is {}", name.name, describe(entry.kind));
  if ((entry.kind == Kind::Input || entry.kind == Kind::State) && !context.on_path) {
    throw InputError(name.at, subject + ", and this value may depend on parameters alone",
                     is_event_time(name, lowering.model)
                         ? fmt::format("for a time that differs between paths, write when: t >= {}", name.name)
                         : "");
  }
  switch (entry.kind) {
    case Kind::Parameter:
      return lowering.globals.parameter(entry.index);
    case Kind::Input:
      return lowering.globals.input(entry.index);
    case Kind::State:
      if (context.state && context.state->contains(name.name)) return context.state->at(name.name);
      if (context.clock && context.clock->state_at) {
        if (std::optional<Tensor> moving = context.clock->state_at(entry.index, context.clock->t())) return *moving;
      }
      return read_state(entry.index, lowering);
    case Kind::Let:
      return lowering.lets.read(name, context);
    case Kind::Table:
    case Kind::Function:
      throw InputError(name.at, subject + ", not a value", fmt::format("call it: {}(...)", name.name));
    case Kind::Noise:
      throw InputError(name.at, subject + ", which only an equation under sde can use");
    case Kind::Tally:
      break;
  }
  throw InputError(name.at, subject + ", not a value",
                   fmt::format("score it with tally({}, position, weight)", name.name));
}

std::string hint_for_unknown(const std::string& name, const Context& context) {
  const Model& model = context.lowering->model;
  if (std::ranges::any_of(model.outputs, [&](const Output& output) { return output.name == name; })) {
    return "an output cannot be read; put the expression under let and use it in both places";
  }
  if (is_assigned(name, model)) {
    return "it is local to the statements that set it; to keep it, give it a starting value under state";
  }
  const std::vector<std::string> functions = builtin_function_names();
  if (std::ranges::find(functions, name) != functions.end()) {
    return fmt::format("define it under parameters, or call the function: {}(...)", name);
  }
  if (name.starts_with("dW"))
    return "only an equation under sde can use an increment; elsewhere write sqrt(dt)*normal()";
  if (name == "e") return "write exp(1), or exp(x) for e^x";
  return did_you_mean(name, visible_names(context));
}

}  // namespace

const Binding* find_binding(const std::string& name, const Context& context) {
  const Binding* binding = context.bindings.get();
  while (binding != nullptr && binding->name != name) binding = binding->outer.get();
  return binding;
}

Tensor look_up(const Expr& name, const Context& context) {
  if (std::optional<Tensor> nearby = look_up_nearby(name, context)) return *nearby;
  if (context.increments && context.increments->contains(name.name)) return context.increments->at(name.name);
  if (const Names::Entry* entry = context.lowering->names.find(name.name)) return look_up_entry(*entry, name, context);
  if (name.name == "pi") return {std::numbers::pi};
  if (name.name == "inf") return {std::numeric_limits<double>::infinity()};
  if (name.name != "t" && name.name != "dt" && name.name != "step_index") {
    throw InputError(name.at, fmt::format("unknown name '{}'", name.name), hint_for_unknown(name.name, context));
  }
  if (context.clock && name.name == "dt" && !context.clock->dt) {
    throw InputError(name.at, "reactions have no fixed step, so 'dt' has no value here");
  }
  if (!context.clock) {
    throw InputError(
        name.at, fmt::format("'{}' has no value here", name.name),
        context.on_path ? "a model with no sde or step has no time" : "this value may depend on parameters alone");
  }
  return name.name == "t" ? context.clock->t() : name.name == "dt" ? context.clock->dt() : context.clock->step_index();
}

bool is_constant_name(const std::string& name, const Context& context) {
  const Names& names = context.lowering->names;
  if (name.ends_with('(')) {
    const Expr call{.kind = Expr::Kind::Call, .name = name.substr(0, name.size() - 1)};
    return !is_distribution_call(call, context) && !is_path_function_call(call, context);
  }
  // A binding may hide one of the model's names in the expression itself, but not in a let or a function that the
  // expression uses. So both meanings of the name must be constant.
  const Names::Entry* entry = names.find(name);
  if (entry != nullptr && entry->kind != Names::Kind::Parameter && entry->kind != Names::Kind::Let) return false;
  if (context.increments && context.increments->contains(name)) return false;
  if (entry == nullptr && (name == "t" || name == "dt" || name == "step_index")) return false;
  if (const Binding* binding = find_binding(name, context)) return binding->value.is_uniform();
  return !context.frame || !context.frame->locals.contains(name) || context.frame->locals.at(name).constant;
}

std::vector<std::string> visible_names(const Context& context) {
  using Kind = Names::Kind;
  std::vector<std::string> names =
      context.lowering->names.all({Kind::Parameter, Kind::Input, Kind::State, Kind::Let, Kind::Noise});
  for (const Binding* binding = context.bindings.get(); binding != nullptr; binding = binding->outer.get()) {
    names.push_back(binding->name);
  }
  if (context.frame) {
    for (const auto& [name, local] : context.frame->locals) names.push_back(name);
  }
  for (std::string& name : builtin_value_names()) names.push_back(std::move(name));
  return names;
}

}  // namespace mcsim
