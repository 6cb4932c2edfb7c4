// Runs the programs of models/estimators/trials, and hands over what each path recorded.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/study/learning/course.hpp"
#include "models/estimators/trials/walk.hpp"

namespace mcsim::learning {

/// It holds each column, with a value for each unit. A unit that failed has NaNs.
using Recorded = std::vector<std::vector<double>>;

class Trial {
 public:
  /// A unit is expected to take this many steps. The `sampled` columns are handed over, or else all.
  Trial(const ir::Program& program, double steps, std::vector<int> sampled = {});

  /// `starts` are those of branch.hpp.
  Pass pass(std::uint64_t seed, std::uint64_t units, std::vector<double> starts = {}) const;

 private:
  ir::Program optimised_;
  double steps_;
  std::vector<int> sampled_;
};

/// The walks of one round. If all that they record would take too much memory, they run again for each part of it.
class Walks {
 public:
  /// It says what each path saw at one occasion, and holds until the next is asked for.
  struct Seen {
    std::vector<std::uint32_t> present, eligible;  ///< These paths came to it, and these could act.
    FeatureColumns features;
    const double *status = nullptr, *control = nullptr, *discounts = nullptr;
    std::span<const std::vector<double>> start;

    double discount(std::size_t path) const { return discounts != nullptr ? discounts[path] : 1; }
  };

  /// The design's occasions are left to this. `course` and `subject` must outlive it.
  Walks(const Course& course, const estimators::Subject& subject, estimators::WalkDesign design, std::uint64_t paths,
        std::uint64_t seed);

  /// It is quickest from the last occasion to the first. Throws PathError if all paths fail.
  Task<Seen> at(int occasion);

  // These are known once an occasion has been asked for.
  const std::vector<double>& outcomes() const { return recorded_[estimators::kWalkOutcome]; }
  const std::vector<double>& final_controls() const { return recorded_[estimators::kWalkControl]; }
  double steps_a_path() const { return steps_a_path_; }
  /// There is one if some paths failed.
  const std::optional<std::string>& warning() const { return warning_; }

 private:
  void take(Totals totals, const ir::Program& program);

  const Course& course_;
  const estimators::Subject& subject_;
  estimators::WalkDesign design_;
  const estimators::WalkLayout layout_;
  std::uint64_t paths_, seed_;
  Recorded recorded_;
  double steps_a_path_ = 1;
  std::optional<std::string> warning_;
};

/// Lists for each site the features that a round must record: all, or only those of these bases.
std::vector<std::vector<int>> features_to_show(const Occasions& occasions, const std::vector<Basis>& bases = {});

/// Ranks each site's features by what they tell of the walks' outcomes, before anything has been fitted.
Task<std::vector<Ranking>> first_rankings(Walks& walks, const Occasions& occasions);

}  // namespace mcsim::learning
