// The bounds on the optimum, when paths act, and where the rule's choice turns.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <numeric>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/html/chart.hpp"
#include "engine/report/html/markup.hpp"
#include "engine/report/html/sections.hpp"

namespace mcsim::report {
namespace {

using ChoicePoints = std::vector<DecisionPlot::Point>;

constexpr std::size_t kMostActingBars = 200, kMostChoiceDots = 400;

Scale axis_of_feature(const DecisionPlot& plot, std::size_t feature) {
  Values reach;
  reach.reserve(plot.points.size());
  for (const DecisionPlot::Point& point : plot.points) reach.push_back(point.features[feature]);
  return {excerpt(plot.features[feature], 40), reach, Scale::kind_for(reach), Scale::Ends::Padded};
}

std::string acting_figure(const DecisionPlot& plot) {
  const std::size_t times = plot.times.size();
  if (times == 0) return {};
  const std::size_t stride = (times + kMostActingBars - 1) / kMostActingBars;
  Values places, percents;
  std::vector<std::string> tips;
  for (std::size_t first = 0; first < times; first += stride) {
    const std::size_t last = std::min(first + stride, times) - 1;
    places.push_back(std::midpoint(plot.times[first], plot.times[last]));
    percents.push_back(100 * std::accumulate(&plot.shares[first], &plot.shares[last] + 1, 0.0));
    tips.push_back(fmt::format("t = {}{}\n{:.3g}% of the paths act", brief(plot.times[first]),
                               last > first ? " to " + brief(plot.times[last]) : "", percents.back()));
  }
  const double span = places.back() - places.front();
  double room = span > 0 ? span : 1;
  for (std::size_t i = 1; i < places.size(); ++i) room = std::min(room, places[i] - places[i - 1]);
  const double half = std::max(0.4 * room, span / 1000);

  Chart chart({"time t", {places.front() - room, places.back() + room}},
              {"% of the paths", {0, std::max(1.0, 1.05 * std::ranges::max(percents))}});
  for (std::size_t i = 0; i < places.size(); ++i) chart.bar(places[i] - half, places[i] + half, percents[i]);
  chart.strips(places, tips);
  return chart.figure(excerpt(plot.decision) + ": when paths act",
                      fmt::format("Of {} fresh paths. A path acts {:.3g} times on average.{}",
                                  with_separators(plot.paths), std::reduce(percents.begin(), percents.end()) / 100,
                                  stride > 1 ? fmt::format(" A bar sums {} times.", stride) : ""));
}

std::string boundary_figure(const DecisionPlot& plot) {
  if (plot.points.empty()) return {};
  const std::string feature = excerpt(plot.features[0], 40);
  Chart chart({"time t", plot.times, Scale::Kind::Linear, Scale::Ends::Padded}, axis_of_feature(plot, 0));
  const std::vector<std::size_t> shown = thinned(plot.points.size(), kMostChoiceDots);
  for (const bool acts_above : {false, true}) {
    const char* colour = acts_above ? kOrange : kBlue;
    const std::string side = fmt::format("acts where {} is {}", feature, acts_above ? "above" : "below");
    if (std::ranges::count(plot.points, acts_above, &DecisionPlot::Point::acts) > 0) chart.legend(side, colour);
    for (const std::size_t i : shown) {
      const auto& [time, features, acts] = plot.points[i];
      if (acts == acts_above)
        chart.dot(time, features[0], colour, fmt::format("t = {}\n{} {}", brief(time), side, brief(features[0])));
    }
  }
  return chart.figure(excerpt(plot.decision) + ": the boundary",
                      "Each dot lies between a path that acted and the nearest that did not. " +
                          thinning_note(shown.size(), plot.points.size(), "dots"));
}

std::string choices_figure(const DecisionPlot& plot, double time, const ChoicePoints& points) {
  Chart chart(axis_of_feature(plot, 0), axis_of_feature(plot, 1));
  const std::vector<std::size_t> shown = thinned(points.size(), kMostChoiceDots);
  for (const bool acts : {false, true}) {
    const char *colour = acts ? kOrange : kBlue, *choice = acts ? "acts" : "waits";
    chart.legend(choice, colour);
    for (const std::size_t i : shown) {
      const Values& x = points[i].features;
      if (points[i].acts == acts)
        chart.dot(x[0], x[1], colour, fmt::format("{} at {}, {}", choice, brief(x[0]), brief(x[1])));
    }
  }
  return chart.figure(fmt::format("{}: the choice at t = {}", excerpt(plot.decision), brief(time)),
                      "Each dot is a path. " + thinning_note(shown.size(), points.size(), "paths"));
}

}  // namespace

std::string decision_section(const Result& result) {
  Gallery gallery;
  for (const DecisionPlot& plot : result.execution.decisions) {
    gallery.add([&] { return acting_figure(plot); });
    if (plot.features.size() == 1) gallery.add([&] { return boundary_figure(plot); });
    if (plot.features.size() != 2) continue;
    std::map<double, ChoicePoints> by_time;
    for (const DecisionPlot::Point& point : plot.points) {
      if (!std::isnan(point.time)) by_time[point.time].push_back(point);
    }
    for (const auto& at : by_time) gallery.add([&] { return choices_figure(plot, at.first, at.second); });
  }
  return section("Decisions", table(optimum_rows(result)) + note(optimum_note(result)) + gallery.html());
}

}  // namespace mcsim::report
