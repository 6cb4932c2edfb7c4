#include "validation/reference/script.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "models/lower/language/draw_names.hpp"
#include "validation/reference/dependence.hpp"
#include "validation/reference/reads.hpp"
#include "validation/reference/resolver.hpp"
#include "validation/reference/step_errors.hpp"

namespace mcsim::reference {
namespace {

/// Gathers what t is compared with, and the knots of tables: where an expression may jump or bend as time passes.
void find_breaks(const Node& root, std::vector<Threshold>& thresholds, Vector& knots) {
  walk(root, [&](const Node& node) {
    for (std::size_t i = 0; node.kind == Node::Kind::Compare && i < node.ops.size(); ++i) {
      for (const auto& [time, other] : {std::pair(node.args[i], node.args[i + 1]), {node.args[i + 1], node.args[i]}}) {
        const bool is_time = time->kind == Node::Kind::Variable && time->id == kTimeSlot;
        if (!is_time || mentions(*other, {kTimeSlot})) continue;
        const Operator op = node.ops[i];
        const bool flips_at = time == node.args[i] ? op == Operator::GreaterEqual || op == Operator::Less
                                                   : op == Operator::LessEqual || op == Operator::Greater;
        thresholds.push_back({other, !flips_at});
      }
    }
    if (node.lookup) knots.insert(knots.end(), node.lookup->x.elements().begin(), node.lookup->x.elements().end());
    return true;
  });
}

bool is_deadline(const Node& condition) {
  if (condition.kind != Node::Kind::Compare || condition.ops.size() != 1) return false;
  const Operator op = condition.ops[0];
  const bool is_first = condition.args[0]->has(kTime);
  if (is_first == condition.args[1]->has(kTime) || op == Operator::NotEqual) return false;
  return op == Operator::Equal || is_first == (op == Operator::Greater || op == Operator::GreaterEqual);
}

/// Tells whether the condition has a part such as `t >= c`, `t > c` or `t == c`.
bool has_deadline(const Node& condition) {
  bool has = false;
  walk(condition, [&](const Node& part) {
    has = has || is_deadline(part);
    return part.kind == Node::Kind::And || part.kind == Node::Kind::Or;
  });
  return has;
}

Value identity(std::size_t size) {
  return tabulate(Value(Vector(size * size), size), [&](std::size_t i) { return i % (size + 1) == 0 ? 1.0 : 0.0; });
}

/// Sets the correlations among some of the matrix's rows, from a matrix or from one number for all pairs.
void correlate(Value& matrix, const std::vector<std::size_t>& rows, const Value& correlations) {
  const auto elements = matrix.writable();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < rows.size(); ++j) {
      if (i != j) elements[rows[i] * matrix.columns() + rows[j]] = correlations[i * rows.size() + j];
    }
  }
}

/// Goes through the model's sections.
class ScriptWriter {
 public:
  ScriptWriter(const Model& model, Script& script) : model_(model), script_(script), resolver_(model, script) {}

  void write(const ScriptOptions& options) {
    const bool has_instants = !model_.events.empty() || !model_.decisions.empty() || !model_.conditional_means.empty();
    script_.is_static =
        model_.sde.empty() && model_.reactions.empty() && !model_.step && !(has_instants && model_.time);
    write_grid();
    write_tallies();
    for (const Definition& input : model_.inputs) resolver_.global(input.name, input.at);
    for (const Definition& state : model_.state) resolver_.global(state.name, state.at);
    write_copulas();
    if (!model_.sde.empty()) write_sde(script_.sde.emplace());
    if (model_.step) script_.step = resolver_.resolve(*model_.step, "step");
    write_events();
    write_choices(options.sights.of_rule);
    write_means(options.sights);
    script_.learnt = model_.learnt;
    const Schedule readings = write_readings();
    if (!model_.reactions.empty()) write_network(script_.network.emplace(Network{.readings = readings}));
    mark_reads(script_);
    script_.cuts_steps = options.cuts_steps || is_refined_sde();
    if (script_.sde || script_.cuts_steps) script_.piece_site = resolver_.site(draw_names::piece_length());
    write_looks();
    if (script_.cuts_steps) write_switching();
    script_.splits = options.splits.value_or(default_splits());
  }

 private:
  std::optional<double> number(const std::optional<Expr>& expr) {
    return expr ? std::optional(resolver_.constant(*expr).number()) : std::nullopt;
  }

