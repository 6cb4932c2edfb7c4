#include "engine/run/multilevel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "engine/estimate/precision.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/estimate/warnings.hpp"
#include "engine/run/simulation.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kFirstLevels = 3;

/// In steps of the coarsest grid. From level 1 on, a path runs on two grids.
double cost_of_level(std::size_t level) { return level == 0 ? 1 : 1.5 * static_cast<double>(1ULL << level); }

/// The sum of the terms, whose errors are independent. Levels that have not run add nothing.
Estimate sum_of_levels(const std::vector<LevelTerm>& terms) {
  Estimate sum = terms[0].estimate;
  for (const LevelTerm& term : std::span(terms).subspan(1)) {
    if (term.estimate.count < 2) continue;
    sum.count += term.estimate.count;
    sum.mean += term.estimate.mean;
    sum.standard_error = rng::hypot(sum.standard_error, term.estimate.standard_error);
    sum.degrees_of_freedom = std::min(sum.degrees_of_freedom, term.estimate.degrees_of_freedom);
  }
  return sum;
}

/// A term that few paths make, or none, is not known as well as its spread says. Two of the new standard errors hold
/// the 3.7 hits that may be expected where none is seen. `range` is the size of a hit if there was none.
void allow_for_unseen_hits(Estimate& term, double range) {
  if (!is_all_zero(term) && !rests_on_few_paths(term)) return;
  const double hit = term.sd > 0 ? std::max(term.max - term.mean, term.mean - term.min) : range;
  term.standard_error = rng::hypot(term.standard_error, 1.85 * hit / static_cast<double>(term.count));
}

/// By which the gaps shrink from one level to the next: the least mean ratio from any gap that stands clear of its
/// noise to the last, between those of the orders 1/2 and `order`. With no such gap it is the slowest.
double decay_ratio(const std::vector<LevelTerm>& terms, int order) {
  const std::size_t last = terms.size() - 1;
  const double slowest = rng::sqrt(2.0);
  const double end = std::max(rng::abs(terms[last].estimate.mean), terms[last].estimate.standard_error);
  double ratio = 1 << order;
  bool is_seen = false;
  for (std::size_t level = 1; level < std::max<std::size_t>(2, last - 1); ++level) {
    const Estimate& gap = terms[level].estimate;
    if (!(rng::abs(gap.mean) > 2 * gap.standard_error)) continue;
    is_seen = true;
    if (end > 0) ratio = std::min(ratio, rng::pow(rng::abs(gap.mean) / end, 1 / static_cast<double>(last - level)));
  }
  return is_seen ? std::max(ratio, slowest) : slowest;
}

/// If the gaps go on shrinking by the same ratio r, the rest add up to the last one over r - 1. The gap before guards
/// against a last one that passes through 0. Each gap is taken as its size plus that many standard errors.
double remaining_bias(const std::vector<LevelTerm>& terms, int order, double errors = 2) {
  const std::size_t last = terms.size() - 1;
  if (last < 2 || terms[last].estimate.count < 2) return kMissing;
  const auto gap = [&](std::size_t level) {
    return rng::abs(terms[level].estimate.mean) + errors * terms[level].estimate.standard_error;
  };
  const double ratio = decay_ratio(terms, order);
  return std::max(gap(last), gap(last - 1) / ratio) / (ratio - 1);
}

/// The paths that reach this standard error at the least cost: N_l is in proportion to sqrt(V_l / C_l).
std::vector<double> optimal_paths(const std::vector<LevelTerm>& terms, double error) {
  std::vector<double> sds;
  double effort = 0;
  for (const LevelTerm& term : terms) {
    const double sd = term.estimate.standard_error * rng::sqrt(static_cast<double>(term.estimate.count)) / error;
    // Gaps that are seldom other than 0 may show none in a few paths.
    const double least = sds.size() < 2 ? 0 : sds.back() / 3;
    sds.push_back(sd > least ? sd : least);
    effort += sds.back() * rng::sqrt(cost_of_level(sds.size() - 1));
  }
  std::vector<double> paths;
  paths.reserve(sds.size());
  for (const double sd : sds) paths.push_back(sd > 0 ? effort * sd / rng::sqrt(cost_of_level(paths.size())) : 0);
  return paths;
}

class Multilevel {
 public:
  Multilevel(RunContext& context, const LoweredModel& plain) : context_(context), plain_(plain) {}

  Result result() {
    first_paths_ = std::clamp<std::uint64_t>(context_.paths / kFirstLevels, 2, kFirstStagePaths);
    while (levels_.size() < kFirstLevels) add_level();
    Status status = Status::Complete;
    Needs needs;
    while (status == Status::Complete) {
      if (!run_levels()) status = context_.status_when_stopped();
      needs = find_needs();
      if (status != Status::Complete || needs.warning.empty()) break;
      if (!plan_more(needs)) status = Status::NotConverged;
    }
    Result result = summary();
    result.status = status;
    result.missed_precision = !needs.warning.empty();
    if (result.missed_precision) result.warnings.push_back(needs.warning);
    return result;
  }

 private:
  struct Needs {
    std::vector<double> paths;  // for each level
    bool more_paths = false, is_searching = false;
    std::string warning;  // empty if all is met
  };

  void add_level() {
    const int level = static_cast<int>(levels_.size());
    levels_.emplace_back(
        context_, plain_,
        ExperimentOptions{
            .seed = context_.seed, .paths = context_.paths, .step_bias = context_.options.step_bias, .level = level});
    wanted_.push_back(first_paths_);
  }

  bool run_levels() {
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      Outlook outlook;
      for (std::size_t other = 0; other < levels_.size(); ++other) {
        if (other == level) continue;
        outlook.done_elsewhere += levels_[other].paths();
        outlook.total_elsewhere += wanted_[other];
      }
      if (!levels_[level].advance(wanted_[level], outlook)) return false;
    }
    return true;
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
    if (context_.column_pilots[column].is_certain) return terms;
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
    return context_.column_pilots[column].is_certain;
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

  /// Why the column is not done, if it is not.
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

  /// False if a cap forbids it.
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
    std::uint64_t most_steps = 0;
    std::size_t finest = 0;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const Simulation& simulation = levels_[level];
      const Totals counts = simulation.totals().counts();
      result.paths += simulation.paths();
      result.execution.steps += counts.steps;
      if (counts.steps >= most_steps) simulation.describe(result.execution);
      most_steps = std::max(most_steps, counts.steps);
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
    // Those of level 0 alone do not hold for the sums.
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

  RunContext& context_;
  const LoweredModel& plain_;
  std::deque<Simulation> levels_;
  std::vector<std::uint64_t> wanted_;
  std::uint64_t first_paths_ = 0;
};

}  // namespace

Result run_multilevel(RunContext& context, const LoweredModel& plain) {
  if (context.options.samples != nullptr) {
    throw InputError(context.model.run.multilevel_at,
                     "multilevel runs its paths on several grids, so it cannot give --samples");
  }
  return Multilevel(context, plain).result();
}

}  // namespace mcsim
