// The states at which a kinetic law is tried, to learn the signs of its parts in whatever way it is spelt.
#pragma once

#include <string>
#include <vector>

#include "models/sbml/evaluate.hpp"

namespace mcsim::sbml {

/// They are the start, and then counts from 0 to a million. A factor such as the N - B of k*A*(N - B) stands for what
/// is left of a total, so the counts are lowered until it is not negative.
class Trials {
 public:
  using Points = std::vector<Point>;
  struct Signs {
    bool positive = false, negative = false;
  };

  /// `changed` has the species that a firing changes. Constants that are 0 are tried as `for_zero`.
  Trials(const Math& law, std::vector<std::string> changed, const Scenario& scenario, double for_zero);

  /// Gives the points with none of these species.
  Points without(const std::vector<std::string>& species) const;

  Signs signs(const Math& math, const Points& points) const;
  Signs signs(const Math& math) const { return signs(math, points_); }

 private:
  void update_lets(Point& point) const;
  bool falls_from_total(const Math& factor) const;
  bool needs_changed_species(const Math& math) const;
  void find_remainders(const Math& math, bool is_term);
  void respect_remainders(Point& point) const;

  const Scenario& scenario_;
  std::vector<const Variable*> reached_;
  std::vector<std::string> changed_, counted_;
  std::vector<Math> remainders_;
  Points points_;
  int parts_left_ = 1000;
};

}  // namespace mcsim::sbml