  Vector list(const Expr& expr) {
    const Value value = resolver_.constant(expr);
    return {value.elements().begin(), value.elements().end()};
  }

  static Schedule schedule_of(Vector times) {
    std::ranges::sort(times);
    return {std::move(times)};
  }

  bool is_refined_sde() const { return !model_.sde.empty() && (model_.run.refines() || model_.run.multilevel); }

  void write_grid() {
    if (!model_.time) return;
    const Time& time = *model_.time;
    const bool has_points = time.points && model_.reactions.empty();
    script_.grid = Grid({.start = number(time.start),
                         .end = number(time.end),
                         .steps = number(time.steps),
                         .dt = number(time.dt),
                         .points = has_points ? schedule_of(list(*time.points)).times : Vector(),
                         .undated_steps = is_refined_sde() ? kUndatedSteps : 1,
                         .ends_at_date = model_.sde.empty() && (model_.step || !model_.reactions.empty())});
  }

  int default_splits() const {
    constexpr double kLeastSplits = 4, kLeastSteps = 512;
    if (!is_refined_sde() || has_exact_steps(script_)) return 1;
    const Grid& grid = script_.grid;
    const double steps = (grid.end() - grid.first().t) / grid.nominal_step();
    return static_cast<int>(std::clamp(std::ceil(kLeastSteps / steps), kLeastSplits, kLeastSteps));
  }

  /// Says when the path functions and the events' conditions look at the path.
  void write_looks() {
    const mcsim::Watch said = model_.time ? model_.time->watch : mcsim::Watch::Unsaid;
    const bool at_dates =
        script_.sde && (said == mcsim::Watch::Dates || (said == mcsim::Watch::Unsaid && !model_.run.refines()));
    for (Watch& watch : script_.watches) {
      watch.at_dates = watch.kind == Watch::Kind::Mean ? !script_.averages_over_time()
                                                       : at_dates && watch.seeks_extreme() && !watch.is_bridged;
    }
    for (Trigger& event : script_.events) {
      if (!event.when) continue;
      event.at_dates = at_dates && event.when->has(kMoved);
      event.follows_time = script_.cuts_steps && !event.at_dates && event.when->has(kTime);
      if (!has_deadline(*event.when)) continue;
      for (const Node& node : script_.nodes) {
        const bool is_steady_state = node.kind == Node::Kind::Variable && node.has(kState) && !node.has(kFlowing) &&
                                     std::ranges::count(script_.variables, node.id, &Variable::slot) > 0;
        if (is_steady_state && mentions(*event.when, {node.id})) event.deadline_slots.push_back(node.id);
      }
    }
  }

  void write_switching() {
    const auto add = [&](const Node* node) {
      if (node->has(kSwitch) && !node->has(kDraw)) script_.switching.push_back(node);
    };
    for (const Trigger& event : script_.events) {
      if (event.follows_time) add(event.when);
    }
    if (!script_.sde) return;
    for (const Equation& equation : script_.sde->equations) {
      add(equation.drift);
      add(equation.diffusion);
    }
    for (const Increment& noise : script_.sde->jumps) add(noise.rate);
    for (const Watch& watch : script_.watches) {
      if (watch.kind != Watch::Kind::At && !watch.at_dates) add(watch.value);
    }
  }

  /// Edges are a vector, the rows of a matrix, or a list of vectors of any lengths.
  std::vector<std::vector<double>> lists_of_edges(const Expr& edges) {
    const bool is_nested = edges.kind == Expr::Kind::List && resolver_.constant(edges.args[0]).size() > 1;
    std::vector<std::vector<double>> lists;
    for (const Expr& part : is_nested ? edges.args : std::vector{edges}) {
      const Value value = resolver_.constant(part);
      for (std::size_t i = 0; i < value.size(); ++i) {
        if (i % (value.is_matrix() ? value.columns() : value.size()) == 0) lists.emplace_back();
        lists.back().push_back(value[i]);
      }
    }
    return lists;
  }

