// A course is the learning of one subject: the rule, or a conditional mean. It has a few rounds of growing size, each
// of which gives the next its features, its control and the paths' conduct.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/run/run_context.hpp"
#include "engine/run/task.hpp"
#include "engine/study/learning/regression/feature_choice.hpp"

namespace mcsim::learning {

struct Course {
  const RunContext& context;
  TaskRunner& runner;
  Model model;  ///< Its first output is the subject's target. It holds all that has been learnt so far.
  int subject = kRule;
  int level = 0;            ///< The model's steps are halved this many times.
  double steps_a_path = 1;  ///< It is known after the first round.

  /// Each purpose has draws of its own, and none has those of the run.
  std::uint64_t seed_for(const std::string& purpose) const;
};

/// Gives the course of a subject, with nothing but what its target needs.
Course course_on(const RunContext& context, TaskRunner& runner, Model model, int subject);

struct Round {
  std::uint64_t paths = 0;
  std::string name;
  /// There is one for each site, and for a rule then one for each outlook. The first round has none.
  std::vector<Ranking> rankings;
  bool is_last = false;
  /// If set, the fits keep the frames of these, so that their tables can be compared.
  const std::vector<Regression>* frames = nullptr;
};

struct Lesson {
  /// A rule has each decision's margin here. A mean has itself, and after the last round its refits: see
  /// mean_training.hpp.
  std::vector<Regression> fits;
  std::vector<Rule> rules;  ///< These have all but their margins.
  std::vector<Ranking> rankings;
  std::vector<std::string> warnings;
  std::uint64_t suited_paths = 0;  ///< The last round should have this many.
  double steps_a_path = 1;
  double runs_a_path = 2;  ///< A training path costs as much as this many plain ones.
};

}  // namespace mcsim::learning
