#include "engine/estimate/steps/gaps.hpp"

#include <algorithm>
#include <map>

#include "engine/estimate/derived_levels.hpp"
#include "engine/estimate/precision.hpp"
#include "engine/estimate/summarise.hpp"
#include "engine/estimate/tails.hpp"
#include "models/estimators/gaps.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

/// An error that comes from this many groups is itself uncertain, as Student's t allows for at 95%.
constexpr double kWideningOf32Groups = 1.04;

double error_of_shares(const std::vector<double>& shares, const std::vector<double>* less = nullptr) {
  if (shares.size() < 2 || (less != nullptr && less->size() != shares.size())) return kMissing;
  double root = 0;
  for (std::size_t i = 0; i < shares.size(); ++i)
    root = rng::hypot(root, shares[i] - (less != nullptr ? (*less)[i] : 0));
  const auto groups = static_cast<double>(shares.size());
  return kWideningOf32Groups * root * rng::sqrt(groups / (groups - 1));
}

Gap grouped_gap(const GroupedEstimate& coarse, const GroupedEstimate& fine, double root_of_paths) {
  const double error = error_of_shares(fine.shares, &coarse.shares);
  if (rng::is_nan(error)) return {.error = kMissing};
  // An unstable grid shows in the means, whose spreads are better known.
  const double spread = error_of_shares(fine.shares) * root_of_paths;
  return {fine.value - coarse.value, error, fine.value, spread, spread, true};
}

bool has_two_values(const Estimate& e) {
  const auto count = static_cast<double>(e.count);
  return squared(e.sd) * (count - 1) / count > 0.999 * (e.max - e.mean) * (e.mean - e.min);
}

/// Where the last gaps clearly shrink more slowly than the order says, the further ones add more than `further` times
/// the last. This gives the standard error whose 95% interval holds that excess.
double doubt_of_slow_gaps(std::span<const Gap> levels, double further) {
  constexpr double kSlowestRatio = 1.2;
  constexpr double kErrors = 1.5;
  const std::size_t halvings = std::min<std::size_t>(levels.size() - 1, 2);
  const Gap &first = levels[levels.size() - 1 - halvings], &last = levels.back();
  const double early = rng::abs(first.change), late = rng::abs(last.change);
  if (!(late > 3 * last.error) || !(first.change * last.change > 0)) return 0;
  const auto per_halving = [&](double ratio) { return halvings == 2 ? rng::sqrt(ratio) : ratio; };
  const double highest_ratio =
      per_halving((early + kErrors * rng::hypot(first.error, early / late * last.error)) / late);
  if (highest_ratio >= 1 + 1 / further) return 0;
  return 0.6 * late * (1 / (std::max(per_halving(early / late), kSlowestRatio) - 1) - further);
}

class GapMeter {
 public:
  GapMeter(const RunPlan& plan, const RunTotals& totals)
      : plan_(plan),
        totals_(totals),
        experiment_(plan.experiment),
        outputs_(std::span(experiment_.model.outputs).first(experiment_.model.outputs.size() / 2)),
        means_(plan, totals) {
    const Totals counts = totals.counts();
    level_.paths = counts.paths * plan.numbering.paths_per_unit;
    level_.steps_per_path =
        static_cast<double>(counts.steps) / static_cast<double>(level_.paths) / experiment_.runs_per_path;
    root_of_paths_ = rng::sqrt(static_cast<double>(level_.paths));
  }

  LevelGaps measure() {
    add_means();
    for (const OutputLayout& output : outputs_) {
      for (int i = 0; i < output.columns(); ++i) add_tails(output, i);
    }
    const std::size_t tallies = experiment_.model.program.tally_sizes.size() / 2;
    for (std::size_t i = 0; i < experiment_.model.tallies.size(); ++i) add_tally(i, tallies + i);
    return std::move(level_);
  }

 private:
  const OutputLayout& finer(const OutputLayout& output) const { return (&output)[outputs_.size()]; }

  Gap& add(const DerivedPlan& plan, const Estimate& coarse, const Estimate& fine) {
    const Estimate change = means_.of(plan);
    const bool is_known = !rng::is_nan(change.standard_error) && !rng::is_nan(fine.standard_error);
    if (!is_known) return level_.gaps.emplace_back(Gap{.error = kMissing});
    const double widening = plan_.numbering.replicates > 0 ? kWideningOf32Groups : 1;
    return level_.gaps.emplace_back(
        Gap{change.mean, widening * change.standard_error, fine.mean, coarse.standard_error * root_of_paths_,
            fine.standard_error * root_of_paths_,
            rng::is_nan(fine.sd) ? fine.standard_error > 0 : fine.sd > 0 && !rests_on_few_paths(fine)});
  }

  /// Where a value jumps, or few paths carry it, the grids may part on some path that these did not include.
  static void allow_for_unseen_change(Gap& gap, const Estimate& fine) {
    if (!(fine.sd > 0) || (gap.has_evidence && !has_two_values(fine))) return;
    gap.error = rng::hypot(gap.error, (fine.max - fine.min) / static_cast<double>(fine.count));
  }

