#include "engine/study/sobol_indices/pick_freeze.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "models/ir/copy.hpp"
#include "models/ir/tensor.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kMostValuesOfAllRuns = 30'000;  // a GPU thread has 512 KB of its own
constexpr int kRunB = 1;
constexpr int kFirstMixedRun = 2;

/// The input that a site draws for, or nothing: "inputs.X#0.0" and "copula.X.0" are those of X.
std::string input_of_site(const std::string& site) {
  if (!site.starts_with("inputs.") && !site.starts_with("copula.")) return {};
  const std::size_t start = site.find('.') + 1;
  return site.substr(start, site.find_first_of("#.", start) - start);
}

/// For each input, the name of its factor: its own, or those of its correlated group joined by '+'.
std::map<std::string, std::string> factor_names(const Model& model) {
  std::map<std::string, std::string> leaders;
  for (const Definition& input : model.inputs) leaders[input.name] = input.name;
  for (const Correlation& correlation : model.correlations) {
    if (!leaders.contains(correlation.of[0].name)) continue;
    for (const Named& member : correlation.of) {
      const std::string joining = leaders[member.name];
      const std::string joined = leaders[correlation.of[0].name];
      for (auto& [input, leader] : leaders) leader = leader == joining ? joined : leader;
    }
  }
  std::map<std::string, std::string> groups;
  for (const Definition& input : model.inputs) {
    std::string& group = groups[leaders[input.name]];
    group += (group.empty() ? "" : "+") + input.name;
  }
  for (auto& [input, leader] : leaders) leader = groups[leader];
  return leaders;
}

/// The run numbered `run`, which stores its columns in that row of `values`.
class MixedRun : public ir::Copy {
 public:
  MixedRun(ir::Builder& builder, const ir::Program& model, const Factors& factors, Value run, ir::ArrayId values)
      : Copy(builder, model), factors_(factors), run_(run), values_(values) {}

 private:
  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind == Kind::Record) out.store(values_, whole_add(whole_multiply(run_, source.columns), x[0]), x[1]);
    if (s.kind == Kind::Record || s.kind == Kind::Tally) return {};
    if (s.kind != Kind::Draw) return Copy::rewrite(s, x);
    // Each run draws the same words again, so no back end may keep one from the last draw.
    out.program().sites[site_of(s)].consecutive = false;
    const ir::Site& site = source.sites[s.target];
    const auto [other, is_new] = sites_of_b_.try_emplace(s.target);
    if (is_new) other->second = out.site({site.name + "/B", site.pairing});
    const int site_of_b = other->second;
    return out.choose(
        equal(run_, kRunB) | equal(run_, kFirstMixedRun + factors_.of_site[s.target]),
        [&] { return out.draw(s.law, site_of_b, x[0], x[1], std::span(x).subspan(2)); },
        [&] { return Copy::rewrite(s, x); });
  }

  const Factors& factors_;
  Value run_;
  ir::ArrayId values_;
  std::map<int, int> sites_of_b_;
};

}  // namespace

Factors find_factors(const Model& model, const ir::Program& program) {
  const std::string others = "other draws";
  const std::map<std::string, std::string> names = factor_names(model);
  std::vector<std::string> of_site;
  for (const ir::Site& site : program.sites) {
    const auto name = names.find(input_of_site(site.name));
    of_site.push_back(name == names.end() ? others : name->second);
  }
  std::set<std::string> drawn(of_site.begin(), of_site.end());
  Factors factors;
  for (const Definition& input : model.inputs) {
    if (drawn.erase(names.at(input.name)) > 0) factors.names.push_back(names.at(input.name));
  }
  if (!drawn.empty()) factors.names.push_back(others);
  for (const std::string& name : of_site) {
    factors.of_site.push_back(static_cast<int>(std::ranges::find(factors.names, name) - factors.names.begin()));
  }
  return factors;
}

ir::Program pick_freeze(const ir::Program& model, const Factors& factors, std::vector<double> centres,
                        std::vector<double> units, const Position& at) {
  const IndexColumns first{static_cast<int>(factors.names.size())};
  const int runs = kFirstMixedRun + first.factors;
  if (const double held = static_cast<double>(runs) * model.columns; held > kMostValuesOfAllRuns) {
    throw InputError(
        at,
        fmt::format("for the indices of {} factors each path would hold {:.0f} values; the limit is {:.0f}",
                    first.factors, held, kMostValuesOfAllRuns),
        "record fewer times or outputs, or join inputs into a vector");
  }
  ir::Builder out;
  ir::Program& program = out.program();
  const ir::Builder::At position(out, at);
  const ir::ArrayId centre = out.data(std::make_shared<const std::vector<double>>(std::move(centres)));
  const ir::ArrayId unit = out.data(std::make_shared<const std::vector<double>>(std::move(units)));
  const ir::Variable steps = out.variable();
  out.in_path(program.finish, [&] {
    const ir::ArrayId values = out.array(runs * model.columns);
    out.set(steps, 0);
    out.loop(runs, [&](Value run, ir::Label) {
      const Value taken = MixedRun(out, model, factors, run, values).emit_as_statements();
      out.set(steps, out.get(steps) + taken);
    });
    repeat(out, model.columns, [&](Value column) {
      const auto centred = [&](Value run) {
        const Value x = out.load(values, whole_add(whole_multiply(run, model.columns), column));
        const Value y = (x - out.load(centre, column)) / out.load(unit, column);
        out.fail_if(abs(y) > 1e150, "an output is too far from its usual values to be squared", {{"value", x}});
        return y;
      };
      const auto record = [&](Value term, Value x) {
        out.record(whole_add(whole_multiply(column, first.width()), term), x);
      };
      const Value a = centred(0);
      const Value b = centred(kRunB);
      record(first.value(), (a + b) / 2);
      record(first.square(), (a * a + b * b) / 2);
      repeat(out, first.factors, [&](Value factor) {
        const Value change = centred(whole_add(factor, kFirstMixedRun)) - a;
        record(whole_add(whole_multiply(factor, 2), first.first_order(0)), b * change);
        record(whole_add(whole_multiply(factor, 2), first.total(0)), change * change / 2);
      });
    });
  });
  program.reported_steps = static_cast<int>(steps);
  program.tally_sizes.clear();
  program.columns = model.columns * first.width();
  return std::move(program);
}

}  // namespace mcsim
