#include "engine/study/learning/trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <set>
#include <utility>

#include "engine/run/path_error.hpp"
#include "models/estimators/trials/branch.hpp"
#include "models/ir/optimise.hpp"

namespace mcsim::learning {
namespace {

/// The cores finish fewer steps than this before a GPU has compiled a kernel for them.
constexpr double kStepsWorthAKernel = 3e7;
constexpr std::uint64_t kMostValuesHeld = 1 << 25, kMostColumns = 16'384;

struct TrialCode {
  explicit TrialCode(ir::Program optimised) : program(std::move(optimised)), setup(program) { setup.run_setup(); }
  ir::Program program;
  ir::Evaluator setup;
};

}  // namespace

Trial::Trial(const ir::Program& program, double steps, std::vector<int> sampled)
    : optimised_(ir::optimise(program)), steps_(steps), sampled_(std::move(sampled)) {
  if (!sampled_.empty()) return;
  sampled_.resize(optimised_.columns);
  std::iota(sampled_.begin(), sampled_.end(), 0);
}

Pass Trial::pass(std::uint64_t seed, std::uint64_t units, std::vector<double> starts) const {
  ir::Program program = optimised_;
  const auto data = std::make_shared<const std::vector<double>>(std::move(starts));
  for (ir::Array& array : program.arrays) {
    if (array.data == estimators::stand_in_for_starts()) array = {static_cast<int>(data->size()), true, data};
  }
  const auto code = std::make_shared<const TrialCode>(std::move(program));
  const std::vector<double> tally_scales(optimised_.tally_sizes.size(), 1);
  return {std::make_shared<CompiledJob>(
              code, Job{code->program, code->setup, seed, tally_scales, true, {.sampled = sampled_}}),
          {0, units},
          static_cast<double>(units) * steps_ < kStepsWorthAKernel ? Pass::Route::Cores : Pass::Route::Any};
}

Walks::Walks(const Course& course, const estimators::Subject& subject, estimators::WalkDesign design,
             std::uint64_t paths, std::uint64_t seed)
    : course_(course),
      subject_(subject),
      design_(std::move(design)),
      layout_(subject, design_),
      paths_(paths),
      seed_(seed) {}

Task<Walks::Seen> Walks::at(int occasion) {
  if (occasion < design_.first || occasion >= design_.first + design_.count) {
    const std::uint64_t room = std::min(kMostValuesHeld / paths_, kMostColumns) / layout_.width;
    design_.count = static_cast<int>(std::clamp<std::uint64_t>(room, 1, subject_.occasions.count()));
    design_.first = std::max(occasion + 1 - design_.count, 0);
    recorded_.clear();
    const ir::Program program = walk_program(subject_, design_);
    std::vector<Pass> passes(1, Trial(program, 2 * course_.steps_a_path).pass(seed_, paths_));
    std::vector<Outcome> outcomes = co_await course_.runner.run(passes);
    take(std::move(outcomes[0].totals), program);
  }
  const int site = subject_.occasions.all[occasion].site;
  const std::size_t first =
      estimators::kFirstStretch + static_cast<std::size_t>(occasion - design_.first) * layout_.width;
  const auto stretch = std::span(std::as_const(recorded_)).subspan(first, layout_.width);
  Seen seen{.features = FeatureColumns(subject_.occasions.sites[site].features.size()),
            .status = stretch[layout_.status].data(),
            .control = stretch[layout_.control].data(),
            .discounts = layout_.discount < 0 ? nullptr : stretch[layout_.discount].data(),
            .start = stretch.subspan(layout_.start)};
  for (int column = layout_.features; const int feature : design_.shown[site])
    seen.features[feature] = stretch[column++].data();
  seen.present.resize(paths_);
  seen.eligible.resize(paths_);
  std::size_t present = 0, eligible = 0;
  for (std::uint32_t path = 0; path < paths_; ++path) {
    seen.present[present] = seen.eligible[eligible] = path;
    present += std::isnan(seen.status[path]) ? 0 : 1;
    eligible += seen.status[path] > 0 ? 1 : 0;
  }
  seen.present.resize(present);
  seen.eligible.resize(eligible);
  co_return seen;
}

void Walks::take(Totals totals, const ir::Program& program) {
  recorded_ = std::move(totals.samples.columns);
  const double runs = design_.conduct == estimators::WalkDesign::Conduct::Wait ? 2 : 1;
  steps_a_path_ = std::max(
      static_cast<double>(totals.steps) / std::max(runs * static_cast<double>(paths_ - totals.failed_paths), 1.0), 1.0);
  if (!totals.first_failed) return;
  const ir::Failure failure = ir::Evaluator(program)
                                  .run_path(seed_, *totals.first_failed, {.abort = &course_.context.stop()})
                                  .failure.value_or(ir::Failure());
  const char* kind = course_.subject == kRule ? ", which try choices that the rule may never make" : "";
  if (totals.failed_paths == paths_)
    throw PathError(*totals.first_failed, failure.at,
                    fmt::format("{} (among the training paths{})", failure.message, kind));
  warning_ =
      fmt::format("{} of {} training paths failed and were left out; the first{}: {}", totals.failed_paths, paths_,
                  failure.at.line > 0 ? fmt::format(" at line {}", failure.at.line) : "", failure.message);
}

std::vector<std::vector<int>> features_to_show(const Occasions& occasions, const std::vector<Basis>& bases) {
  std::vector<std::vector<int>> shown;
  for (const Occasions::Site& site : occasions.sites) {
    std::set<int> features;
    if (site.choice >= 0) features = {kGain, kStanding};
    for (int i = 0; i < std::ssize(site.features) && bases.empty(); ++i) features.insert(i);
    if (!bases.empty()) features.insert(bases[shown.size()].features.begin(), bases[shown.size()].features.end());
    shown.emplace_back(features.begin(), features.end());
  }
  return shown;
}

Task<std::vector<Ranking>> first_rankings(Walks& walks, const Occasions& occasions) {
  std::vector<FeatureSurvey> surveys(occasions.sites.begin(), occasions.sites.end());
  for (int number = occasions.count(); number-- > 0;) {
    const Occasions::Occasion& occasion = occasions.all[number];
    if (!surveys[occasion.site].wants(occasion.own)) continue;
    const Walks::Seen seen = co_await walks.at(number);
    surveys[occasion.site].add({seen.features, seen.present, walks.outcomes().data()});
  }
  co_return rankings_of(surveys);
}

}  // namespace mcsim::learning