  void add_means() {
    const std::vector<DerivedPlan> plans = gaps_of_means(
        experiment_, [&](const OutputLayout& output, int i) { return means_.of(output, i).control_coefficients; });
    auto plan = plans.begin();
    for (const OutputLayout& output : outputs_) {
      for (int i = 0; i < output.columns(); ++i) {
        const Estimate coarse = means_.of(output, i).estimate, fine = means_.of(finer(output), i).estimate;
        Gap& gap = add(*plan++, coarse, fine);
        path_gap_sds_[output.first_column + i] = gap.error * root_of_paths_;
        allow_for_unseen_change(gap, fine);
        if (asks_for_precision(output.requests) && !output.requests.is_precision_of_tails)
          gap.allowed = allowed_error(output.requests, fine.mean);
        level_.sd_changes.push_back(gap.has_evidence && experiment_.weight.empty() ? fine.sd - coarse.sd : 0);

        const auto& of_coarse = experiment_.columns[output.first_column + i].sensitivities;
        const auto& of_fine = experiment_.columns[finer(output).first_column + i].sensitivities;
        for (std::size_t k = 0; k < of_coarse.size(); ++k) {
          const Estimate slope = means_.of(of_fine[k], fine, true);
          Gap& of_slope = add(*plan++, means_.of(of_coarse[k], coarse, true), slope);
          of_slope.is_sensitivity = true;
          slope_gap_sds_[{output.first_column + i, of_coarse[k].key}] = of_slope.error * root_of_paths_;
          allow_for_unseen_change(of_slope, slope);
        }
      }
    }
    const std::size_t derived = experiment_.derived.size() / 2;
    for (std::size_t i = 0; i < derived; ++i) {
      const DerivedPlan &coarse = experiment_.derived[i], &fine = experiment_.derived[derived + i], &gap = *plan++;
      if (coarse.levels.empty()) {
        add(gap, means_.of(coarse), means_.of(fine));
      } else {
        add_with_levels(coarse, fine);
        level_.gaps.back().may_ask_for_level = !coarse.slope;
      }
      level_.gaps.back().is_sensitivity = coarse.slope.has_value();
    }
  }

  /// The levels' shares add up by the batch. Nothing tells how they move with the means, so those errors add in full.
  void add_with_levels(const DerivedPlan& coarse, const DerivedPlan& fine) {
    std::vector<GroupedEstimate> from, to;
    std::vector<double> from_values, to_values;
    for (std::size_t i = 0; i < coarse.levels.size(); ++i) {
      from_values.push_back(from.emplace_back(grouped_level(plan_, totals_, coarse.levels[i])).value);
      to_values.push_back(to.emplace_back(grouped_level(plan_, totals_, fine.levels[i])).value);
    }
    const DerivedPlan before = with_levels_at(coarse, from_values), after = with_levels_at(fine, to_values);
    Gap& gap = add(gap_of(before, after), means_.of(before), means_.of(after));
    std::vector<double> shares(to[0].shares.size()), changes = shares;
    double unseen = 0;
    for (std::size_t i = 0; i < to.size() && !rng::is_nan(gap.error); ++i) {
      const double step = error_of_shares(to[i].shares) + 0x1p-30 * rng::abs(to[i].value) + 0x1p-500;
      std::vector<double> moved = to_values;
      moved[i] += step;
      const double slope = (means_.of(with_levels_at(fine, moved)).mean - gap.value) / step;
      if (rng::is_nan(slope) || from[i].shares.size() != shares.size() || to[i].shares.size() != shares.size()) {
        gap = {.error = kMissing};
        return;
      }
      for (std::size_t batch = 0; batch < shares.size(); ++batch) {
        shares[batch] += slope * to[i].shares[batch];
        changes[batch] += slope * (to[i].shares[batch] - from[i].shares[batch]);
      }
      // A quantile's shares show only the few paths that change sides, so they may miss what one more would do. With
      // whole numbers that is a whole one.
      const DerivedPlan::Level& level = fine.levels[i];
      if (level.kind != DerivedPlan::Level::Kind::Quantile) continue;
      const bool has_tipped = plan_.column_pilots[level.column].sketch.value().whole && from[i].value != to[i].value;
      double one_path = has_tipped ? 1 : step / (root_of_paths_ * rng::sqrt(level.p * (1 - level.p)));
      // Where the same path holds the quantile of each moved copy, the gap is that of its own derivative.
      const auto of_slopes = slope_gap_sds_.find({experiment_.columns[coarse.levels[i].column].copy_of, coarse.name});
      if (!has_tipped && level.step > 0 && of_slopes != slope_gap_sds_.end())
        one_path = std::min(one_path, 2 * level.step * of_slopes->second);
      unseen = rng::hypot(unseen, slope * one_path);
    }
    gap.error += rng::hypot(error_of_shares(changes), unseen);
    gap.coarse_spread = gap.spread = rng::hypot(gap.spread, error_of_shares(shares) * root_of_paths_);
    gap.has_evidence = gap.spread > 0;
  }