  void write_tallies() {
    for (const Tally& tally : model_.tallies) {
      auto& axes = script_.tallies.emplace_back().axes;
      if (tally.edges) {
        for (const std::vector<double>& edges : lists_of_edges(*tally.edges)) {
          axes.push_back({edges.front(), edges.back(), static_cast<double>(edges.size() - 1), edges});
        }
        continue;
      }
      const Value range = resolver_.constant(*tally.range), bins = resolver_.constant(*tally.bins);
      for (std::size_t i = 0; 2 * i < range.size(); ++i) {
        axes.push_back({range[2 * i], range[2 * i + 1], std::round(bins[i])});
      }
    }
  }

  /// Returns the entry's matrix of parameters. It has a margin for each row.
  Value parameters_of(const Correlation& entry, const Copula& copula, const std::vector<Margin>& margins) {
    const Value given = resolver_.constant(entry.value);
    const std::size_t n = margins.size();
    Value matrix = identity(n);
    std::map<std::tuple<double, Vector, Vector>, double> solved;
    // Laws are told apart by a few of their quantiles, where they matter.
    std::vector<Vector> marks(n);
    for (std::size_t i = 0; i < n; ++i) {
      if (!margins[i].quantile || (entry.measure != Measure::Pearson && !margins[i].is_discrete)) continue;
      for (int k = 0; k < 800 && entry.measure != Measure::Unsaid; ++k)
        marks[i].push_back(margins[i].quantile({std::pow(0.98, k / 2) / 2, k % 2 == 0 ? Side::Below : Side::Above}));
    }
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const auto [found, is_new] = solved.try_emplace({given[i * n + j], marks[i], marks[j]});
        if (is_new) found->second = parameter_for(entry.measure, given[i * n + j], copula, margins[i], margins[j]);
        matrix.writable()[i * n + j] = matrix.writable()[j * n + i] = found->second;
      }
    }
    return matrix;
  }

  /// Returns a margin for each element of an input.
  std::vector<Margin> margins_of(const std::string& input) {
    const Node& call = *variable(input).start;
    const Distribution& distribution = *call.distribution;
    static const std::set<std::string> kDiscrete = {"randint",   "bernoulli",         "binomial",    "poisson",
                                                    "geometric", "negative_binomial", "categorical", "empirical"};
    std::vector<Margin> margins(resolver_.shape_of(call).size(),
                                {.is_discrete = kDiscrete.contains(distribution.name())});
    std::vector<Value> arguments;
    for (const Node* argument : call.args) {
      if (argument->kind != Node::Kind::Constant) return margins;
      arguments.push_back(argument->value);
    }
    for (std::size_t i = 0; i < margins.size(); ++i) {
      margins[i].quantile = [&distribution, arguments, i](Level level) {
        if (distribution.is_elementwise()) return distribution.law(arguments, i).quantile(level);
        Random unused;
        return distribution.sample_whole(arguments, unused, level).number();
      };
    }
    return margins;
  }

  bool is_about_inputs(const Correlation& entry) const { return find_entry(model_.inputs, entry.of[0].name); }

  Variable& variable(const std::string& name) { return *std::ranges::find(script_.variables, name, &Variable::name); }

  /// The entries that are linked to the first one by shared inputs, which are taken out of `entries`.
  static std::vector<const Correlation*> take_group(std::vector<const Correlation*>& entries) {
    std::vector<const Correlation*> group;
    std::set<std::string> names;
    for (auto next = entries.begin(); next != entries.end();) {
      group.push_back(*next);
      for (const Named& member : (*next)->of) names.insert(member.name);
      entries.erase(next);
      next = std::ranges::find_if(entries, [&](const Correlation* entry) {
        return std::ranges::any_of(entry->of, [&](const Named& member) { return names.contains(member.name); });
      });
    }
    return group;
  }

  void write_copulas() {
    std::vector<const Correlation*> entries;
    for (const Correlation& entry : model_.correlations) {
      if (is_about_inputs(entry)) entries.push_back(&entry);
    }
    while (!entries.empty()) {
      const auto group = take_group(entries);
      Copula copula;
      std::map<std::string, std::size_t> members;
      std::size_t size = 0;
      for (const Correlation* entry : group) {
        if (entry->t_copula_df) copula.df = number(entry->t_copula_df);
        copula.family = entry->family;
        for (const Named& member : entry->of) {
          if (members.emplace(member.name, size).second) size += margins_of(member.name).size();
        }
      }
      Value matrix = identity(size);
      for (const Correlation* entry : group) {
        std::vector<std::size_t> rows;
        std::vector<Margin> margins;
        for (const Named& member : entry->of) {
          std::size_t row = members[member.name];
          for (Margin& margin : margins_of(member.name)) {
            rows.push_back(row++);
            margins.push_back(std::move(margin));
          }
        }
        correlate(matrix, rows, parameters_of(*entry, copula, margins));
      }
      if (copula.family != CopulaFamily::Elliptical && matrix[1] != 0 && std::abs(matrix[1]) != 1)
        copula.archimedean.emplace(copula.family, matrix[1]);
      copula.factor = copula.archimedean ? Cholesky(size) : factor_of_nearest(matrix);
      for (const auto& [name, row] : members) {
        variable(name).copula = static_cast<int>(script_.copulas.size());
        variable(name).member = static_cast<int>(row);
      }
      script_.copulas.push_back(std::move(copula));
    }
  }

  /// Those declared in `noise` come first, then the others by name.
  void write_increments(Sde& sde) {
    auto used = resolver_.increments();
    const auto increment = [&](const std::string& name) {
      return Increment{name, used.at(name), resolver_.site(draw_names::increment(name))};
    };
    for (const Noise& noise : model_.noise) {
      if (!used.contains(noise.name)) continue;
      Increment& added = (noise.rate ? sde.jumps : sde.brownian).emplace_back(increment(noise.name));
      if (const auto size = number(noise.size)) added.zero = Value(Vector(std::lround(*size)));
      if (noise.rate) added.rate = resolver_.resolve(*noise.rate, "noise." + noise.name);
      added.is_stratonovich = noise.is_stratonovich;
      used.erase(noise.name);
    }
    for (const auto& undeclared : used) sde.brownian.push_back(increment(undeclared.first));
  }

  Cholesky brownian_factor(const std::vector<Increment>& brownian) {
    std::map<std::string, std::vector<std::size_t>> rows;
    std::size_t size = 0;
    for (const Increment& increment : brownian) {
      for (std::size_t i = 0; i < increment.zero.size(); ++i) rows[increment.name].push_back(size++);
    }
    Value matrix;
    const auto add = [&](const std::vector<std::size_t>& among, const Value& correlations) {
      if (matrix.is_number()) matrix = identity(size);
      correlate(matrix, among, correlations);
    };
    for (const Noise& noise : model_.noise) {
      if (noise.correlation) add(rows[noise.name], resolver_.constant(*noise.correlation));
    }
    for (const Correlation& entry : model_.correlations) {
      if (is_about_inputs(entry)) continue;
      std::vector<std::size_t> among;
      for (const Named& member : entry.of)
        among.insert(among.end(), rows[member.name].begin(), rows[member.name].end());
      add(among, parameters_of(entry, Copula(), std::vector<Margin>(among.size())));
    }
    return matrix.is_number() ? Cholesky(size) : factor_of_nearest(matrix);
  }

  /// Of an expression that is linear in `all` the differentials, the terms in those `wanted`.
  const Node* terms(const Node& node, const std::set<int>& wanted, const std::set<int>& all) {
    if (node.kind < Node::Kind::Block && !mentions(node, wanted)) return resolver_.add({});
    const Node*& of_let = terms_of_lets_[{node.let, wanted}];
    if (node.let >= 0 && of_let) return of_let;
    Node kept = node;
    if (node.let >= 0) kept.let = script_.lets++;
    for (const Node*& argument : kept.args) {
      if (mentions(*argument, all)) argument = terms(*argument, wanted, all);
    }
    return of_let = resolver_.add(std::move(kept));
  }

  void write_sde(Sde& sde) {
    std::vector<const Node*> sides;
    sides.reserve(model_.sde.size());
    for (const Definition& equation : model_.sde)
      sides.push_back(resolver_.resolve_equation(equation.value, "sde." + equation.name));
    write_increments(sde);
    sde.method = model_.run.method;
    sde.factor = brownian_factor(sde.brownian);
    sde.signs_site = resolver_.site(draw_names::area_signs());

    std::set<int> brownian, all = {kDtSlot};
    for (const Increment& increment : sde.brownian) brownian.insert(increment.slot);
    for (const auto& increment : resolver_.increments()) all.insert(increment.second);
    for (std::size_t i = 0; i < sides.size(); ++i) {
      Equation equation{variable(model_.sde[i].name).slot, terms(*sides[i], {kDtSlot}, all),
                        terms(*sides[i], brownian, all)};
      for (const Increment& jump : sde.jumps) equation.jumps.push_back(terms(*sides[i], {jump.slot}, all));
      sde.equations.push_back(std::move(equation));
    }
  }

  /// The entry is an Event or a Decision.
  template <class Entry>
  Schedule times_of(const Entry& entry) {
    if (entry.times) return schedule_of(list(*entry.times));
    const auto every = number(entry.every);
    if (!every) return {};
    return {.ticks = Ticks(number(entry.from).value_or(script_.grid.first().t + *every), *every)};
  }

  void write_events() {
    for (const Event& event : model_.events) {
      const std::string entry = "events." + std::to_string(script_.events.size());
      Trigger trigger;
      if (event.when) trigger.when = resolver_.resolve(*event.when, entry);
      trigger.schedule = times_of(event);
      trigger.body = resolver_.resolve(event.body, entry);
      script_.grid.include(trigger.schedule);
      script_.events.push_back(std::move(trigger));
    }
  }

  /// The entry is a Decision or a ConditionalMean.
  template <class Entry>
  Learner learner_of(const Entry& entry, Schedule schedule, const Expr& target, const Sights::Sight& sight) {
    script_.grid.include(schedule);
    Learner learner{entry.name, std::move(schedule), resolver_.resolve(target, "")};
    if (entry.discount) learner.discount = resolver_.resolve(*entry.discount, "");
    for (const Expr& expr : entry.visible.empty() ? sight.visible : entry.visible) {
      const Node* value = resolver_.resolve(expr, "");
      learner.visible.push_back({value, resolver_.shape_of(*value)});
    }
    return learner;
  }

  void write_choices(const Sights::Sight& sight) {
    for (const Decision& decision : model_.decisions) {
      const Output& output = *find_entry(model_.outputs, decision.objective().name);
      Choice choice{learner_of(decision, times_of(decision), output.value, sight)};
      choice.sign = decision.maximize ? 1 : -1;
      if (decision.condition) choice.condition = resolver_.resolve(*decision.condition, "");
      choice.body = resolver_.resolve(decision.body, "decisions." + decision.name);
      script_.choices.push_back(std::move(choice));
    }
  }

  Mean::Turn turn_of(const Mean& mean, const Sights::Sight& of_rule) const {
    const auto reads = [&](const Node* node) { return node && mentions(*node, {mean.slot}); };
    if (std::ranges::any_of(script_.events, [&](const Trigger& x) { return reads(x.when) || reads(x.body); }))
      return Mean::Turn::BeforeEvents;
    const bool steers =
        of_rule.means_behind.contains(mean.name) ||
        std::ranges::any_of(script_.choices, [&](const Choice& x) { return reads(x.condition) || reads(x.body); });
    return steers ? Mean::Turn::BeforeDecisions : Mean::Turn::Last;
  }

  void write_means(const Sights& sights) {
    for (const Sights::Sight& sight : sights.of_means) {
      const ConditionalMean& entry = model_.conditional_means[sight.place];
      Mean mean{learner_of(entry, schedule_of(list(entry.times)), entry.of, sight), sight.place,
                variable(entry.name).slot};
      mean.turn = turn_of(mean, sights.of_rule);
      for (Mean& earlier : script_.means) {
        if (sight.means_behind.contains(earlier.name)) earlier.turn = std::min(earlier.turn, mean.turn);
      }
      script_.means.push_back(std::move(mean));
    }
  }

  /// Gives the times that the outputs name.
  Schedule write_readings() {
    Vector all_times;
    for (int i = 0; const Output& output : model_.outputs) {
      const Node* value = resolver_.resolve(output.value, "outputs." + output.name);
      const Node* given = output.given ? resolver_.resolve(*output.given, "outputs." + output.name) : nullptr;
      const Node* parts =
          output.contributions ? resolver_.resolve(*output.contributions, "contributions." + output.name) : nullptr;
      for (int place = 0; const double time : output.times ? list(*output.times) : Vector{kInfinity}) {
        script_.readings.push_back({time, i, place++, value, given, parts});
        if (output.times) all_times.push_back(time);
      }
      ++i;
    }
    if (model_.weight) script_.weight = resolver_.resolve(*model_.weight, "weight");
    std::ranges::stable_sort(script_.readings, {}, &Reading::time);
    for (const Watch& watch : script_.watches) {
      if (watch.kind == Watch::Kind::At) all_times.push_back(watch.time);
    }
    Schedule named = schedule_of(std::move(all_times));
    script_.grid.include(named);
    return named;
  }

  Channel channel_of(const Reaction& reaction, std::vector<Variable>& species) {
    const auto place_of = [&](const Reaction::Term& term) {
      const auto place = std::ranges::find(species, term.species.name, &Variable::name) - species.begin();
      if (place == std::ssize(species)) species.push_back(variable(term.species.name));
      return static_cast<int>(place);
    };
    const std::optional<Expr>& rate = reaction.mass_action ? reaction.mass_action : reaction.propensity;
    Channel channel = {reaction.name, rate ? resolver_.resolve(*rate, "reactions." + reaction.name) : nullptr};
    std::map<int, int> changes;
    for (const Reaction::Term& term : reaction.reactants) {
      changes[place_of(term)] -= term.count;
      if (reaction.mass_action) channel.chosen.emplace_back(place_of(term), term.count);
    }
    for (const Reaction::Term& term : reaction.products) changes[place_of(term)] += term.count;
    channel.changes.assign(changes.begin(), changes.end());
    return channel;
  }

  void write_network(Network& network) {
    const Method method = model_.run.method;
    if (method != Method::Default && !model_.run.refines()) network.method = method;
    network.rounds_at_random = method == Method::Langevin && model_.run.refines();
    if (model_.time && (model_.time->dt || model_.time->steps)) network.longest_step = script_.grid.nominal_step();
    network.time_site = resolver_.site(draw_names::reaction_time());
    network.firings_site = resolver_.site(draw_names::reaction_firings());
    Vector knots, unused;
    for (const Reaction& reaction : model_.reactions) {
      const Node& rate = *network.channels.emplace_back(channel_of(reaction, network.species)).rate;
      if (!mentions(rate, {kTimeSlot})) continue;
      network.follows_time = true;
      find_breaks(rate, network.rate_thresholds, knots);
    }
    network.knots = schedule_of(std::move(knots));
    for (const Trigger& event : script_.events) {
      if (event.when) find_breaks(*event.when, network.event_thresholds, unused);
    }
  }

  const Model& model_;
  Script& script_;
  Resolver resolver_;
  std::map<std::pair<int, std::set<int>>, const Node*> terms_of_lets_;
};

}  // namespace

