#include "engine/study/learning/curriculum.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "engine/study/learning/dual/dual_bound.hpp"
#include "engine/study/learning/following.hpp"
#include "engine/study/learning/mean_training.hpp"
#include "engine/study/learning/refit_errors.hpp"
#include "engine/study/learning/rule_training.hpp"
#include "engine/study/learning/stretched_fit.hpp"
#include "engine/study/learning/trials.hpp"
#include "engine/study/steps/step_levels.hpp"
#include "models/lower/learning/influences.hpp"

namespace mcsim::learning {
namespace {

constexpr std::uint64_t kFirstRoundPaths = 2048;
/// The middle round has this share of the last one's paths.
constexpr std::uint64_t kMiddleShare = 6;
constexpr double kMostDefaultSteps = 3e8;

std::shared_ptr<const Learnt> with_lesson(const Course& course, const Lesson& lesson) {
  const auto learnt = std::make_shared<Learnt>(*course.model.learnt);
  if (course.subject != kRule) learnt->means[course.subject] = lesson.fits[0];
  for (std::size_t i = 0; i < lesson.rules.size(); ++i) {
    learnt->rules[i] = lesson.rules[i];
    learnt->rules[i].margin = lesson.fits[i];
  }
  return learnt;
}

/// Gives the level whose step error would be under the sampling error of a run. An error in a rule costs only its
/// square, so a small run serves for that.
Task<int> choose_level(const Course& course) {
  const std::uint64_t paths = course.subject == kRule ? 1 << 14 : 1 << 20;
  const RunOptions options{.paths = paths, .seed = course.seed_for("steps"), .interrupt = &course.context.stop()};
  const RunContext context(course.model, options);
  StepLevels levels(context);
  for (std::vector<Pass> passes = levels.next_of_pilot(paths); !passes.empty(); passes = levels.next_of_pilot(paths)) {
    for (Pass& pass : passes) pass.route = Pass::Route::Cores;
    std::vector<Outcome> outcomes = co_await course.runner.run(passes);
    levels.accept(std::move(outcomes));
  }
  co_return levels.plan().sample_level;
}

/// The interval of an optimum also spans the gap, and yet should be about as narrow as that of a plain price. So a run
/// takes as many times the usual paths as bring the standard error to a thousandth of the mean, within a limit.
Task<std::uint64_t> choose_default_paths(const Course& course) {
  constexpr std::uint64_t kTriedPaths = 4096;
  constexpr double kShareOfMean = 1e-3, kMostTimes = 8, kVarianceWithStepError = 1.8;
  const estimators::Subject subject(course.model, kRule, course.level);
  const estimators::WalkDesign design{estimators::WalkDesign::Conduct::Obey,
                                      std::vector<std::vector<int>>(subject.occasions.sites.size())};
  std::vector<Pass> passes(
      1, Trial(walk_program(subject, design), course.steps_a_path).pass(course.seed_for("spread"), kTriedPaths));
  const std::vector<Outcome> outcomes = co_await course.runner.run(passes);
  const std::vector<Moments>& columns = outcomes[0].totals.columns;
  const Estimate outcome =
      Estimator(kDefaultConfidence)(columns.empty() ? Moments() : columns[estimators::kWalkOutcome]);
  const double ratio = outcome.sd / (kShareOfMean * outcome.mean);
  const double wanted =
      ratio * ratio * (measures_step_error(course.model, course.context.plain) ? kVarianceWithStepError : 1);
  const std::uint64_t usual = RunNumbers().paths;
  const double times = wanted > 0 ? std::min(std::ceil(wanted / static_cast<double>(usual)), kMostTimes) : 1;
  co_return usual* static_cast<std::uint64_t>(times);
}

/// Leaves the course with all that it has learnt, and gives its last lesson.
Task<Lesson> take_course(Course& course) {
  const Training train = course.subject == kRule ? train_rule : train_mean;
  const std::optional<std::uint64_t> asked = course.context.plain.run.training_paths;
  const std::shared_ptr<const Learnt> before = course.model.learnt;
  Round round{std::min(kFirstRoundPaths, asked.value_or(kFirstRoundPaths)), "first"};
  Lesson lesson = co_await train(course, round);
  course.model.learnt = with_lesson(course, lesson);
  if (measures_step_error(course.model, course.context.plain)) course.level = co_await choose_level(course);
  if (course.level > 0) {
    course.model.learnt = before;
    lesson = co_await train(course, round);
    course.model.learnt = with_lesson(course, lesson);
  }
  course.steps_a_path = lesson.steps_a_path;
  const auto last_paths = [&] {
    const auto affordable = static_cast<std::uint64_t>(kMostDefaultSteps / (lesson.steps_a_path * lesson.runs_a_path));
    return asked.value_or(std::max(std::min(lesson.suited_paths, affordable), kFirstRoundPaths));
  };
  round = Round{std::max(round.paths, last_paths() / kMiddleShare), "middle", lesson.rankings};
  lesson = co_await train(course, round);
  course.model.learnt = with_lesson(course, lesson);

  round = Round{last_paths(), "last", lesson.rankings, true};
  lesson = co_await train(course, round);
  std::vector<Regression> fits = co_await with_slopes(course, train, round, lesson.fits);
  lesson.fits = std::move(fits);
  course.model.learnt = with_lesson(course, lesson);
  co_return lesson;
}

}  // namespace

Task<std::shared_ptr<const Learnt>> learn_all(const RunContext& context, TaskRunner& runner, bool bounds_errors) {
  Model model = context.model;
  auto learnt = std::make_shared<Learnt>();
  learnt->rules.resize(model.decisions.size());
  learnt->means.resize(model.conditional_means.size());
  std::vector<std::vector<Regression>> fits_of_means(learnt->means.size());
  std::optional<Course> of_last_mean;
  const std::vector<int> subjects = Influences(model).order();
  for (const int subject : subjects) {
    model.learnt = learnt;
    Course course = course_on(context, runner, model, subject);
    const bool has_occasions = lower(course.model, {.subject = subject}).occasions->count() > 0;
    if (!has_occasions) {
      learnt->warnings.emplace_back("all the times of the decisions lie past the end");
      learnt->gap = 0;
      learnt->dual_paths = UINT32_MAX;  // The gap is as sure as any number of paths could make it.
      continue;
    }
    Lesson lesson = co_await take_course(course);
    learnt = std::make_shared<Learnt>(*course.model.learnt);
    learnt->warnings.insert(learnt->warnings.end(), lesson.warnings.begin(), lesson.warnings.end());
    if (subject != kRule) {
      if (bounds_errors) {
        Regression stretched = co_await stretched_fit(course);
        lesson.fits.push_back(std::move(stretched));
      }
      fits_of_means[subject] = std::move(lesson.fits);
      of_last_mean.emplace(std::move(course));
      continue;
    }
    learnt->default_paths = co_await choose_default_paths(course);
    if (bounds_errors) {
      const Gap gap = co_await bound_gap(course);
      learnt->gap = gap.mean;
      learnt->gap_error = gap.error;
      learnt->dual_paths = gap.paths;
      if (!gap.warning.empty()) learnt->warnings.push_back(gap.warning);
    }
  }
  for (Rule& rule : learnt->rules) rule.outlook = {};
  model.learnt = learnt;
  if (bounds_errors && of_last_mean) {
    std::vector<double> errors = co_await measure_refits(*of_last_mean, model, fits_of_means);
    learnt->errors = std::move(errors);
  }
  co_return learnt;
}

}  // namespace mcsim::learning
