// The resolver's part for the calls that look at the path so far.
#include <algorithm>
#include <cmath>
#include <utility>

#include "validation/reference/resolver.hpp"

namespace mcsim::reference {
namespace {

const std::map<std::string_view, Watch::Kind>& path_functions() {
  using W = Watch::Kind;
  static const std::map<std::string_view, W> kinds = {{"at", W::At},
                                                      {"change", W::At},
                                                      {"path_max", W::Max},
                                                      {"path_min", W::Min},
                                                      {"ever", W::Ever},
                                                      {"first_time", W::FirstTime},
                                                      {"integral", W::Integral},
                                                      {"path_mean", W::Mean},
                                                      {"crossed_below", W::Ever},
                                                      {"crossed_above", W::Ever}};
  return kinds;
}

/// A difference of decimal times is rounded once, so that 10.3 - 10.2 is the 0.1 that an event may name.
double time_before(double time, double period) {
  const double earlier = time - period, decimal = std::round(earlier * 1e9) / 1e9;
  return std::abs(decimal - earlier) <= 0x1p-51 * std::abs(time) ? decimal : earlier;
}

}  // namespace

bool Resolver::is_path_function(const Expr& expr) const {
  return expr.kind == Expr::Kind::Call && path_functions().contains(expr.name) &&
         !find_entry(model_.functions, expr.name) && !find_entry(model_.tables, expr.name);
}

bool Resolver::follows_path(const Expr& expr) const {
  const Function* function = expr.kind == Expr::Kind::Call ? find_entry(model_.functions, expr.name) : nullptr;
  return is_path_function(expr) || (function && follows_path(function->body)) ||
         std::ranges::any_of(expr.args, [&](const Expr& argument) { return follows_path(argument); });
}

bool Resolver::follows_path(const Statements& statements) const {
  return std::ranges::any_of(statements, [&](const Stmt& stmt) {
    return follows_path(stmt.body) || follows_path(stmt.otherwise) ||
           std::ranges::any_of(stmt.exprs, [&](const Expr& expr) { return follows_path(expr); });
  });
}

const Node* Resolver::watched(const Expr& expr) {
  ++watch_depth_;
  const Node* node = expression(expr);
  --watch_depth_;
  return node;
}

const Node* Resolver::watch(Watch watch, const Position& at, std::vector<const Node*> args) {
  walk(*watch.value, [&](const Node& part) {
    if (part.kind != Node::Kind::PathFunction) return true;
    watch.inner.insert(part.id);
    watch.inner.insert(script_.watches[part.id].inner.begin(), script_.watches[part.id].inner.end());
    return true;
  });
  script_.watches.push_back(watch);
  const int id = static_cast<int>(script_.watches.size()) - 1;
  return add({.kind = Node::Kind::PathFunction,
              .at = at,
              .args = std::move(args),
              .id = id,
              .value = shapes_.of(*watch.value)});
}

/// `state` is a state variable or an element of one; this is the same of the variable's bridge.
const Node* Resolver::bridge_extreme(const Node& state, bool above) {
  Node extreme = state;
  extreme.let = -1;
  if (state.kind == Node::Kind::Index) {
    extreme.args[0] = bridge_extreme(*state.args[0], above);
    return add(std::move(extreme));
  }
  const auto variable = std::ranges::find(script_.variables, state.id, &Variable::slot);
  if (state.kind != Node::Kind::Variable || variable == script_.variables.end() || !script_.sde) {
    throw beyond_reference(state.at, "a barrier on this");
  }
  auto& bridges = script_.sde->bridges;
  const auto is_same = [&](const Bridge& bridge) { return bridge.state_slot == state.id && bridge.above == above; };
  if (std::ranges::none_of(bridges, is_same)) bridges.push_back({state.id, script_.slots++, above});
  extreme.id = std::ranges::find_if(bridges, is_same)->slot;
  return add(std::move(extreme));
}

const Node* Resolver::path_function(const Expr& expr) {
  if (expr.name == "change") return change(expr);
  const Watch::Kind kind = path_functions().at(expr.name);
  const Node* value = watched(expr.args[0]);
  if (expr.name.starts_with("crossed")) {
    const bool above = expr.name == "crossed_above";
    const Node* reach = script_.solver ? value
                                       : add({.kind = Node::Kind::Builtin,
                                              .args = {value, bridge_extreme(*value, above)},
                                              .builtin = find_builtin(above ? "max" : "min")});
    value = add({.kind = Node::Kind::Compare,
                 .at = expr.at,
                 .args = {reach, watched(expr.args[1])},
                 .ops = {above ? Operator::GreaterEqual : Operator::LessEqual}});
    return watch({.kind = kind, .value = value, .is_bridged = true}, expr.at);
  }
  if (kind == Watch::Kind::FirstTime && expr.args.size() > 1) {
    return watch({kind, value}, expr.at, {expression(expr.args[1])});
  }
  if (kind != Watch::Kind::At) return watch({kind, value}, expr.at);
  const Value times = evaluate(*watched(expr.args[1]));
  Node list{.kind = Node::Kind::List, .at = expr.at};
  for (const double time : times.elements()) list.args.push_back(watch({kind, value, time}, expr.at));
  return times.is_number() ? list.args[0] : add(std::move(list));
}

void Resolver::set_reading_time(double time) {
  for (const std::string& name : std::exchange(looking_globals_, {})) globals_.erase(name);
  reading_time_ = time;
  looks_back_ = 0;
}

const Node* Resolver::change(const Expr& expr) {
  if (!reading_time_ || std::isinf(*reading_time_)) throw beyond_reference(expr.at, "change() where no time is known");
  ++looks_back_;
  const double period = evaluate(*watched(expr.args[1])).number();
  const double time = std::max(time_before(*reading_time_, period), script_.grid.first().t);
  const Node* before = watch({Watch::Kind::At, watched(expr.args[0]), time}, expr.at);
  return add({.kind = Node::Kind::Binary,
              .at = expr.at,
              .args = {expression(expr.args[0]), before},
              .ops = {Operator::Subtract}});
}

}  // namespace mcsim::reference