void walk(const Node& node, const std::function<bool(const Node&)>& visit) {
  std::set<const Node*> seen{&node};
  for (std::vector<const Node*> waiting{&node}; !waiting.empty();) {
    const Node& next = *waiting.back();
    waiting.pop_back();
    if (!visit(next)) continue;
    for (const Node* argument : next.args) {
      if (argument->let < 0 || seen.insert(argument).second) waiting.push_back(argument);
    }
  }
}

bool mentions(const Node& node, const std::set<int>& slots) {
  bool found = false;
  walk(node, [&](const Node& part) {
    found = found || (part.kind == Node::Kind::Variable && slots.contains(part.id));
    return !found;
  });
  return found;
}

Value apply_builtin(const Node& node, std::span<const Value> arguments) {
  if (node.distribution) return node.distribution->function_at(static_cast<Distribution::Function>(node.id), arguments);
  if (!node.reduces_items || !arguments[0].is_matrix()) return node.builtin(arguments);
  const Value& items = arguments[0];
  return tabulate(items.item(0), [&](std::size_t j) {
    const Value column =
        tabulate(Value(Vector(items.length())), [&](std::size_t i) { return items[i * items.columns() + j]; });
    return node.builtin({&column, 1}).number();
  });
}

Value evaluate_constant(const Model& model, const Expr& expr) {
  Script script;
  return Resolver(model, script).constant(expr);
}

std::unique_ptr<const Script> make_script(const Model& model, const ScriptOptions& options) {
  auto script = std::make_unique<Script>();
  script->jitter = options.jitter;
  try {
    ScriptWriter(model, *script).write(options);
  } catch (const PathFailure& failure) {
    throw InputError(failure.at.file ? failure.at : model.at,
                     std::string("in the reference simulator, ") + failure.what());
  }
  return script;
}

}  // namespace mcsim::reference
