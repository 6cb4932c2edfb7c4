// The decisions and the conditional means of one path.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "models/lower/learning/learnt.hpp"
#include "validation/reference/features.hpp"

namespace mcsim::reference {

class LearnerRunner {
 public:
  LearnerRunner(const Script& script, Interpreter& interpreter, EventRunner& events, Watcher& watcher);

  /// Updates the conditional means that are due, and whose turn this is.
  void update_means(Mean::Turn turn, const Instant& now);
  /// Takes the decisions that are due, and fires the events that they set off.
  void decide(const Instant& now);
  /// A path that has stopped knows its end, so each mean with times left becomes its `of`.
  void settle_means();

 private:
  std::optional<std::size_t> take_occasion(const Learner& learner, std::size_t& passed, const Instant& now) const;
  double fitted(const Regression& regression, std::size_t occasion, const View& view);
  double margin_of(std::size_t decision, std::size_t occasion, const Instant& now);

  const Script& script_;
  Interpreter& in_;
  EventRunner& events_;
  Watcher& watcher_;
  std::vector<std::size_t> passed_of_choices_, passed_of_means_;  ///< Each counts the times that have come.
};

}  // namespace mcsim::reference
