#include "engine/study/multilevel/multilevel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "engine/estimate/precision.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/estimate/warnings.hpp"
#include "engine/run/plot_data.hpp"
#include "engine/run/simulation.hpp"
#include "engine/study/multilevel/level_terms.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kFirstLevels = 3;

class Multilevel final : public Procedure {
 public:
  Multilevel(const Model& model, const RunOptions& options)
      : context_(model, options),
        first_paths_(std::clamp<std::uint64_t>(context_.paths / kFirstLevels, 2, kFirstStagePaths)) {
    const Position& at = model.run.multilevel_at;
    if (options.shard) refuse_to_store(options, at, "multilevel", "the levels are chosen from the paths of all shards");
    if (options.samples != nullptr) {
      throw InputError(at, "multilevel runs its paths on several grids, so it cannot give --samples");
    }
  }

  const RunContext& context() const override { return context_; }

  // The levels run in turn, so that the same failing path is named however the paths were cut into passes.
  std::vector<Pass> next() override {
    if (levels_.empty()) pilots_ = pilot_columns(context_.model, plain_, context_.seed, context_.stop());
    while (levels_.size() < kFirstLevels) add_level();
    while (!status_) {
      for (running_ = 0; running_ < levels_.size(); ++running_) {
        std::vector<Pass> passes = levels_[running_].next(wanted_[running_]);
        if (!passes.empty()) return passes;
      }
      const Needs needs = find_needs();
      if (needs.warning.empty()) {
        status_ = Status::Complete;
      } else if (!plan_more(needs)) {
        status_ = Status::NotConverged;
      }
    }
    return {};
  }

  void accept(std::vector<Outcome> outcomes) override { levels_[running_].accept(std::move(outcomes)); }

  Progress progress(std::uint64_t running) const override {
    if (levels_.empty()) return {0, context_.paths};
    return {revision() + running * context_.numbering.paths_per_unit, std::reduce(wanted_.begin(), wanted_.end())};
  }

  Findings finish(Execution execution) override {
    Result result = summary();
    result.seed = context_.seed;
    result.status = status_.value_or(context_.status_when_stopped());
    const std::string warning = find_needs().warning;
    result.missed_precision = !warning.empty();
    if (result.missed_precision) result.warnings.push_back(warning);
    execution.steps = result.execution.steps;
    if (context_.options.keeps_plot_data) execution.scenario = provenance_of(context_.model, context_.options);
    result.execution = std::move(execution);
    return result;
  }

  StoredFile identity() const override { return context_.identity("multilevel checkpoint", context_.model); }

  std::uint64_t revision() const override {
    std::uint64_t paths = 0;
    for (const Simulation& level : levels_) paths += level.paths();
    return paths;
  }

