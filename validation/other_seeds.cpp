// A run with `rare` against others with other seeds. It sees an error bar that is too narrow, and a learning that only
// some seeds get right. It cannot see a bias that all of them share.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "validation/levels.hpp"
#include "validation/own_estimators.hpp"
#include "validation/validate.hpp"
#include "validation/weighted_draws.hpp"

namespace mcsim::validation {
namespace {

/// It is one number of a result.
struct Figure {
  std::string subject, part;
  double value = 0;
  Margins margins;
  double gross = 0;          ///< A bias of this size would be gross.
  bool is_quantile = false;  ///< Its margins are then not those of a normal law, and add up in full.
};

void add_column(const EngineRun& run, const EngineColumn& column, double alpha, std::vector<Figure>& figures) {
  const std::string name = base_name(column.layout), part = part_name(column.layout, column.index);
  const Summary values = summary_of(column.estimate);
  figures.push_back({name + ": mean", part, values.mean, column.margins(values, 0, alpha), column.gross_bias()});
  for (const LevelEstimate& x : column.details.quantiles) {
    figures.push_back({fmt::format("{}: quantile {}", name, x.p), part, x.value, quantile_margins(x),
                       gross_level_bias(x.value, values), true});
  }
  for (const bool is_upper : {true, false}) {
    for (const LevelEstimate& x : is_upper ? column.details.tail_means : column.details.lower_tail_means) {
      const double gross = gross_level_bias(x.value, values);
      figures.push_back({fmt::format("{}: {}tail mean {}", name, is_upper ? "" : "lower ", x.p), part, x.value,
                         run.margins_of(x.value, x.ci, alpha), gross});
      for (int i = 0; i < column.layout.parts && is_upper; ++i) {
        const Contribution share = x.contributions.empty() ? Contribution{kMissing} : x.contributions[i];
        figures.push_back({fmt::format("{}: contributions {}", name, x.p), fmt::format("element {}", i), share.value,
                           run.margins_of(share.value, share.ci, alpha),
                           std::max(std::abs(share.value), gross / column.layout.parts)});
      }
    }
  }
}

/// Each run of one model has the same figures, in the same order.
std::vector<Figure> figures_of(const EngineRun& run, double alpha) {
  std::vector<Figure> figures;
  for (const EngineColumn& column : run.columns()) add_column(run, column, alpha, figures);
  for (const auto& [name, e, slopes] : run.result.derived) {
    figures.push_back({name + ": derived", "", e.mean, run.margins_of(e.mean, e.ci, alpha),
                       e.standard_error * std::sqrt(static_cast<double>(e.count))});
  }
  for (const TallyResult& tally : run.result.tallies) {
    for (std::size_t bin = 0; bin < tally.mean.size(); ++bin) {
      figures.push_back({tally.layout.name + ": bins", fmt::format("bin {}", bin), tally.mean[bin],
                         weighted_margins(estimate_of_bin(run.result, tally, bin), alpha), std::abs(tally.mean[bin])});
    }
  }
  return figures;
}

Margins sum_of(const Margins& a, const Margins& b, bool in_full) {
  return in_full ? Margins{a.below + b.below, a.above + b.above}
                 : Margins{std::hypot(a.below, b.below), std::hypot(a.above, b.above)};
}

}  // namespace

Checks check_other_seeds(const EngineRun& engine, const std::vector<EngineRun>& others, double alpha) {
  double tests = count_estimators(engine) + static_cast<double>(engine.columns().size());
  for (const TallyResult& tally : engine.result.tallies) tests += static_cast<double>(tally.mean.size());
  alpha /= tests;
  std::vector<std::vector<Figure>> repeats;
  repeats.reserve(others.size());
  for (const EngineRun& other : others) repeats.push_back(figures_of(other, alpha));
  const auto count = static_cast<double>(others.size());

  CheckList checks("other seeds");
  for (std::size_t i = 0; const Figure& ours : figures_of(engine, alpha)) {
    double average = 0;
    Margins margins = ours.margins;
    for (const std::vector<Figure>& figures : repeats) {
      const Figure& theirs = figures[i];
      average += theirs.value / count;
      margins = sum_of(margins, {theirs.margins.above / count, theirs.margins.below / count}, ours.is_quantile);
    }
    ++i;
    if (!std::isfinite(ours.value + average) || (std::isinf(margins.below) && std::isinf(margins.above))) {
      checks.add_unjudged(ours.subject, Verdict::Weak, "some run has no value or no error bar");
    } else {
      checks.add(ours.subject, ours.part, {ours.value, average, margins, 1e-12 * std::abs(average), ours.gross});
    }
  }
  return checks.finish();
}

}  // namespace mcsim::validation
