#include "models/lower/language/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/lower/language/calls.hpp"
#include "models/lower/language/law_functions.hpp"

namespace mcsim {
namespace {

void for_each_free_name(const Function& function, const std::function<void(const Expr&)>& visit) {
  NameSet bound(function.arguments.begin(), function.arguments.end());
  for_each_stmt(function.body, [&](const Stmt& s) {
    if (s.kind == Stmt::Kind::For) bound.insert(s.name);
    if (s.kind == Stmt::Kind::Assign && s.exprs[0].kind == Expr::Kind::Name) bound.insert(s.exprs[0].name);
  });
  for_each_stmt(function.body, [&](const Stmt& s) {
    if (s.kind == Stmt::Kind::Tally) visit({.kind = Expr::Kind::Name, .at = s.at, .name = s.name});
    for (const Expr& expr : s.exprs) for_each_free_name(expr, bound, visit);
  });
}

/// Gives a visitor that passes each name on, but for the law in cdf(law, x), which draws nothing.
std::function<void(const Expr&)> without_laws(const Names& names, std::function<void(const Expr&)> visit) {
  return [&names, visit = std::move(visit), law = static_cast<const Expr*>(nullptr)](const Expr& node) mutable {
    if (&node != law || node.kind != Expr::Kind::Call) visit(node);
    const bool is_own = names.is(node.name, Names::Kind::Function) || names.is(node.name, Names::Kind::Table);
    law = is_law_function(node.name) && !is_own ? node.args.data() : nullptr;
  };
}

}  // namespace

Names::Names(const Model& model) : model_(model) {
  const auto add = [&](const auto& section, Kind kind) {
    for (std::size_t i = 0; i < section.size(); ++i) entries_[section[i].name] = {kind, static_cast<int>(i)};
  };
  add(model.parameters, Kind::Parameter);
  add(model.tables, Kind::Table);
  add(model.functions, Kind::Function);
  add(model.inputs, Kind::Input);
  add(model.state, Kind::State);
  add(model.lets, Kind::Let);
  add(model.noise, Kind::Noise);
  add(model.tallies, Kind::Tally);
}

const Names::Entry* Names::find(const std::string& name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<std::string> Names::all(std::initializer_list<Kind> kinds) const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : entries_) {
    if (std::ranges::find(kinds, entry.kind) != kinds.end()) names.push_back(name);
  }
  return names;
}

NameSet Names::reached_by(const Expr& expr, const NameSet& closed) {
  NameSet names;
  for_each_free_name(expr, {}, without_laws(*this, [&](const Expr& node) { names.insert(key_of(node)); }));
  std::vector<std::string> to_open(names.begin(), names.end());
  while (!to_open.empty()) {
    const std::string next = std::move(to_open.back());
    to_open.pop_back();
    if (closed.contains(next)) continue;
    for (const std::string& name : used_by(next)) {
      if (names.insert(name).second) to_open.push_back(name);
    }
  }
  return names;
}

bool Names::reaches_any(const Expr& expr, const NameSet& wanted, Through through) {
  if (wanted.empty()) return false;
  bool found = false;
  const auto look_at = [&](const Expr& node) {
    const std::string key = key_of(node);
    found = found || wanted.contains(key);
    if (found || used_by(key, through).empty()) return;
    std::map<std::string, bool>& reaches = answers_[{through, wanted}];
    const auto answer = [&](const std::string& name) {
      const auto is_reaching = [&](const std::string& used) { return reaches[used]; };
      reaches[name] = wanted.contains(name) || std::ranges::any_of(used_by(name, through), is_reaching);
    };
    visit_in_order(
        key, through, [&](const std::string& name) { return reaches.try_emplace(name).second; }, answer);
    found = reaches[key];
  };
  for_each_free_name(expr, {}, without_laws(*this, look_at));
  return found;
}

const NameSet& Names::used_by(const std::string& name, Through through) {
  static const NameSet kNone;
  const bool is_call = name.ends_with('(');
  const Entry* entry = is_call ? find(name.substr(0, name.size() - 1)) : find(name);
  if (entry == nullptr || is_call != (entry->kind == Kind::Function || entry->kind == Kind::Table)) return kNone;
  const Through needed = entry->kind == Kind::Let        ? Through::Lets
                         : entry->kind == Kind::Function ? Through::LetsAndFunctions
                                                         : Through::All;
  if (through < needed) return kNone;
  const auto [slot, fresh] = used_.try_emplace(name);
  NameSet& names = slot->second;
  if (!fresh) return names;
  const auto add = without_laws(*this, [&](const Expr& node) { names.insert(key_of(node)); });
  const int i = entry->index;
  if (entry->kind == Kind::Function) for_each_free_name(model_.functions[i], add);
  if (entry->kind == Kind::Let) for_each_free_name(model_.lets[i].value, {}, add);
  if (entry->kind == Kind::Parameter) for_each_free_name(model_.parameters[i].value.expr, {}, add);
  if (entry->kind == Kind::Input) for_each_free_name(model_.inputs[i].value, {}, add);
  if (entry->kind == Kind::State) for_each_free_name(model_.state[i].value, {}, add);
  return names;
}

