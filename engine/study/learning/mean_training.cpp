#include "engine/study/learning/mean_training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <span>

#include "engine/study/learning/following.hpp"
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

/// A mean lies within the range of its `of`, but the extremes of a sample are not that range. So this gives the
/// greatest of sign * value only if many paths reach it; or else 0 if none passes that; or else no bound. A round with
/// a moved parameter is given the bound at the centre, and keeps its kind.
double bound_of(const Observations& data, double sign, const double* centre) {
  constexpr std::size_t kManyPaths = 16;
  double extreme = -DBL_MAX;
  std::size_t reached = 0;
  for (const std::uint32_t path : data.paths) {
    if (const double y = sign * data.y[path]; y >= extreme) {
      reached = y == extreme ? reached + 1 : 1;
      extreme = y;
    }
  }
  if (centre != nullptr) return *centre == 0 || *centre == sign * DBL_MAX ? *centre : sign * extreme;
  return sign * (reached >= kManyPaths ? extreme : extreme <= 0 ? 0 : DBL_MAX);
}

void set_ranges(std::vector<Regression>& fits, int own, const Observations& data, bool has_frames) {
  const double* centre = &fits[0].rows_of(own)[fits[0].basis.range_at()];
  const double low = bound_of(data, -1, has_frames ? centre : nullptr),
               high = bound_of(data, 1, has_frames ? centre + 1 : nullptr);
  for (Regression& fit : fits) {
    const std::span<double> rows = fit.rows_of(own);
    for (std::size_t place = fit.basis.range_at(); place < rows.size(); place += fit.basis.width()) {
      rows[place] = low;
      rows[place + 1] = high;
    }
  }
}

/// The cost of a fit grows as the square of its terms. Yet each term adds its noise, so many need more paths again.
std::uint64_t suited_paths_of_mean(const Ranking& ranking, int times) {
  const auto needed = static_cast<double>(ranking.needed);
  const double paths = std::max(0x1p23 / (needed * (needed + 1)), 0x1p11 * needed) / times;
  return static_cast<std::uint64_t>(std::clamp(paths, 0x1p15, 0x1p21));
}

}  // namespace

Task<Lesson> train_mean(const Course& course, const Round& round) {
  estimators::Subject subject(course.model, course.subject, course.level);
  // If a parameter moves the standing against the features that it is made of, their coefficients cannot follow that.
  subject.occasions.sites[0].features[kStanding].is_ignored = !round.is_last && moves_standing(course);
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
    const Observations data{seen.features, seen.present, targets.data()};
    set_ranges(lesson.fits, own, data, round.frames != nullptr);
    subtract_controls(seen.present, controls, targets);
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
