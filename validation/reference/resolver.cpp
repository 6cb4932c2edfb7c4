#include "validation/reference/resolver.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "models/lower/language/draw_names.hpp"
#include "models/syntax/firings.hpp"

namespace mcsim::reference {
namespace {

using K = Node::Kind;

bool is_reduction(std::string_view name) {
  constexpr std::string_view kReductions[] = {"sum", "prod", "mean", "min", "max", "any", "all"};
  return std::ranges::count(kReductions, name) > 0;
}

bool is_constant(const Node* node) { return node->kind == K::Constant; }

/// Gives the expression of a parameter, a let, an input or a state variable, and null for any other name.
const Expr* definition_of(const Model& model, const std::string& name) {
  if (const auto* parameter = find_entry(model.parameters, name)) return &parameter->value.expr;
  for (const auto* section : {&model.lets, &model.inputs, &model.state}) {
    if (const auto* entry = find_entry(*section, name)) return &entry->value;
  }
  return nullptr;
}

/// Leaves out the names that a comprehension binds.
void gather_names(const Expr& expr, std::set<std::string>& names) {
  if (expr.kind == Expr::Kind::Name) names.insert(expr.name);
  for (std::size_t i = 0; i < expr.args.size(); ++i) {
    const bool binds = expr.kind == Expr::Kind::Comprehension && i != 1 && !names.contains(expr.name);
    gather_names(expr.args[i], names);
    if (binds) names.erase(expr.name);
  }
}

}  // namespace

Resolver::Resolver(const Model& model, Script& script) : model_(model), script_(script), scratch_(script) {
  scratch_.max_steps = kInfinity;
}

const Node* Resolver::resolve(const Expr& expr, const std::string& entry, const Locals& locals) {
  const Binding* scope = std::exchange(scope_, nullptr);
  std::string outer_entry = std::exchange(entry_, entry);
  bind_all(locals);
  const Node* node = expression(expr);
  entry_ = std::move(outer_entry);
  scope_ = scope;
  return node;
}

const Node* Resolver::resolve(const Statements& statements, const std::string& entry, const Locals& locals) {
  scope_ = nullptr;
  bind_all(locals);
  entry_ = entry;
  return block(statements);
}

const Node* Resolver::resolve_equation(const Expr& expr, const std::string& entry) {
  scope_ = nullptr;
  entry_ = entry;
  bind({.name = "dt", .slot = kDtSlot});
  return expression(expr);
}

Value Resolver::constant(const Expr& expr) { return evaluate(*resolve(expr, "")); }

bool Resolver::is_steady(const Node& node) const {
  bool steady = true;
  walk(node, [&](const Node& part) {
    const bool moves =
        part.kind == K::Variable &&
        (part.id <= kStepIndexSlot || std::ranges::count(script_.variables, part.id, &Variable::slot) > 0);
    steady = steady && !moves && part.kind != K::Draw && part.kind != K::PathFunction;
    return steady;
  });
  return steady;
}

std::vector<Resolver::Locals> Resolver::members_of(const Reaction& reaction) {
  std::vector<Locals> members(1);
  for (const Definition& loop : reaction.loops) {
    for (const Locals& outer : std::exchange(members, {})) {
      const Value items = evaluate(*resolve(loop.value, "", outer));
      for (std::size_t i = 0; i < items.length(); ++i)
        members.emplace_back(outer).push_back({loop.name, add({.value = items.item(i)})});
    }
  }
  std::erase_if(members, [&](const Locals& member) {
    return reaction.condition && !is_true(evaluate(*resolve(*reaction.condition, "", member)).number());
  });
  return members;
}

Value Resolver::evaluate(const Node& node) {
  scratch_.slots.resize(script_.slots);
  scratch_.slots[kDtSlot] = script_.grid.nominal_step();
  return scratch_.evaluate(node);
}

const Node* Resolver::add(Node node) {
  constexpr int kDeepest = 10'000;  // The interpreter calls itself for each operand.
  for (const Node* argument : node.args) node.depth = std::max(node.depth, argument->depth + 1);
  if (node.depth > kDeepest) throw beyond_reference(node.at, "a chain of over 10,000 operations");
  return &script_.nodes.emplace_back(std::move(node));
}

const Node* Resolver::shaped(Node node) {
  add(std::move(node));
  Node& added = script_.nodes.back();
  added.value = shapes_.of(added);
  return &added;
}

Value Resolver::numbers(const Numbers& numbers) {
  if (!numbers.data) return constant(numbers.expr);
  return Value(*numbers.data->values, numbers.data->shape.size() > 1 ? numbers.data->shape[1] : 0);
}

int Resolver::site(const std::string& name) {
  const auto [place, is_new] = sites_.emplace(name, static_cast<int>(script_.sites.size()));
  if (is_new) script_.sites.push_back(name);
  return place->second;
}

const Node* Resolver::global(const std::string& name, const Position& at) {
  const int looks_before = looks_back_;
  if (looking_globals_.contains(name)) ++looks_back_;
  if (const auto known = globals_.find(name); known != globals_.end()) return known->second;
  constexpr int kDeepNesting = 100;
  if (++nesting_ > kDeepNesting && !queued_.contains(name)) define_from_far_end(name, at);
  const Node* node = define_global(name, at);
  --nesting_;
  if (looks_back_ > looks_before) looking_globals_.insert(name);
  return globals_[name] = node;
}

/// Defines all that the name needs, in an order in which nothing has to wait for anything else.
void Resolver::define_from_far_end(const std::string& name, const Position& at) {
  std::vector<std::pair<std::string, bool>> waiting{{name, false}};
  while (!waiting.empty()) {
    const auto [next, is_ready] = waiting.back();
    waiting.pop_back();
    if (is_ready && next != name) global(next, at);
    const Expr* definition = is_ready || globals_.contains(next) ? nullptr : definition_of(model_, next);
    if (!definition || !queued_.insert(next).second) continue;
    waiting.emplace_back(next, true);
    std::set<std::string> needed;
    gather_names(*definition, needed);
    for (const std::string& other : needed) waiting.emplace_back(other, false);
  }
}

const Node* Resolver::define_let(const Expr& value) {
  const Node* node = resolve(value, entry_);
  if (node->args.empty() || node->let >= 0) return node;
  Node kept = *node;
  kept.let = script_.lets++;
  return add(std::move(kept));
}

/// The firings of a family have an element for each member.
const Node* Resolver::start_of(const Definition& variable, const std::string& entry) {
  for (const Reaction& reaction : model_.reactions) {
    if (!reaction.loops.empty() && firings_name(reaction.name) == variable.name)
      return add({.value = Value(Vector(std::max<std::size_t>(members_of(reaction).size(), 1)))});
  }
  return resolve(variable.value, entry);
}

const Node* Resolver::define_global(const std::string& name, const Position& at) {
  const auto variable = [&](int slot) { return add({.kind = K::Variable, .at = at, .id = slot}); };
  if (const auto* parameter = find_entry(model_.parameters, name)) return add({.value = numbers(parameter->value)});
  if (const auto* let = find_entry(model_.lets, name)) return define_let(let->value);
  const auto* state = find_entry(model_.state, name);
  if (const auto* definition = state ? state : find_entry(model_.inputs, name)) {
    const Node* start = start_of(*definition, (state ? "state." : "inputs.") + name);
    shapes_.define(script_.slots, start);
    script_.variables.push_back({name, script_.slots, start, state != nullptr});
    const Node* value = variable(script_.slots++);
    return find_entry(model_.conditional_means, name) ? add({.kind = K::MeanValue, .at = at, .args = {value}}) : value;
  }
  if (find_entry(model_.noise, name) || name.starts_with("dW")) return variable(increments_[name] = script_.slots++);
  if (name == "t") return variable(kTimeSlot);
  if (name == "dt") return variable(kDtSlot);
  if (name == "step_index") {
    script_.reads_step_index = true;
    return variable(kStepIndexSlot);
  }
  if (name == "pi") return add({.value = std::numbers::pi});
  if (name == "inf") return add({.value = kInfinity});
  throw beyond_reference(at, "the name '" + name + "'");
}

const Resolver::Binding* Resolver::find_local(const std::string& name) const {
  const Binding* binding = scope_;
  while (binding && binding->name != name) binding = binding->outer;
  return binding;
}

void Resolver::bind(Binding binding) {
  binding.watch_depth = watch_depth_;
  binding.outer = scope_;
  scope_ = &bindings_.emplace_back(std::move(binding));
}

void Resolver::bind_all(const Locals& locals) {
  for (const Local& local : locals) {
    if (local.slot >= 0) shapes_.define(local.slot, local.value);
    bind({.name = local.name, .slot = local.slot, .constant = local.slot < 0 ? local.value : nullptr});
  }
}

const Node* Resolver::name(const Expr& expr) {
  const Binding* local = find_local(expr.name);
  if (!local) return global(expr.name, expr.at);
  if (local->constant) return local->constant;
  if (local->watch_depth >= watch_depth_) return add({.kind = K::Variable, .at = expr.at, .id = local->slot});
  if (!local->definition) throw beyond_reference(expr.at, "'" + expr.name + "' into a path function");
  const Binding* scope = std::exchange(scope_, local->definition_scope);
  const Node* node = expression(*local->definition);
  scope_ = scope;
  return node;
}

const Node* Resolver::folded(Node node) {
  if (node.kind == K::Conditional) node.value = wider(shapes_.of(*node.args[1]), shapes_.of(*node.args[2]));
  if (node.kind == K::Draw || node.kind == K::Range || !std::ranges::all_of(node.args, is_constant)) {
    return add(std::move(node));
  }
  try {
    return add({.at = node.at, .value = scratch_.evaluate(node)});
  } catch (const PathFailure&) {
    return add(std::move(node));  // it fails only the paths that come here
  }
}

const Node* Resolver::expression(const Expr& expr) {
  using E = Expr::Kind;
  static const std::map<E, K> plain = {
      {E::Negate, K::Negate},   {E::Not, K::Not},     {E::Binary, K::Binary},
      {E::Compare, K::Compare}, {E::And, K::And},     {E::Or, K::Or},
      {E::List, K::List},       {E::Index, K::Index}, {E::Conditional, K::Conditional}};
  if (expr.kind == E::Number) return add({.at = expr.at, .value = expr.number});
  if (expr.kind == E::Name) return name(expr);
  if (expr.kind == E::Call) return call(expr);
  if (expr.kind == E::Comprehension) return comprehension(expr);
  Node node{.kind = plain.at(expr.kind), .at = expr.at, .ops = expr.ops};
  for (const Expr& argument : expr.args) node.args.push_back(expression(argument));
  return folded(std::move(node));
}

const Node* Resolver::call(const Expr& expr) {
  if (const auto* function = find_entry(model_.functions, expr.name)) return call_function(expr, *function);
  if (is_path_function(expr)) return path_function(expr);
  Node node{.kind = K::Builtin, .at = expr.at};
  if (const auto* table = find_entry(model_.tables, expr.name)) {
    auto& lookup = tables_[expr.name];
    if (!lookup) {
      lookup =
          std::make_shared<Lookup>(Lookup{table->interpolation, numbers(table->x), numbers(table->y),
                                          table->z ? std::optional(numbers(*table->z)) : std::nullopt, table->beyond});
    }
    node.kind = K::Lookup;
    node.lookup = lookup;
  } else if (Distribution::exists(expr.name)) {
    node.kind = K::Draw;
    node.distribution = std::make_shared<Distribution>(expr);
    node.id = site(draw_names::call(entry_, expr.at));
  } else if (const auto function = Distribution::function_named(expr.name)) {
    node.distribution = std::make_shared<Distribution>(expr.args[0]);
    node.id = static_cast<int>(*function);
    for (const Expr& argument : expr.args[0].args) node.args.push_back(expression(argument));
    node.args.push_back(expression(expr.args[1]));
    return folded(std::move(node));
  } else if (expr.name == "range") {
    node.kind = K::Range;
  } else {
    node.builtin = find_builtin(expr.name);
    if (!node.builtin) throw beyond_reference(expr.at, "the function '" + expr.name + "'");
  }
  for (const Expr& argument : expr.args) node.args.push_back(expression(argument));
  if (node.builtin && is_reduction(expr.name) && node.args.size() == 1 && node.args[0]->kind == K::Comprehension) {
    node.reduces_items = true;
    return shaped(std::move(node));
  }
  if (expr.name == "len" && node.builtin && watch_depth_ > 0) {  // so that range(len(S)) is known to be steady
    return add({.value = static_cast<double>(shapes_.of(*node.args[0]).length())});
  }
  return folded(std::move(node));
}

const Node* Resolver::call_function(const Expr& expr, const Function& function) {
  Node node{.kind = K::Call, .at = expr.at};
  for (const Expr& argument : expr.args) {
    node.args.push_back(add({.kind = K::Bind, .args = {expression(argument)}, .id = script_.slots++}));
  }
  const Binding* caller = std::exchange(scope_, nullptr);
  for (std::size_t i = 0; i < expr.args.size(); ++i) {
    shapes_.define(node.args[i]->id, node.args[i]->args[0]);
    const bool by_keyword = i < expr.keywords.size() && !expr.keywords[i].empty();
    bind({.name = by_keyword ? expr.keywords[i] : function.arguments.at(i),
          .slot = node.args[i]->id,
          .definition = &expr.args[i],
          .definition_scope = caller});
  }
  node.args.push_back(block(function.body));
  scope_ = caller;
  return shaped(std::move(node));
}

// A body with path functions is resolved afresh for each turn, since each turn has its own things to follow.
template <class Body>
const Node* Resolver::for_loop(const Position& at, Binding variable, const Expr& items, bool follows_path,
                               const Body& body) {
  Node node{.kind = K::For, .at = at, .args = {expression(items)}, .id = variable.slot};
  shapes_.define(variable.slot, add(node));
  const Node* fixed = follows_path ? watched(items) : nullptr;
  const Value turns = fixed && is_steady(*fixed) ? evaluate(*fixed) : Value();
  for (std::size_t turn = 0; turn < turns.length(); ++turn) {
    if (!turns.is_number()) variable.constant = add({.value = turns.item(turn)});
    bind(variable);
    node.args.push_back(body());
  }
  return add(std::move(node));
}

const Node* Resolver::comprehension(const Expr& expr) {
  const Binding* scope = scope_;
  const Node* loop = for_loop(expr.at, {expr.name, script_.slots++}, expr.args[1], follows_path(expr), [&] {
    const Node* filter = expr.args.size() > 2 ? expression(expr.args[2]) : nullptr;
    const Node* nothing = add({.kind = K::Block});
    if (filter && is_constant(filter) && filter->value.number() == 0) return nothing;
    const Node* yield = add({.kind = K::Yield, .at = expr.at, .args = {expression(expr.args[0])}});
    return filter ? add({.kind = K::If, .at = expr.at, .args = {filter, yield, nothing}}) : yield;
  });
  scope_ = scope;
  return add({.kind = K::Comprehension, .at = expr.at, .args = {loop}});
}

const Node* Resolver::block(const Statements& statements) {
  Node node{.kind = K::Block};
  for (const Stmt& stmt : statements) node.args.push_back(statement(stmt));
  return add(std::move(node));
}

const Node* Resolver::assignment(const Stmt& stmt) {
  Node node{.kind = K::Assign, .at = stmt.at, .args = {expression(stmt.exprs[1])}};
  if (stmt.kind == Stmt::Kind::Update) node.ops = {stmt.op};
  const Expr* target = stmt.exprs.data();
  for (; target->kind == Expr::Kind::Index; target = target->args.data()) {
    for (std::size_t i = target->args.size(); i-- > 1;) {
      node.args.insert(node.args.begin() + 1, expression(target->args[i]));
    }
  }
  const Binding* local = find_local(target->name);
  if (!local && find_entry(model_.state, target->name)) {
    node.id = global(target->name, stmt.at)->id;
    return add(std::move(node));
  }
  if (!local) node.kind = K::Bind;
  node.id = local ? local->slot : script_.slots++;
  if (local) {
    node.value = shapes_.of(*add({.kind = K::Variable, .id = node.id}));
  } else {
    shapes_.define(node.id, node.args[0]);
  }
  bind({.name = target->name,
        .slot = node.id,
        .definition = local ? nullptr : &stmt.exprs[1],
        .definition_scope = scope_});
  return add(std::move(node));
}

const Node* Resolver::statement(const Stmt& stmt) {
  using S = Stmt::Kind;
  static const std::map<S, K> plain = {{S::If, K::If},      {S::While, K::While},   {S::Break, K::Break},
                                       {S::Stop, K::Stop},  {S::Return, K::Return}, {S::Continue, K::Continue},
                                       {S::Tally, K::Tally}};
  if (stmt.kind == S::Assign || stmt.kind == S::Update) return assignment(stmt);
  if (stmt.kind == S::For) {
    const Binding* local = find_local(stmt.name);
    const int slot = local                                 ? local->slot
                     : find_entry(model_.state, stmt.name) ? global(stmt.name, stmt.at)->id
                                                           : script_.slots++;
    return for_loop(stmt.at, {stmt.name, slot}, stmt.exprs[0], follows_path(stmt.body),
                    [&] { return block(stmt.body); });
  }
  Node node{.kind = plain.at(stmt.kind), .at = stmt.at};
  for (const Expr& expr : stmt.exprs) node.args.push_back(expression(expr));
  if (stmt.kind == S::If || stmt.kind == S::While) node.args.push_back(block(stmt.body));
  if (stmt.kind == S::If) node.args.push_back(block(stmt.otherwise));
  if (stmt.kind == S::Tally) node.id = static_cast<int>(find_entry(model_.tallies, stmt.name) - model_.tallies.data());
  return add(std::move(node));
}

}  // namespace mcsim::reference
