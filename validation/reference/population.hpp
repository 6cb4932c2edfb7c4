// The species of one path: their propensities, their firings, and all that waits under `delay` and `after`.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "validation/reference/interpreter.hpp"

namespace mcsim::reference {

/// Under the solver it is the reaction's real rate, and otherwise it fails the path unless it is finite and not below
/// 0.
double propensity(const Network& network, const Channel& channel, Interpreter& in);

/// Each member does nothing, or finds nothing, where a script has no reactions that fire.
class Population {
 public:
  Population(const Script& script, Interpreter& interpreter);

  /// Leaves each channel's propensity in `each`.
  double total_propensity(Vector& each);
  /// Picks a channel in proportion to its propensity.
  std::size_t choose(const Vector& propensities, double total);
  /// Gives how often the guide says that the next channel fires, and shows it the propensity.
  double guided_firings(double propensity);
  /// Fires each channel so many times, at the interpreter's t.
  void fire(const Vector& firings);
  /// Gives the time at which the next products come or the next individual leaves, or infinity.
  double next_due() const;
  /// Completes all of those that are due by this time.
  void complete_until(double time);
  /// Rounds the counts, fails the path on one that is no count, and makes the individuals as many as the counts say.
  void settle();

 private:
  struct Individual {
    double leaves_at = kInfinity;
    std::size_t exit = 0;
  };

  void complete_next();
  void begin(std::size_t channel, double times);
  void add(const std::vector<Channel::Term>& terms, double times);
  void match_individuals(std::size_t species, double count);

  const Network& network_;
  Interpreter& in_;
  Vector changes_;                                    ///< They are still to be added to the counts.
  std::multimap<double, std::size_t> deliveries_;     ///< Each is the time at which a channel's products come.
  std::vector<std::vector<Individual>> individuals_;  ///< Only a species with exits has any.
};

}  // namespace mcsim::reference
