#include "models/sbml/trials.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace mcsim::sbml {

Trials::Trials(const Math& law, std::vector<std::string> changed, const Scenario& scenario, double for_zero)
    : scenario_(scenario), reached_(scenario.reached_by(law)), changed_(std::move(changed)), points_(48) {
  constexpr double kCounts[] = {0, 1, 2, 3, 10, 100, 1e3, 1e6};
  constexpr double kTimes[] = {0, 0.7, 5, 40};
  for (const Variable* variable : reached_) {
    if (variable->is_counted) counted_.push_back(variable->name);
    if (variable->is_counted || variable->start != 0) continue;
    for (Point& point : points_) point.values[variable->name] = for_zero;
  }
  std::minstd_rand choices;  // Its seed is fixed, so that a file always converts alike.
  for (std::size_t i = 1; i < points_.size(); ++i) {
    points_[i].time = kTimes[choices() % std::size(kTimes)];
    for (const std::string& name : counted_) points_[i].values[name] = kCounts[choices() % std::size(kCounts)];
  }
  for (Point& point : points_) update_lets(point);
  find_remainders(law, false);
  for (std::size_t i = 1; i < points_.size(); ++i) respect_remainders(points_[i]);
}

void Trials::update_lets(Point& point) const {
  for (const Variable* variable : reached_) {
    if (variable->section != Variable::Section::Let) continue;
    point.values[variable->name] = evaluate(variable->value.value(), scenario_, point);
  }
}

Trials::Points Trials::without(const std::vector<std::string>& species) const {
  Points points = points_;
  for (Point& point : points) {
    for (const std::string& name : species) point.values[name] = 0;
    update_lets(point);
  }
  return points;
}

Trials::Signs Trials::signs(const Math& math, const Points& points) const {
  Signs signs;
  for (const Point& point : points) {
    const double value = evaluate(math, scenario_, point);
    signs = {signs.positive || value > 0, signs.negative || value < 0};
  }
  return signs;
}

bool Trials::falls_from_total(const Math& factor) const {
  if (!signs(factor).negative || evaluate(factor, scenario_, points_[0]) < 0) return false;
  const Signs when_empty = signs(factor, without(counted_));
  return when_empty.positive && !when_empty.negative;
}

bool Trials::needs_changed_species(const Math& math) const {
  return std::ranges::any_of(changed_, [&](const std::string& species) {
    const Signs left = signs(math, without({species}));
    return !left.positive && !left.negative;
  });
}

/// A difference that is the whole law, but for constants and catalysts, is a net rate and no remainder.
void Trials::find_remainders(const Math& math, bool is_term) {
  if (--parts_left_ < 0) return;
  if (const std::optional<Math> inside = scenario_.opened(math)) {
    if (scenario_.at(math.name).role != Variable::Role::Species) return find_remainders(*inside, is_term);
    if (evaluate(math, scenario_, points_[0]) >= 0) remainders_.push_back(math);
    return;
  }
  const bool is_sum = (math.is(AST_PLUS) || math.is(AST_MINUS)) && math.args.size() > 1;
  for (std::size_t i = 0; i < math.args.size(); ++i) {
    const Math& part = math.args[i];
    if (!is_sum && !math.is(AST_MINUS) && !math.is(AST_FUNCTION_PIECEWISE) && falls_from_total(part)) {
      Math others = math;
      others.args[i] = number(1);
      const bool is_factor = math.is(AST_TIMES) || (math.is(AST_DIVIDE) && i == 0);
      if (is_term || !is_factor || part.kind == Math::Kind::Name || needs_changed_species(others)) {
        remainders_.push_back(part);
        continue;
      }
    }
    find_remainders(part, is_term || is_sum);
  }
}

void Trials::respect_remainders(Point& point) const {
  const auto is_overdrawn = [&](const Math& remainder) { return evaluate(remainder, scenario_, point) < 0; };
  for (int halvings = 0; halvings <= 20; ++halvings) {
    if (std::ranges::none_of(remainders_, is_overdrawn)) return;
    for (const Math& remainder : remainders_) {
      if (!is_overdrawn(remainder)) continue;
      for (const Variable* read : scenario_.reached_by(remainder)) {
        if (read->is_counted) point.values[read->name] = std::floor(point.values[read->name] / 2);
      }
    }
    update_lets(point);
  }
  point = points_[0];
}

}  // namespace mcsim::sbml
