#include "engine/study/learning/mean_training.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/study/learning/trials.hpp"

namespace mcsim::learning {
namespace {

/// The error of a mean goes straight into the results, so its features are chosen on more paths than a rule's.
constexpr int kSurveyEffort = 4;

std::vector<Regression> empty_fits(const Ranking& ranking, const Round& round, int times) {
  if (round.frames != nullptr) return *round.frames;
  std::vector<Regression> fits(round.is_last ? 1 + kRefitParts : 1, {basis_for_mean(ranking, round.paths)});
  if (round.is_last) fits.push_back({richer_basis_for_mean(ranking, round.paths)});
  for (Regression& fit : fits) fit.table.resize(times * fit.stride());
  return fits;
}

void fit_occasion(std::vector<Regression>& fits, int own, const Observations& data, bool has_frames) {
  const Basis& basis = fits[0].basis;
  const std::span<double> rows = fits[0].rows_of(own);
  if (!has_frames) lay_out_frame(basis, data, rows);
  if (fits.size() == 1) return fit_rows(basis, data, rows);
  NormalEquations all(basis, rows);
  for (std::size_t part = 0; part < kRefitParts; ++part) {
    const std::size_t first = data.paths.size() * part / kRefitParts,
                      end = data.paths.size() * (part + 1) / kRefitParts;
    NormalEquations equations(basis, rows);
    equations.add({data.x, data.paths.subspan(first, end - first), data.y});
    std::ranges::copy(rows, fits[1 + part].rows_of(own).begin());
    equations.solve(fits[1 + part].rows_of(own));
    all.add(equations);
  }
  all.solve(rows);
  Regression& richer = fits.back();
  if (!has_frames) lay_out_frame(richer.basis, data, richer.rows_of(own));
  fit_rows(richer.basis, data, richer.rows_of(own));
}

/// The cost of a fit grows as the square of its terms.
std::uint64_t suited_paths_of_mean(const Ranking& ranking, int times) {
  const double paths = 0x1p22 / times / static_cast<double>(ranking.needed * (ranking.needed + 1) / 2);
  return static_cast<std::uint64_t>(std::clamp(paths, 0x1p15, 0x1p21));
}

}  // namespace

Task<Lesson> train_mean(const Course& course, const Round& round) {
  estimators::Subject subject(course.model, course.subject, course.level);
  // A parameter may move the standing against the features that it is made of, and their coefficients cannot follow
  // that.
  subject.occasions.sites[0].features[kStanding].is_ignored = !course.context.model.sensitivities.empty();
  const Occasions& occasions = subject.occasions;
  const Occasions::Site& site = occasions.sites[0];
  std::vector<Basis> bases;
  if (round.is_last) bases.push_back(richer_basis_for_mean(round.rankings[0], round.paths));
  const auto conduct = estimators::WalkDesign::Conduct::Wait;
  Walks walks(course, subject, {conduct, features_to_show(occasions, bases)}, round.paths, course.seed_for(round.name));
  Lesson lesson{.rankings = round.rankings};
  if (lesson.rankings.empty()) lesson.rankings = co_await first_rankings(walks, occasions);
  lesson.fits = empty_fits(lesson.rankings[0], round, site.times);

  FeatureSurvey survey(site);
  std::vector<double> targets(round.paths), controls(round.paths);
  for (int own = site.times; own-- > 0;) {
    const Walks::Seen seen = co_await walks.at(own);
    if (seen.present.empty()) {
      lesson.warnings.assign(
          1, fmt::format("no training path lasts until t = {}, so '{}' is 0 from then on for any that does",
                         occasions.all[own].time, site.name));
      continue;
    }
    for (const std::uint32_t path : seen.present) {
      targets[path] = walks.outcomes()[path] / seen.discount(path);
      controls[path] = (walks.final_controls()[path] - seen.control[path]) / seen.discount(path);
    }
    subtract_controls(seen.present, controls, targets);
    const Observations data{seen.features, seen.present, targets.data()};
    if (!round.is_last && survey.wants(own)) survey.add(data, kSurveyEffort);
    fit_occasion(lesson.fits, own, data, round.frames != nullptr);
  }
  if (!round.is_last) lesson.rankings[0] = survey.ranking();
  if (walks.warning()) lesson.warnings.push_back(*walks.warning());
  lesson.suited_paths = suited_paths_of_mean(lesson.rankings[0], site.times);
  lesson.steps_a_path = walks.steps_a_path();
  co_return lesson;
}

}  // namespace mcsim::learning
