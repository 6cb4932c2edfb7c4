#include "models/lower/learning/influences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/lower/lower.hpp"
#include "models/lower/time/path_functions.hpp"

namespace mcsim {
namespace {

// No name of the user's looks like these.
constexpr const char* kStopName = "<stop>";
constexpr const char* kRuleName = "<rule>";

}  // namespace

const Output& objective_of(const Model& model) {
  const Decision& first = model.decisions.front();
  for (const Decision& other : model.decisions) {
    if (other.objective().name == first.objective().name && !other.maximize == !first.maximize) continue;
    throw InputError(
        other.objective().at, "all decisions of a model improve one output, in one direction",
        fmt::format("'{}' has {}: {}", first.name, first.maximize ? "maximize" : "minimize", first.objective().name));
  }
  const Named& name = first.objective();
  const auto output = std::ranges::find(model.outputs, name.name, &Output::name);
  if (output == model.outputs.end()) {
    std::vector<std::string> names(model.outputs.size());
    std::ranges::transform(model.outputs, names.begin(), &Output::name);
    const std::string nearest = did_you_mean(name.name, names);
    throw InputError(name.at, fmt::format("there is no output named '{}'", name.name),
                     nearest.empty() ? "a decision names an entry of outputs, and not an expression" : nearest);
  }
  if (output->given) {
    throw InputError(output->given->at, "the output of a decision cannot have 'given'",
                     "the rule could then raise its mean by choosing which paths count");
  }
  if (output->times) throw InputError(output->times->at, "the output of a decision cannot be a series");
  return *output;
}

bool always_stops(const Statements& body) {
  return std::ranges::any_of(body, [](const Stmt& s) {
    return s.kind == Stmt::Kind::Stop ||
           (s.kind == Stmt::Kind::If && always_stops(s.body) && always_stops(s.otherwise));
  });
}

Influences::Influences(const Model& model) : model_(model), names_(model) {
  follow_dynamics();
  const auto add_subject = [&](const std::string& name, const auto& entry) {
    for (const Expr& expr : entry.visible) add(causes_[name], expr);
    add(causes_[name], entry.discount);
    causes_[name].insert(kStopName);
  };
  for (const Decision& decision : model.decisions) {
    add_subject(kRuleName, decision);
    add(causes_[kRuleName], decision.condition);
    follow(decision.body, {kRuleName});
  }
  if (!model.decisions.empty()) add(causes_[kRuleName], target_of(kRule));
  for (const ConditionalMean& mean : model.conditional_means) {
    causes_[mean.name].clear();  // The lowering refuses an assignment to it.
    add_subject(mean.name, mean);
    add(causes_[mean.name], mean.of);
  }
}

void Influences::follow_dynamics() {
  for (const Definition& equation : model_.sde) add(causes_[equation.name], equation.value);
  for (const Noise& noise : model_.noise) add(causes_[noise.name], noise.rate);
  for (const Reaction& reaction : model_.reactions) {
    NameSet rate;
    add(rate, reaction.mass_action);
    add(rate, reaction.propensity);
    add(rate, reaction.after);
    add(rate, reaction.delay);
    for (const Reaction::Term& term : reaction.reactants) rate.insert(term.species.name);
    for (const auto* side : {&reaction.reactants, &reaction.products}) {
      for (const Reaction::Term& term : *side) causes_[term.species.name].insert(rate.begin(), rate.end());
    }
    // A network with no end stops when it dies out.
    if (!model_.time || !model_.time->end) causes_[kStopName].insert(rate.begin(), rate.end());
  }
  if (model_.step) follow(*model_.step, {});
  for (const Event& event : model_.events) {
    NameSet conditions;
    add(conditions, event.when);
    follow(event.body, conditions);
  }
}

void Influences::add(NameSet& names, const Expr& expr) { names.merge(names_.reached_by(expr)); }

void Influences::add(NameSet& names, const std::optional<Expr>& expr) {
  if (expr) add(names, *expr);
}

void Influences::follow(const Statements& body, const NameSet& conditions) {
  using Kind = Stmt::Kind;
  for (const Stmt& s : body) {
    NameSet read = conditions;
    const auto add_reads = [&](const Stmt& reader) {
      for (const Expr& expr : reader.exprs) add(read, expr);
    };
    add_reads(s);
    // Anything in a loop may decide how often it turns.
    if (s.kind == Kind::While || s.kind == Kind::For) for_each_stmt(s.body, add_reads);
    const std::string effect = s.kind == Kind::Assign || s.kind == Kind::Update ? assigned_name(s).name
                               : s.kind == Kind::Stop                           ? kStopName
                               : s.kind == Kind::For                            ? s.name
                                                                                : "";
    causes_[effect].insert(read.begin(), read.end());
    follow(s.body, read);
    follow(s.otherwise, read);
  }
}

std::string Influences::name_of(int subject) const {
  return subject == kRule ? kRuleName : model_.conditional_means[subject].name;
}

const Expr& Influences::target_of(int subject) const {
  return subject == kRule ? objective_of(model_).value : model_.conditional_means[subject].of;
}

NameSet Influences::behind(int subject) {
  NameSet found;
  for (std::vector<std::string> left = {name_of(subject)}; !left.empty();) {
    const NameSet& causes = causes_[left.back()];
    left.pop_back();
    for (const std::string& cause : causes) {
      if (found.insert(cause).second) left.push_back(cause);
    }
  }
  return found;
}

bool Influences::depends_on(int subject, const std::string& name) {
  return name == name_of(subject) || behind(subject).contains(name);
}

std::vector<int> Influences::order() {
  // A subject has behind it all that any subject behind it has, and that subject too.
  std::vector<std::pair<std::size_t, int>> depths;
  for (int subject = model_.decisions.empty() ? 0 : kRule; subject < std::ssize(model_.conditional_means); ++subject) {
    NameSet names = behind(subject);
    if (subject != kRule && names.contains(name_of(subject))) {
      const ConditionalMean& mean = model_.conditional_means[subject];
      const bool is_by_rule = names.contains(kRuleName) && depends_on(kRule, mean.name);
      throw InputError(mean.at, fmt::format("the conditional mean '{}' feeds its own 'of'", mean.name),
                       is_by_rule ? "the decisions depend on it, and they stop the path or change what 'of' reads"
                                  : "something that reads it stops the path, or changes what 'of' reads");
    }
    names.insert(name_of(subject));
    depths.emplace_back(names.size(), subject);
  }
  std::ranges::sort(depths);
  std::vector<int> subjects(depths.size());
  std::ranges::transform(depths, subjects.begin(), &std::pair<std::size_t, int>::second);
  return subjects;
}

std::vector<Expr> Influences::visible_to(int subject) {
  std::vector<Expr> visible;
  const NameSet causes = behind(subject);
  for (const auto* section : {&model_.state, &model_.inputs}) {
    for (const Definition& entry : *section) {
      if (causes.contains(entry.name))
        visible.push_back({.kind = Expr::Kind::Name, .at = entry.at, .name = entry.name});
    }
  }
  NameSet looking_back;
  for (const std::string& name : path_function_names()) {
    if (names_.find(name) == nullptr) looking_back.insert(name + "(");
  }
  names_.search(target_of(subject), [&](const Expr& part) {
    if (!names_.reaches_any(part, looking_back)) return false;
    // What is inside these two cannot be evaluated apart from them.
    const bool is_closed = part.kind == Expr::Kind::Comprehension ||
                           (part.kind == Expr::Kind::Call && names_.is(part.name, Names::Kind::Function));
    if (is_closed || looking_back.contains(Names::key_of(part))) visible.push_back(part);
    return !is_closed;
  });
  return visible;
}

/// Tells whether the name is a state that keeps its first number for as long as the path goes on.
bool Influences::is_steady(const std::string& name) const {
  if (!names_.is(name, Names::Kind::State) || !model_.reactions.empty()) return false;
  const int index = names_.find(name)->index;
  bool changes = model_.state[index].value.kind != Expr::Kind::Number ||
                 conditional_mean_at(index, model_) != nullptr ||
                 std::ranges::find(model_.sde, name, &Definition::name) != model_.sde.end();
  for (const Statements* body : bodies_of(model_)) {
    if (always_stops(*body)) continue;
    for_each_stmt(*body, [&](const Stmt& s) {
      changes |= (s.kind == Stmt::Kind::Assign || s.kind == Stmt::Kind::Update) && assigned_name(s).name == name;
    });
  }
  return !changes;
}

Hidden Influences::hidden_from(int subject, const std::vector<Expr>& listed, const std::optional<Expr>& discount,
                               const Statements& action) {
  Hidden hidden;
  if (listed.empty()) return hidden;
  NameSet names;
  for (Expr& expr : visible_to(subject)) {
    const auto is_it = [&](const Expr& x) { return x.kind == Expr::Kind::Name && x.name == expr.name; };
    if (expr.kind != Expr::Kind::Name) {
      hidden.tells_payoff = true;  // It is a path function of the target.
    } else if (std::ranges::any_of(listed, is_it) || is_steady(expr.name)) {
      continue;
    } else {
      names.insert(expr.name);
    }
    hidden.expressions.push_back(std::move(expr));
  }
  const auto read = [&](const Expr& expr) { hidden.tells_payoff |= names_.reaches_any(expr, names); };
  read(target_of(subject));
  if (discount) read(*discount);
  for_each_stmt(action, [&](const Stmt& s) { std::ranges::for_each(s.exprs, read); });
  return hidden;
}

}  // namespace mcsim
