#include "models/read/mentions.hpp"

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

}  // namespace

std::set<std::string> mentioned_names(const Model& model) {
  Mentions mentions;
  mentions.add_all(model.parameters, model.tables, model.functions, model.inputs, model.state, model.lets,
                   model.correlations, model.sde, model.noise, model.step, model.events, model.time, model.tallies,
                   model.reactions, model.outputs, model.derived, model.run, model.sweep);
  return std::move(mentions.names);
}

}  // namespace mcsim