  /// The payload lists each level's state, whose `stage` is the paths that the level is to reach next.
  void save(StoredFile& file, const Execution& execution) override {
    std::vector<RunState> states;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      states.emplace_back(levels_[level].state()).stage = static_cast<double>(wanted_[level]);
    }
    states[0].execution = execution;
    Archive archive;
    archive.value(states);
    file.payload = archive.text();
  }

  /// The cap has shaped the choice of paths so far, so another cap would not give that of its own plain run.
  Execution resume(const StoredFile& file) override {
    context_.require_same_paths(file, "a multilevel run");
    std::vector<RunState> states;
    Archive archive(file.payload, file.path);
    archive.value(states);
    if (states.empty() || states.size() > kMostLevels) archive.refuse();
    Execution earlier = states[0].execution;
    pilots_ = states[0].column_pilots;
    for (RunState& state : states) {
      add_level();
      wanted_.back() = static_cast<std::uint64_t>(state.stage);
      levels_.back().resume(std::move(state), file.path);
    }
    return earlier;
  }

 private:
  struct Needs {
    std::vector<double> paths;  // Each level needs this many.
    bool more_paths = false, is_searching = false;
    std::string warning;  // It is empty if every precision is met.
  };

  void add_level() {
    const int level = static_cast<int>(levels_.size());
    const ExperimentOptions design{
        .seed = context_.seed, .paths = context_.paths, .step_bias = context_.options.step_bias, .level = level};
    levels_.emplace_back(context_, design, pilots_);
    wanted_.push_back(first_paths_);
  }

  Estimate estimate_at(std::size_t level, int column, bool of_gap) const {
    const ColumnPlan& plan = levels_[level].plan().experiment.columns[column];
    Means means(levels_[level].plan(), levels_[level].totals());
    return of_gap && plan.refinement_gap ? means.of_change(*plan.refinement_gap) : means.of(plan.value);
  }

  std::vector<LevelTerm> terms_of(int column) const {
    std::vector<LevelTerm> terms;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      terms.push_back({plain_.dt / static_cast<double>(1ULL << level), estimate_at(level, column, true)});
    }
    if (pilots_[column].is_certain) return terms;
    double range = 0;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const Estimate values = estimate_at(level, column, false);
      range = std::max(range, values.is_binary ? 1 : values.max - values.min);
    }
    for (LevelTerm& term : terms) allow_for_unseen_hits(term.estimate, range);
    return terms;
  }

  /// A coarse grid may not let the noise reach the output, so any level's values will do.
  bool is_believable(int column) const {
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (has_evidence(estimate_at(level, column, false))) return true;
    }
    return pilots_[column].is_certain;
  }

  Needs find_needs() const {
    Needs needs{std::vector<double>(levels_.size())};
    for (const OutputLayout& output : plain_.outputs) {
      for (int i = 0; i < output.columns() && asks_for_precision(output.requests); ++i) {
        const bool had_paths_to_run = needs.more_paths;
        const std::string reason = add_needs(output, output.first_column + i, needs);
        if (reason.empty() || had_paths_to_run) continue;
        needs.warning =
            fmt::format("{} did not reach its precision: {}", column_label(output.name, output.times, i), reason);
      }
    }
    return needs;
  }

  /// Tells why the column is not done, if it is not.
  std::string add_needs(const OutputLayout& output, int column, Needs& needs) const {
    const std::vector<LevelTerm> terms = terms_of(column);
    const Estimate sum = sum_of_levels(terms);
    const double allowed = allowed_error(output.requests, sum.mean);
    if (!is_believable(column)) {
      for (std::size_t level = 0; level < levels_.size(); ++level) {
        needs.paths[level] = std::max(needs.paths[level], 2 * static_cast<double>(levels_[level].paths()));
      }
      needs.more_paths = needs.is_searching = true;
      return "its standard error rests on a handful of paths, or none; a higher 'paths' searches further";
    }
    const std::vector<double> paths = optimal_paths(terms, allowed);
    double total = 0;
    bool is_short = false;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      needs.paths[level] = std::max(needs.paths[level], paths[level]);
      is_short = is_short || paths[level] > static_cast<double>(levels_[level].paths());
      total += paths[level];
    }
    if (is_short) {
      needs.more_paths = true;
      return fmt::format("the standard error is {:.3g} and the target {:.3g}, which would need about {:.2g} paths",
                         sum.standard_error, allowed, total);
    }
    const int order = weak_order(context_.model.run.method);
    const double bias = remaining_bias(terms, order);
    if (bias <= allowed) return {};
    // Where noise is much of the bound and a finer level may not be needed, the last two levels get more paths.
    if (remaining_bias(terms, order, -2) <= allowed && bias - remaining_bias(terms, order, 0) > allowed / 2) {
      for (std::size_t level = levels_.size() - 2; level < levels_.size(); ++level) {
        needs.paths[level] = std::max(needs.paths[level], 1.5 * static_cast<double>(levels_[level].paths()));
      }
      needs.more_paths = true;
      return fmt::format("the remaining bias may be {:.2g}, and the target is {:.3g}; more paths would tell", bias,
                         allowed);
    }
    return fmt::format(
        "after {} levels the remaining bias is about {:.2g}, and the target {:.3g}; start from more steps",
        levels_.size(), bias, allowed);
  }

  /// Adds paths or a level. Returns false if a cap forbids it.
  bool plan_more(const Needs& needs) {
    std::uint64_t paths = 0;
    std::uint64_t steps = 0;
    for (const Simulation& level : levels_) {
      paths += level.paths();
      steps += level.totals().counts().steps;
    }
    const std::uint64_t room = context_.paths - std::min(paths, context_.paths);
    if (!needs.more_paths) {
      if (levels_.size() == kMostLevels || room < first_paths_) return false;
      add_level();
      return true;
    }
    if (needs.is_searching && context_.is_search_over(paths, steps)) return false;
    std::vector<double> extra(levels_.size());
    double total = 0;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const auto has = static_cast<double>(wanted_[level]);
      if (needs.paths[level] <= has) continue;
      const Shortfall shortfall{.factor = needs.paths[level] / has};
      total += extra[level] = next_stage(wanted_[level], shortfall, context_.model.run.sampling) - has;
    }
    const double share = std::min(1.0, static_cast<double>(room) / total);
    bool has_grown = false;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const auto more = static_cast<std::uint64_t>(share * extra[level]);
      wanted_[level] += more;
      has_grown = has_grown || more > 0;
    }
    return has_grown;
  }

  Result summary() const {
    Result result = summarise(context_.model, levels_[0].plan(), levels_[0].totals());
    result.paths = result.execution.steps = 0;
    std::size_t finest = 0;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const Simulation& simulation = levels_[level];
      const Totals counts = simulation.totals().counts();
      result.paths += simulation.paths();
      result.execution.steps += counts.steps;
      if (counts.paths > 1) finest = level;
    }
    Estimator estimator(result.confidence);
    for (std::size_t i = 0; i < result.outputs.size(); ++i) {
      OutputResult& output = result.outputs[i];
      output.details.clear();
      for (Estimate& e : output.estimates) {
        const int column = plain_.outputs[i].first_column + static_cast<int>(output.details.size());
        Details& details = output.details.emplace_back(Details{.levels = terms_of(column)});
        details.remaining_bias = remaining_bias(details.levels, weak_order(context_.model.run.method));
        const Estimate single = estimate_at(finest, column, false);
        e = sum_of_levels(details.levels);
        std::tie(e.sd, e.min, e.max) = std::tie(single.sd, single.min, single.max);
        // With no spread and no gaps, the interval is that of level 0, which may be a binomial one.
        if (e.degrees_of_freedom < 1 || (e.standard_error == 0 && e.mean == details.levels[0].estimate.mean)) continue;
        e.is_binary = false;
        e.ci = estimator.student_interval(e.mean, e.standard_error, static_cast<std::uint64_t>(e.degrees_of_freedom));
      }
    }
    // The warnings of level 0 alone do not hold for the sums.
    result.warnings = levels_[0].plan().experiment.model.warnings;
    warn_of_missing_numbers(result);
    warn_of_columns(result, [&](std::size_t i, std::size_t column) {
      const OutputResult& output = result.outputs[i];
      return weakness(plain_.outputs[i].first_column + static_cast<int>(column), output.estimates[column],
                      output.details[column].levels);
    });
    return result;
  }

  std::string weakness(int column, const Estimate& sum, const std::vector<LevelTerm>& terms) const {
    if (!is_believable(column)) return "on every level, its standard error rests on a handful of paths, or none";
    if (terms[0].estimate.is_binary) return {};  // no gap can be larger than those allowed for
    for (const LevelTerm& term : terms) {
      std::string complaint = heavy_tail(term.estimate);
      if (!complaint.empty() && term.estimate.standard_error > sum.standard_error / 2) return complaint;
    }
    return {};
  }

  const RunContext context_;
  const LoweredModel& plain_ = context_.plain;
  const std::uint64_t first_paths_;
  std::vector<ColumnPilot> pilots_;
  std::deque<Simulation> levels_;
  std::vector<std::uint64_t> wanted_;
  std::size_t running_ = 0;
  std::optional<Status> status_;
};

}  // namespace

std::unique_ptr<Procedure> make_multilevel(const Model& model, const RunOptions& options) {
  return std::make_unique<Multilevel>(model, options);
}

}  // namespace mcsim
