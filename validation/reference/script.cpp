#include "validation/reference/script.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "models/lower/language/draw_names.hpp"
#include "validation/reference/reads.hpp"
#include "validation/reference/sections.hpp"
#include "validation/reference/step_errors.hpp"

namespace mcsim::reference {
namespace {

constexpr double kDefaultTolerance = 1e-8;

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

/// Goes through the model's sections.
class ScriptWriter : SectionWriter {
 public:
  using SectionWriter::SectionWriter;

  void write(const ScriptOptions& options) {
    const bool has_instants = !model_.events.empty() || !model_.decisions.empty() || !model_.conditional_means.empty();
    script_.is_static =
        model_.sde.empty() && model_.reactions.empty() && !model_.step && !(has_instants && model_.time);
    if (options.uses_solver) script_.solver = {number(model_.run.tolerance).value_or(kDefaultTolerance)};
    script_.max_pending = number(model_.run.max_pending).value_or(kInfinity);
    write_grid();
    write_tallies();
    for (const Definition& input : model_.inputs) resolver_.global(input.name, input.at);
    for (const Definition& state : model_.state) resolver_.global(state.name, state.at);
    write_copulas(*this);
    if (!model_.sde.empty()) write_sde(*this);
    if (model_.step) script_.step = resolver_.resolve(*model_.step, "step");
    write_events();
    write_learners(*this, options.sights);
    const Schedule readings = write_readings();
    if (!model_.reactions.empty()) write_network(*this, readings);
    mark_reads(script_);
    script_.cuts_steps = options.cuts_steps || is_refined_sde() || script_.solver;
    if (script_.sde || script_.cuts_steps) script_.piece_site = resolver_.site(draw_names::piece_length());
    write_looks();
    if (script_.cuts_steps) write_switching();
    script_.splits = options.splits.value_or(default_splits());
  }

 private:
  bool is_refined_sde() const { return !model_.sde.empty() && (model_.run.refines() || model_.run.multilevel); }

  void write_grid() {
    if (!model_.time) return;
    const Time& time = *model_.time;
    const bool has_points = time.points && (model_.reactions.empty() || !model_.sde.empty() || model_.step);
    script_.grid = Grid({.start = number(time.start),
                         .end = number(time.end),
                         .steps = number(time.steps),
                         .dt = number(time.dt),
                         .points = has_points ? schedule_of(list(*time.points)).times : Vector(),
                         .undated_steps = is_refined_sde() && !script_.solver ? kUndatedSteps : 1,
                         .ends_at_date = !has_equations(model_) && (model_.step || !model_.reactions.empty()),
                         .is_fine = script_.solver.has_value()});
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
    const bool is_bare = !model_.run.refines() && !script_.solver;
    const bool at_dates = (script_.sde || (script_.solver && script_.step)) &&
                          (said == mcsim::Watch::Dates || (said == mcsim::Watch::Unsaid && is_bare));
    for (Watch& watch : script_.watches) {
      watch.at_dates = watch.kind == Watch::Kind::Mean ? !script_.averages_over_time()
                                                       : at_dates && watch.seeks_extreme() && !watch.is_bridged;
    }
    for (Trigger& event : script_.events) {
      if (!event.when) continue;
      event.at_dates = at_dates && event.when->has(kMoved);
      event.follows_time = script_.cuts_steps && !event.at_dates && event.when->has(kTime);
      event.is_strict = script_.fires_singly || event.skips_start;
      if (event.is_strict || !has_deadline(*event.when)) continue;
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
    if (!has_equations(model_)) return;
    for (const Node* rate : rates_of(script_)) add(rate);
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

  void write_events() {
    for (const Event& event : model_.events) {
      const std::string entry = "events." + std::to_string(script_.events.size());
      const auto resolved = [&](const std::optional<Expr>& expr) {
        return expr ? resolver_.resolve(*expr, entry) : nullptr;
      };
      Trigger trigger = {.when = resolved(event.when),
                         .schedule = times_of(event),
                         .priority = resolved(event.priority),
                         .is_cancellable = event.is_cancellable,
                         .skips_start = event.skips_start};
      Resolver::Locals locals;
      for (const Definition& kept : event.kept) {
        trigger.kept.push_back({resolver_.resolve(kept.value, entry, locals), script_.slots++});
        locals.push_back({kept.name, trigger.kept.back().value, trigger.kept.back().slot});
      }
      if (event.delay) trigger.delay = resolver_.resolve(*event.delay, entry, locals);
      if (event.priority) script_.tie_site = resolver_.site(draw_names::event_tie());
      trigger.body = resolver_.resolve(event.body, entry, locals);
      script_.fires_singly |= event.delay || event.priority || event.is_cancellable || !event.kept.empty();
      script_.grid.include(trigger.schedule);
      script_.events.push_back(std::move(trigger));
    }
  }

  void resolve_reading(const Output& output, Reading& reading) {
    reading.value = resolver_.resolve(output.value, "outputs." + output.name);
    if (output.given) reading.given = resolver_.resolve(*output.given, "outputs." + output.name);
    if (output.contributions) reading.parts = resolver_.resolve(*output.contributions, "contributions." + output.name);
  }

  /// Gives the times that the outputs name. An output with change() is resolved afresh for each of its times.
  Schedule write_readings() {
    Vector all_times;
    for (int i = 0; const Output& output : model_.outputs) {
      Reading reading = {.output = i};
      bool is_resolved = false;
      for (const double time : output.times ? list(*output.times) : Vector{kInfinity}) {
        reading.time = time;
        if (!is_resolved) {
          resolver_.set_reading_time(output.times ? time : script_.grid.end());
          resolve_reading(output, reading);
          is_resolved = !resolver_.has_looked_back();
        }
        script_.readings.push_back(reading);
        ++reading.place;
        if (output.times) all_times.push_back(time);
      }
      ++i;
    }
    resolver_.set_reading_time(script_.grid.end());
    if (model_.weight) script_.weight = resolver_.resolve(*model_.weight, "weight");
    std::ranges::stable_sort(script_.readings, {}, &Reading::time);
    for (const Watch& watch : script_.watches) {
      if (watch.kind == Watch::Kind::At) all_times.push_back(watch.time);
    }
    Schedule named = schedule_of(std::move(all_times));
    script_.grid.include(named);
    return named;
  }
};

}  // namespace

Value evaluate_constant(const Model& model, const Expr& expr) {
  Script script;
  return Resolver(model, script).constant(expr);
}

std::unique_ptr<const Script> make_script(const Model& model, const ScriptOptions& options) {
  auto script = std::make_unique<Script>();
  script->jitter = options.jitter;
  try {
    Resolver resolver(model, *script);
    ScriptWriter(model, *script, resolver).write(options);
  } catch (const PathFailure& failure) {
    throw InputError(failure.at.file ? failure.at : model.at,
                     std::string("in the reference simulator, ") + failure.what());
  }
  return script;
}

}  // namespace mcsim::reference