void Names::visit_in_order(const std::string& name, Through through,
                           const std::function<bool(const std::string&)>& enter,
                           const std::function<void(const std::string&)>& visit) {
  struct Open {
    const std::string* name;
    NameSet::const_iterator next, end;
  };
  std::vector<Open> trail;
  const auto open = [&](const std::string& next) {
    if (!enter(next)) return;
    const NameSet& used = used_by(next, through);
    trail.push_back({&next, used.begin(), used.end()});
  };
  for (open(name); !trail.empty();) {
    if (Open& last = trail.back(); last.next != last.end) {
      open(*last.next++);
    } else {
      visit(*last.name);
      trail.pop_back();
    }
  }
}

const Expr* Names::let_named_by(const Expr& expr) const {
  const Entry* entry = expr.kind == Expr::Kind::Name ? find(expr.name) : nullptr;
  return entry != nullptr && entry->kind == Kind::Let ? &model_.lets[entry->index].value : nullptr;
}

void Names::search(const Expr& expr, const std::function<bool(const Expr&)>& visit) const {
  std::set<const Expr*> opened;
  for (std::vector<const Expr*> left{&expr}; !left.empty();) {
    const Expr& node = *left.back();
    left.pop_back();
    if (!visit(node)) continue;
    if (const Expr* let = let_named_by(node); let != nullptr && opened.insert(let).second) left.push_back(let);
    for (std::size_t i = node.args.size(); i-- > 0;) left.push_back(&node.args[i]);
  }
}

void Names::require_known_name(const Expr& node) const {
  if (find(node.name) != nullptr) return;
  const bool called = node.kind == Expr::Kind::Call;
  std::vector<std::string> known = called ? builtin_function_names() : builtin_value_names();
  if (std::ranges::find(known, node.name) != known.end() || node.name.starts_with("dW")) return;
  for (const auto& [name, entry] : entries_) known.push_back(name);
  const bool like_increment = !called && node.name.size() <= 3 && node.name.starts_with('d');
  throw InputError(node.at, fmt::format("unknown {} '{}'", called ? "function" : "name", node.name),
                   like_increment ? "an increment is named dW, dW1, ..., or is declared under noise"
                                  : did_you_mean(node.name, known));
}

void Names::require_known(const Expr& expr) const {
  for_each_free_name(expr, {}, [&](const Expr& node) { require_known_name(node); });
}

void Names::check_definitions() const {
  for (const Definition& let : model_.lets) require_known(let.value);
  for (const Function& function : model_.functions) {
    for_each_free_name(function, [&](const Expr& node) { require_known_name(node); });
  }
}

const char* describe(Names::Kind kind) {
  constexpr const char* kWords[] = {"a parameter",      "a table", "a function", "an input",
                                    "a state variable", "a let",   "a noise",    "a tally"};
  return kWords[static_cast<int>(kind)];
}

void for_each_free_name(const Expr& expr, const NameSet& bound, const std::function<void(const Expr&)>& visit) {
  if (expr.kind == Expr::Kind::Call || (expr.kind == Expr::Kind::Name && !bound.contains(expr.name))) visit(expr);
  if (expr.kind != Expr::Kind::Comprehension) {
    for (const Expr& argument : expr.args) for_each_free_name(argument, bound, visit);
    return;
  }
  NameSet inner = bound;
  inner.insert(expr.name);
  for (std::size_t i = 0; i < expr.args.size(); ++i) for_each_free_name(expr.args[i], i == 1 ? bound : inner, visit);
}

void for_each_stmt(const Statements& body, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& statement : body) {
    visit(statement);
    for_each_stmt(statement.body, visit);
    for_each_stmt(statement.otherwise, visit);
  }
}

bool contains(const Statements& body, Stmt::Kind kind) {
  bool found = false;
  for_each_stmt(body, [&](const Stmt& statement) { found = found || statement.kind == kind; });
  return found;
}

std::vector<const Statements*> bodies_of(const Model& model) {
  std::vector<const Statements*> bodies;
  if (model.step) bodies.push_back(&*model.step);
  for (const Event& event : model.events) bodies.push_back(&event.body);
  for (const Decision& decision : model.decisions) bodies.push_back(&decision.body);
  return bodies;
}

bool can_stop(const Model& model) {
  return std::ranges::any_of(bodies_of(model), [](const auto* body) { return contains(*body, Stmt::Kind::Stop); });
}

bool can_stop_undecided(const Model& model) {
  return (model.step && contains(*model.step, Stmt::Kind::Stop)) ||
         std::ranges::any_of(model.events, [](const Event& event) { return contains(event.body, Stmt::Kind::Stop); });
}

bool is_assigned(const std::string& name, const Model& model) {
  return std::ranges::any_of(bodies_of(model), [&](const auto* body) { return assigned_names(*body).contains(name); });
}

const ConditionalMean* conditional_mean_at(int state, const Model& model) {
  const std::ptrdiff_t place = state - (std::ssize(model.state) - std::ssize(model.conditional_means));
  return place < 0 ? nullptr : &model.conditional_means[place];
}

const Expr& assigned_name(const Stmt& statement) {
  const Expr* target = statement.exprs.data();
  while (target->kind == Expr::Kind::Index) target = target->args.data();
  return *target;
}

NameSet assigned_names(const Statements& body) {
  NameSet names;
  for_each_stmt(body, [&](const Stmt& s) {
    if (s.kind == Stmt::Kind::Assign || s.kind == Stmt::Kind::Update) names.insert(assigned_name(s).name);
  });
  return names;
}

}  // namespace mcsim
