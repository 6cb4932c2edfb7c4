#include "models/read/mentions.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

namespace mcsim {
namespace {

struct Mentions {
  std::set<std::string> names;

  template <class... Parts>
  void add_all(const Parts&... parts) {
    (add(parts), ...);
  }
  template <class Part>
  void add(const std::optional<Part>& part) {
    if (part) add(*part);
  }
  template <class Part>
  void add(const std::vector<Part>& parts) {
    for (const Part& part : parts) add(part);
  }

  void add(const Expr& e) {
    if (e.kind == Expr::Kind::Name) names.insert(e.name);
    add(e.args);
  }
  void add(const std::pair<Expr, Expr>& level) { add_all(level.first, level.second); }
  void add(const Stmt& s) { add_all(s.exprs, s.body, s.otherwise); }
  void add(const Numbers& n) { add(n.expr); }
  void add(const Parameter& p) { add(p.value); }
  void add(const Table& t) { add_all(t.x, t.y, t.z); }
  void add(const Function& f) { add(f.body); }
  void add(const Definition& d) { add(d.value); }
  void add(const Correlation& c) { add_all(c.value, c.t_copula_df); }
  void add(const Noise& n) { add_all(n.size, n.correlation, n.rate); }
  void add(const Event& e) { add_all(e.when, e.times, e.every, e.from, e.body); }
  void add(const Time& t) { add_all(t.start, t.end, t.steps, t.dt, t.points); }
  void add(const Tally& t) { add_all(t.range, t.bins); }
  void add(const Expectation& e) { add_all(e.mean, e.sd, e.tolerance, e.quantiles, e.tail_means, e.sensitivities); }
  void add(const Reaction& r) { add_all(r.mass_action, r.propensity); }
  void add(const HistogramRequest& h) { add_all(h.range, h.bins); }
  void add(const Control& c) { add_all(c.value, c.mean); }
  void add(const Precision& p) { add_all(p.absolute, p.relative); }
  void add(const Output& o) {
    add_all(o.value, o.times, o.given, o.expect, o.quantiles, o.tail_means, o.lower_tail_means, o.histogram, o.control,
            o.precision);
  }
  void add(const RunSection& r) {
    add_all(r.paths, r.confidence, r.max_steps, r.threads, r.seed_expression, r.replicates);
  }
  void add(const Sweep& s) {
    add_all(s.grid, s.points, s.size, s.ranges);
    const auto add_names = [&](const auto& entries) {
      for (const Named& entry : entries) names.insert(entry.name);
    };
    add_names(s.grid);
    add_names(s.columns);
    add_names(s.ranges);
    for (const auto& point : s.points) add_names(point);
  }
};

/// The names that the paths can depend on: those of the model's other sections, and of the parameters behind them.
std::set<std::string> names_in_force(Model model) {
  const Sweep sweep = std::exchange(model.sweep, std::nullopt).value_or(Sweep{});
  std::multimap<std::string, Expr> definitions;
  for (const Parameter& parameter : std::exchange(model.parameters, {})) {
    definitions.emplace(parameter.name, parameter.value.expr);
  }
  for (const Named& entry : sweep.grid) definitions.erase(entry.name);
  for (const Named& entry : sweep.columns) definitions.erase(entry.name);
  for (const Named& entry : sweep.ranges) definitions.erase(entry.name);
  for (const std::vector<Definition>& point : sweep.points) {
    for (const Definition& entry : point) definitions.emplace(entry.name, entry.value);
  }
  Mentions used{mentioned_names(model)};
  for (std::size_t before = 0; before != used.names.size();) {
    before = used.names.size();
    for (const auto& [name, value] : definitions) {
      if (used.names.contains(name)) used.add(value);
    }
  }
  return std::move(used.names);
}

}  // namespace

std::set<std::string> mentioned_names(const Model& model) {
  Mentions mentions;
  mentions.add_all(model.parameters, model.tables, model.functions, model.inputs, model.state, model.lets,
                   model.correlations, model.sde, model.noise, model.step, model.events, model.time, model.tallies,
                   model.reactions, model.outputs, model.derived, model.run, model.sweep);
  return std::move(mentions.names);
}

std::vector<std::string> sweep_warnings(const Model& model, bool with_positions) {
  if (!model.sweep) return {};
  std::set<std::string> passed = names_in_force(model);
  std::vector<std::string> warnings;
  const auto check = [&](const auto& entries) {
    for (const Named& entry : entries) {
      if (entry.name.empty() || !passed.insert(entry.name).second) continue;
      warnings.push_back(fmt::format("{}the sweep varies '{}', which nothing uses, so it changes no result",
                                     with_positions ? to_string(entry.at) + ": " : "", entry.name));
    }
  };
  check(model.sweep->grid);
  check(model.sweep->columns);
  check(model.sweep->ranges);
  for (const std::vector<Definition>& point : model.sweep->points) check(point);
  return warnings;
}

}  // namespace mcsim
