#include "models/estimators/sensitivities/windows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "models/estimators/pilot.hpp"
#include "models/lower/language/branch_marks.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

constexpr int kBoundaryPilotPaths = 4096;

/// The two sides of a comparison differed by this gap. The site is its place in the set of comparisons.
using Visit = std::pair<double, std::size_t>;
/// A path may make the very same comparison many times, and has it here once.
using Visits = std::vector<std::set<Visit>>;

Visits visits_on_pilot(const ir::Program& program, const std::set<Comparison>& comparisons) {
  std::vector<std::ptrdiff_t> site_of_temp(program.temps.size(), -1);
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    const auto site = is_users_ordering(program, s) ? comparisons.find(comparison_of(program, s)) : comparisons.end();
    if (site != comparisons.end()) site_of_temp[s.result] = std::distance(comparisons.begin(), site);
  });
  Visits visits(kBoundaryPilotPaths);
  const auto note = [&](std::size_t path, const ir::Statement& s, const ir::Evaluator& values) {
    if (site_of_temp[s.result] < 0) return;
    const double gap = values.value(s.operands[1]) - values.value(s.operands[0]);
    if (std::isfinite(gap)) visits[path].emplace(gap, site_of_temp[s.result]);
  };
  visits.resize(run_measured_pilot(program, kBoundaryPilotPaths, note).size());
  return visits;
}

/// This is Kolmogorov's test, of whether the sizes of the gaps within reach are evenly spread. They come sorted by
/// size.
bool is_even(const std::vector<double>& gaps, double reach) {
  constexpr double kMostByChance = 1.5;
  const auto inside =
      static_cast<double>(std::ranges::count_if(gaps, [&](double gap) { return std::abs(gap) <= reach; }));
  double furthest = 0;
  for (std::size_t i = 0; static_cast<double>(i) < inside; ++i)
    furthest = std::max(furthest, std::abs(static_cast<double>(i) + 0.5 - inside * std::abs(gaps[i]) / reach));
  return furthest <= kMostByChance * std::sqrt(inside);
}

/// Gives the width for one comparison, from its gaps on a pilot. It is 0 if the comparison never turns, and a NaN if
/// the gaps have no smooth density at 0.
double width_for(std::vector<double> gaps, double wanted_near) {
  constexpr double kFewGaps = 12;
  const auto count = static_cast<double>(gaps.size());
  double mean = 0, variance = 0;
  for (const double gap : gaps) mean += gap / count;
  for (const double gap : gaps) variance += (gap - mean) * (gap - mean) / count;
  const auto positive = static_cast<double>(std::ranges::count_if(gaps, [](double gap) { return gap > 0; }));
  std::ranges::sort(gaps, {}, [](double gap) { return std::abs(gap); });
  if (gaps.size() < 2 || gaps[0] == 0) return NAN;
  if (gaps.front() == gaps.back()) return 0;
  // In a tail the density changes fast, so the window holds little more than the tail itself.
  const double near = std::min(wanted_near, 1.2 * std::min(positive, count - positive));
  const double sd = std::sqrt(variance);
  double reach = near < kFewGaps ? 0.06 * sd : std::min(std::abs(gaps[static_cast<std::size_t>(near)]), 0.5 * sd);
  // The density may have a peak far narrower than its spread. The pilot hardly sees the last of that, so go further.
  std::erase_if(gaps, [&](double gap) { return std::abs(gap) > reach; });
  if (std::ranges::adjacent_find(gaps) != gaps.end()) return NAN;
  const double widest = reach;
  while (!is_even(gaps, reach)) reach /= 2;
  if (reach < widest) reach /= 2;
  std::erase_if(gaps, [&](double gap) { return std::abs(gap) > reach; });
  const auto above = std::ranges::count_if(gaps, [](double gap) { return gap > 0; }), below = std::ssize(gaps) - above;
  const bool has_edge = std::max(above, below) > 3 * std::min(above, below) + 8;
  return has_edge ? NAN : reach / kFar;
}

/// Sites that test one boundary must agree on its window, or else one would be turned without the other.
void level_twins(const Visits& visits, std::vector<double>& widths) {
  std::set<std::pair<std::size_t, std::size_t>> twins;
  for (const std::set<Visit>& path : visits) {
    std::map<double, std::size_t> first_sites;
    for (const auto& [gap, site] : path) twins.emplace(first_sites.emplace(std::abs(gap), site).first->second, site);
  }
  for (std::size_t round = 0; round < std::min(twins.size(), widths.size()); ++round) {
    for (const auto& [a, b] : twins) {
      if (widths[a] > 0 && widths[b] > 0) widths[a] = widths[b] = std::min(widths[a], widths[b]);
    }
  }
}

