#include "models/lower/time/path_functions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/lower/language/calls.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/language/lookup.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/time/observers.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Makes the context of an observer, which runs all along the path. The bindings and locals that are not uniform exist
/// only where the call stands, so they become locals with no value.
Context observer_context(const Context& call_site) {
  Context context = call_site;
  context.bindings = nullptr;
  context.lets = nullptr;
  context.is_within_expression = false;
  context.frame = std::make_shared<Frame>();
  for (const Binding* binding = call_site.bindings.get(); binding != nullptr; binding = binding->outer.get()) {
    Frame::Local local{.recompute = binding->recompute};
    if (binding->value.is_uniform()) local.constant = binding->value;
    context.frame->locals.try_emplace(binding->name, local);
  }
  if (call_site.frame) {
    for (const auto& [name, local] : call_site.frame->locals)
      context.frame->locals.try_emplace(name, Frame::Local{.constant = local.constant, .recompute = local.recompute});
  }
  context.every_step = context.repeated = true;
  return context;
}

}  // namespace

std::shared_ptr<const Clock> never_constant(ir::Builder& builder, const std::shared_ptr<const Clock>& plain) {
  if (!plain) return nullptr;
  Clock clock = *plain;
  for (std::function<Value()>* reading : {&clock.t, &clock.step_index}) {
    *reading = [&builder, read = *reading] {
      const Value value = read();
      const ir::Variable copy = builder.variable(value.type());
      builder.set(copy, value);
      return builder.get(copy);
    };
  }
  return std::make_shared<Clock>(std::move(clock));
}

std::function<Tensor()> recomputation(const Expr& expr, const Context& context) {
  if (!context.observers || context.lowering->timeline == nullptr) return {};
  const Context anywhere = observer_context(context);
  const bool fixed = std::ranges::all_of(context.lowering->names.reached_by(expr), [&](const std::string& name) {
    const auto local = anywhere.frame->locals.find(name);
    if (local != anywhere.frame->locals.end() && local->second.recompute) return true;
    return is_constant_name(name, anywhere) ||
           (local == anywhere.frame->locals.end() && context.lowering->names.is(name, Names::Kind::Input));
  });
  if (!fixed) return {};
  return [&expr, anywhere] { return lower_expression(expr, anywhere); };
}

Tensor lower_path_function(const Expr& call, const Context& context) {
  if (context.lowering->timeline == nullptr || !context.observers) {
    throw InputError(
        call.at,
        fmt::format("{}() looks at the path so far, which only an output of a model with dynamics can", call.name),
        context.lowering->timeline != nullptr ? "keep the running value in a state variable instead" : "");
  }
  const std::size_t arguments = path_function_arguments(call.name);
  if (call.name == "first_time" && call.args.size() == 1) {
    throw InputError(
        call.at, "first_time() also needs the value for a path on which it never happens",
        "write first_time(condition, if_never), and count only the other paths with given: ever(condition)");
  }
  require_arguments(call, arguments, arguments);
  ir::Builder& builder = context.builder();
  Lowering& lowering = *context.lowering;
  if (context.observers->shares_those_of_rare && lowering.observers_of_rare.contains(&call))
    return lowering.observers_of_rare.at(&call)->read(context);
  auto& observers = context.observers->list->observers;
  const std::size_t index = context.observers->next++;
  if (index == observers.size()) {
    const std::shared_ptr<Observer> observer = observers.emplace_back(std::make_shared<Observer>());
    if (context.conditional) {
      observer->fault = builder.variable(ir::Type::Whole);
      builder.in_path(context.lowering->parts.start_observers.block, [&] { builder.set(*observer->fault, -1); });
    }
    context.lowering->timeline->watch_comparisons(call.args[0], observer_context(context));
    start_observer(*observer, call, observer_context(context));
    if (lowering.model.rare && context.entry == "outputs." + lowering.model.rare->output.name)
      lowering.observers_of_rare.try_emplace(&call, observer);
  }
  const Observer& observer = *observers[index];
  if (!observer.faults->empty()) {
    const Value fault = builder.get(*observer.fault);
    builder.fail_if(fault >= 0, observer.faults, fault);
  }
  return observer.read(context);
}

}  // namespace mcsim
