#include "engine/study/learning/stretched_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "engine/stats/estimate.hpp"
#include "engine/study/learning/trials.hpp"
#include "models/estimators/trials/branch.hpp"

namespace mcsim::learning {
namespace {

using Aim = estimators::BranchDesign::Aim;

constexpr std::size_t kOuterPaths = 1024, kInnerPaths = 16;

Estimate estimate_of(std::span<const double> values) {
  Moments moments;
  for (const double x : values) {
    if (std::isfinite(x)) moments.add(x);
  }
  return Estimator(kDefaultConfidence)(moments);
}

/// It holds the outer paths at one date.
struct Outer {
  Recorded columns;
  std::vector<std::size_t> going;  ///< These have not ended.

  double fit(std::size_t path) const { return columns[estimators::kAdvanceOutlook][path]; }
  double discount(std::size_t path) const { return columns[estimators::kAdvanceDiscount][path]; }
  /// Gives the fits' mean, over the discount.
  double centre() const {
    double sum = 0;
    for (const std::size_t path : going) sum += fit(path) / discount(path);
    return sum / static_cast<double>(going.size());
  }
};

/// `inner` has the outcomes of each outer path's inner ones in a row.
double factor_of_stretch(const Outer& outer, std::span<const double> inner) {
  constexpr double kSureAt = 2.5, kRounding = 1e-12;
  const double centre = outer.centre();
  std::vector<double> missed, held;
  for (const std::size_t path : outer.going) {
    const Estimate truth = estimate_of(inner.subspan(path * kInnerPaths, kInnerPaths));
    const double miss = truth.mean - outer.fit(path), deviation = outer.fit(path) - centre * outer.discount(path);
    missed.push_back(miss * miss - truth.standard_error * truth.standard_error);
    held.push_back(deviation * deviation);
  }
  const Estimate left_out = estimate_of(missed);
  const double variance = estimate_of(held).mean;
  const bool is_found = left_out.mean > kSureAt * left_out.standard_error && variance > kRounding * left_out.mean;
  return is_found ? std::sqrt(1 + left_out.mean / variance) : 1;
}

void stretch(Regression& fit, int own, double centre, double factor) {
  const Basis& basis = fit.basis;
  for (std::size_t row = own * fit.stride(); row < (own + 1) * fit.stride(); row += basis.width()) {
    for (std::size_t place = row + basis.pieces_at(0); place < row + basis.range_at(); ++place) {
      fit.table[place] *= factor;
      for (Regression::Slope& slope : fit.slopes) {
        slope.first[place] *= factor;
        if (!slope.second.empty()) slope.second[place] *= factor;
      }
    }
    for (int place = basis.pieces_at(0); place < basis.pieces_at(1); place += 3)
      fit.table[row + place] += (1 - factor) * centre;
  }
}

}  // namespace

Task<Regression> stretched_fit(const Course& course) {
  Regression fit = course.model.learnt->means[course.subject];
  const estimators::Subject subject(course.model, course.subject, course.level);
  const Occasions::Site& site = subject.occasions.sites[0];
  if (!site.sees_all) co_return fit;
  const Trial advance(branch_program(subject, {Aim::Advance}), course.steps_a_path / site.times);
  const Trial future(branch_program(subject, {.aim = Aim::Future, .repeats = kInnerPaths}), course.steps_a_path);
  const std::size_t width = 1 + subject.state.size;
  std::vector<double> starts(kOuterPaths * width);
  Outer outer;
  for (std::size_t path = 0; path < kOuterPaths; ++path) {
    starts[path * width + 1] = -1;
    outer.going.push_back(path);
  }
  // Only the dates of a survey have inner paths. Each other takes the factor of the one before it.
  const FeatureSurvey survey(site);
  double factor = 1;
  for (int own = 0; own < site.times; ++own) {
    std::vector<Pass> passes(1, advance.pass(course.seed_for("outer"), kOuterPaths, starts));
    std::vector<Outcome> outcomes = co_await course.runner.run(passes);
    outer.columns = std::move(outcomes[0].totals.samples.columns);
    std::erase_if(outer.going,
                  [&](std::size_t path) { return outer.columns[estimators::kAdvanceHasEnded][path] != 0; });
    if (outer.going.size() < 2) break;
    // A path that has ended keeps its last start, and is left out.
    for (const std::size_t path : outer.going) {
      for (std::size_t i = 1; i < width; ++i)
        starts[path * width + i] = outer.columns[estimators::kAdvanceState + i - 1][path];
    }
    if (own == 0 || survey.wants(own)) {
      passes.assign(1, future.pass(course.seed_for(fmt::format("inner {}", own)), kOuterPaths * kInnerPaths, starts));
      outcomes = co_await course.runner.run(passes);
      factor = factor_of_stretch(outer, outcomes[0].totals.samples.columns[0]);
    }
    if (factor > 1) stretch(fit, own, outer.centre(), factor);
  }
  co_return fit;
}

}  // namespace mcsim::learning