  void add_tails(const OutputLayout& output, int column) {
    const std::vector<GroupedEstimate> coarse = grouped_tails(plan_, totals_, output, column);
    const std::vector<GroupedEstimate> fine = grouped_tails(plan_, totals_, finer(output), column);
    for (std::size_t i = 0; i < coarse.size(); ++i) {
      Gap& gap = level_.gaps.emplace_back(grouped_gap(coarse[i], fine[i], root_of_paths_));
      if (i >= output.requests.quantiles.size()) continue;
      // Where the grids differ by less than the room between two neighbouring values, the same path holds the quantile
      // on both. The groups then agree exactly, though the gap is that one path's, and as noisy.
      const double p = output.requests.quantiles[i];
      const double room = gap.spread / static_cast<double>(level_.paths) / rng::sqrt(p * (1 - p));
      const double of_one_path = std::min(room, 2 * path_gap_sds_[output.first_column + column]);
      if (of_one_path > 0) gap.error = rng::hypot(gap.error, of_one_path);
      // A quantile of whole numbers moves by a whole one when a single path tips it.
      const bool is_whole = plan_.column_pilots[output.first_column + column].sketch.value().whole;
      if (is_whole && gap.change != 0) gap.error = std::max(gap.error, 1.0);
    }
  }

  void add_tally(std::size_t own, std::size_t of_gap) {
    const TallyEstimate coarse = estimate_tally_of(plan_, totals_, own),
                        change = estimate_tally_of(plan_, totals_, of_gap);
    for (std::size_t bin = 0; bin < coarse.mean.size(); ++bin) {
      const double spread = coarse.standard_error[bin] * root_of_paths_;
      level_.gaps.push_back({.change = change.mean[bin],
                             .error = kWideningOf32Groups * change.standard_error[bin],
                             .value = coarse.mean[bin] + change.mean[bin],
                             .coarse_spread = spread,
                             .spread = spread,
                             .has_evidence = spread > 0,
                             .joins_last = bin > 0});
    }
  }

  const RunPlan& plan_;
  const RunTotals& totals_;
  const Experiment& experiment_;
  std::span<const OutputLayout> outputs_;  // These are of the coarser grid.
  Means means_;
  LevelGaps level_;
  double root_of_paths_ = 0;
  std::map<int, double> path_gap_sds_;                           // The key is a column of the coarser grid.
  std::map<std::pair<int, std::string>, double> slope_gap_sds_;  // It is the like, for each key of a sensitivity.
};

}  // namespace

LevelGaps measure_gaps(const RunPlan& plan, const RunTotals& totals) { return GapMeter(plan, totals).measure(); }

std::vector<Gap> measure_histogram_gaps(const RunPlan& plan, const RunTotals& totals, std::size_t output, int column,
                                        const std::vector<double>& edges) {
  const std::vector<OutputLayout>& outputs = plan.experiment.model.outputs;
  const auto coarse = grouped_histogram(plan, totals, outputs[output], column, edges);
  const auto fine = grouped_histogram(plan, totals, outputs[output + outputs.size() / 2], column, edges);
  std::vector<Gap> gaps;
  gaps.reserve(coarse.size());
  for (std::size_t i = 0; i < coarse.size(); ++i) gaps.push_back(grouped_gap(coarse[i], fine[i], 1));
  return gaps;
}

double weight_of_further_gaps(double order) { return 1 / (rng::pow(2.0, order) - 1); }

// The doubt is how far the extrapolated value moved when the last level came in, or with one level that whole gap.
StepCorrection add_up_gaps(std::span<const Gap> levels, double order, double clearance) {
  constexpr double kLeastDoubt = 0.1;  // It is a share of what extrapolation adds.
  const auto known = std::ranges::find_if(levels, [](const Gap& gap) { return rng::is_nan(gap.error); });
  StepCorrection sum{.is_measured = known == levels.end()};
  levels = levels.first(known - levels.begin());
  if (levels.empty()) return sum;

  const double further = weight_of_further_gaps(order);
  const Gap& last = levels.back();
  for (const Gap& gap : levels) {
    const double weight = &gap == &last ? 1 + further : 1;
    sum.change += weight * gap.change;
    sum.noise = rng::hypot(sum.noise, weight * gap.error);
  }
  const auto clear_part = [&](double change, double error) {
    const double size = rng::abs(change);
    return size > 0 ? size * rng::sqrt(std::max(1 - clearance * squared(error / size), 0.0)) : 0;
  };
  const double last_gap = clear_part(last.change, last.error);
  if (levels.size() == 1) {
    sum.unsettled = std::max(further, 1.0) * last_gap;
    return sum;
  }
  const Gap& before = levels[levels.size() - 2];
  const double move = clear_part((1 + further) * last.change - further * before.change,
                                 rng::hypot((1 + further) * last.error, further * before.error));
  sum.unsettled = std::max({move, kLeastDoubt * further * last_gap, doubt_of_slow_gaps(levels, further)});
  return sum;
}

}  // namespace mcsim