/// For each two sites, it lists the signed distances to a path's nearest boundary and to the next one.
using Neighbours = std::map<std::pair<std::size_t, std::size_t>, std::vector<std::pair<double, double>>>;

Neighbours neighbours_in(const Visits& visits, const std::vector<double>& widths) {
  Neighbours neighbours;
  for (const std::set<Visit>& path : visits) {
    std::vector<Visit> near;
    const auto distance = [&](const Visit& visit) { return std::abs(visit.first) / widths[visit.second]; };
    std::ranges::copy_if(path, std::back_inserter(near), [&](const Visit& x) { return distance(x) < 2 * kFar; });
    std::ranges::stable_sort(near, {}, distance);
    const auto next =
        std::ranges::find_if(near, [&](const Visit& x) { return std::abs(x.first) != std::abs(near[0].first); });
    if (next == near.end() || distance(near[0]) >= kFar) continue;
    neighbours[{near[0].second, next->second}].emplace_back(near[0].first / widths[near[0].second],
                                                            next->first / widths[next->second]);
  }
  return neighbours;
}

/// Two boundaries that run side by side, as x > 1 and x > 1.01 do, put these points on a curve. Gives the factor that
/// narrows their windows until they are apart, or 1 if they only cross by chance.
double narrowing_for(std::vector<std::pair<double, double>> points) {
  constexpr int kMostByChance = 14;  // About three points in all follow the one before so closely.
  std::ranges::sort(points);
  int on_curve = 0;
  double half_apart = HUGE_VAL;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const auto [first, second] = points[i];
    if (std::abs(second - points[i - 1].second) > 3 * (first - points[i - 1].first)) continue;
    ++on_curve;
    half_apart = std::min(half_apart, std::max(std::abs(first), std::abs(second)));
  }
  return on_curve > kMostByChance ? std::min(half_apart / (1.5 * kFar), 1.0) : 1;
}

/// Returns false if some windows would become too narrow to catch enough paths.
bool part_neighbours(const Visits& visits, std::vector<double>& widths) {
  constexpr double kLeastFactor = 1.0 / 32;
  std::vector<double> factors(widths.size(), 1);
  for (const auto& [sites, points] : neighbours_in(visits, widths)) {
    const double factor = narrowing_for(points);
    if (factor < kLeastFactor) return false;
    for (const std::size_t site : {sites.first, sites.second}) factors[site] = std::min(factors[site], factor);
  }
  for (std::size_t site = 0; site < widths.size(); ++site) widths[site] *= factors[site];
  return true;
}

bool can_be_turned(const ir::Program& program, const Windows& windows) {
  Composition path(with_distance(program, windows));
  const int turned = add_turned_run(path, program, windows);
  const int has_failed = path.add_columns(1, {}, [&](Value) {
    return (path.recorded(0, program.columns) < kFar) & equal(path.recorded(turned, program.columns), 0);
  });
  return std::ranges::count(counted_values(run_measured_pilot(path.finish(), kBoundaryPilotPaths / 4), has_failed),
                            1) == 0;
}

}  // namespace

std::optional<Windows> choose_windows(const ir::Program& program, const ir::Program& moved,
                                      const std::set<Comparison>& comparisons) {
  constexpr double kNearOnAPath = 0.4;
  constexpr std::size_t kFewestPaths = 128;
  const Visits visits = visits_on_pilot(program, comparisons);
  if (visits.size() < kFewestPaths) return {};
  std::vector<std::vector<double>> gaps(comparisons.size());
  for (const std::set<Visit>& path : visits) {
    for (const auto& [gap, site] : path) gaps[site].push_back(gap);
  }
  std::vector<double> widths;
  for (std::vector<double>& own : gaps) {
    const double wanted_near = kNearOnAPath * static_cast<double>(visits.size()) / static_cast<double>(gaps.size());
    if (std::isnan(widths.emplace_back(width_for(std::move(own), wanted_near)))) return {};
  }
  const Visits moved_visits = visits_on_pilot(moved, comparisons);
  level_twins(moved_visits, widths);
  if (!part_neighbours(moved_visits, widths)) return {};
  level_twins(moved_visits, widths);
  Windows windows;
  for (std::size_t site = 0; const Comparison& comparison : comparisons) {
    if (const double width = widths[site++]; width > 0) windows[comparison] = width;
  }
  return can_be_turned(program, windows) ? std::optional(windows) : std::nullopt;
}

}  // namespace mcsim::estimators
