// A fit's iterations. They go in stages of more and more paths. Within a stage the paths are fixed, so the goal is an
// ordinary function of the unknowns. A stage ends when Newton's step is within the noise of its paths.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/study/fit/answer.hpp"
#include "engine/study/fit/search_state.hpp"

namespace mcsim::fitting {

class Search {
 public:
  /// `paths` is what the user asked for, if anything. The problem must outlive this.
  Search(const Problem& problem, std::optional<std::uint64_t> paths);

  bool is_over() const { return state.ending != FitResult::Ending::Stopped; }
  /// Takes one iteration, or else leaves the state as it was and notes the readings that it wants first.
  void advance(Readings& readings);
  /// Guesses the paths of the probes that are still to come.
  std::uint64_t paths_ahead() const;

  SearchState state;

 private:
  static constexpr double kFirstRadius = 0.5, kFirstWidth = 1.0 / 32;

  bool is_within_noise(const Surroundings& here, const StationaryPoint& point) const;
  std::optional<Surroundings> look_around(Readings& readings);
  void note_failure(const std::string& failure, const Vector& x);
  void fail_here(const std::string& failure);
  void shorten_differences(const Derivatives& derivatives);
  Vector moved(const Surroundings& here, const Vector& move) const;
  void try_step(const Surroundings& here, Readings& readings);
  void judge_trial(const Surroundings& here, const TrustStep& step, const Vector& x, const Measured& there);
  bool reviews_tangents(const Surroundings& here, Readings& readings);
  bool scans(const Surroundings& here, Readings& readings);
  void converge(const Surroundings& here, const TrustStep& step, const StationaryPoint& point, Readings& readings);
  void give_up_stage(const Surroundings& here, bool is_feasible, Readings& readings);

  void plan_stage(Readings& readings);
  void end_stage(const Surroundings& here, const AnswerErrors& errors);
  bool is_last_stage() const;
  bool steers_only() const;
  double growth_for(const Surroundings& here, const AnswerErrors& errors) const;
  double paths_for_slopes(const Surroundings& here, const AnswerErrors& errors, double growth) const;
  std::uint64_t next_paths() const;
  void begin_stage(double slope_paths);
  void lay_out(int base, const Vector& shares, int single_level);

  const Problem& problem_;
  const Goal& goal_;
  const double step_order_;
};

}  // namespace mcsim::fitting
