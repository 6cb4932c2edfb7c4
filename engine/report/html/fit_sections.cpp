// A fit's tables, and the plots of the model against its targets.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.hpp"
#include "engine/report/html/chart.hpp"
#include "engine/report/html/markup.hpp"
#include "engine/report/html/sections.hpp"

namespace mcsim::report {
namespace {

constexpr std::size_t kMostTargetsDrawn = 400;

std::string stem_of(const FittedTarget& target) { return target.name.substr(0, target.name.find('[')); }

/// Draws one output's targets as dots, and the model as a line with its intervals. A series has a line over time for
/// each element, and any other output has one over its elements.
std::string target_figure(const Result& result, std::span<const FittedTarget> targets, bool shows_residuals) {
  const bool is_series = !std::isnan(targets[0].time);
  const auto place = [&](const FittedTarget& x) {
    return is_series ? x.time : static_cast<double>(&x - targets.data());
  };
  const auto origin = [&](const FittedTarget& x) { return shows_residuals ? x.target : 0; };
  std::vector<std::string> names;
  std::vector<std::vector<const FittedTarget*>> curves;
  Values places, reach;
  for (const std::size_t i : thinned(targets.size(), kMostTargetsDrawn)) {
    const FittedTarget& x = targets[i];
    const std::string name = is_series ? x.name : stem_of(x);
    const auto curve = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (curve == names.size()) names.push_back(name);
    curves.resize(names.size());
    curves[curve].push_back(&x);
    places.push_back(place(x));
    for (const double y :
         {x.target, x.target - x.sd, x.target + x.sd, x.estimate.mean, x.estimate.ci[0], x.estimate.ci[1]})
      reach.push_back(y - origin(x));
  }
  Scale across(is_series ? "time t" : "element", places, Scale::Kind::Linear, Scale::Ends::Padded);
  if (!is_series) across.whole();
  Chart chart(across,
              {shows_residuals ? "model less target" : "value", reach, Scale::Kind::Linear, Scale::Ends::Padded});
  if (shows_residuals)
    chart.line({std::ranges::min(places), std::ranges::max(places)}, {0, 0}, kGrey, Chart::Stroke::Dashed);
  for (std::size_t k = 0; k < curves.size(); ++k) {
    const char* colour = kColours[k % kColours.size()];
    std::ranges::stable_sort(curves[k], {}, [&](const FittedTarget* x) { return place(*x); });
    Values along, means;
    for (const FittedTarget* x : curves[k]) {
      const Estimate& e = x->estimate;
      along.push_back(place(*x));
      means.push_back(e.mean - origin(*x));
      chart.whisker(place(*x), {x->target - x->sd - origin(*x), x->target + x->sd - origin(*x)}, kGrey);
      chart.whisker(place(*x), {e.ci[0] - origin(*x), e.ci[1] - origin(*x)}, colour);
      chart.dot(
          place(*x), shows_residuals ? means.back() : x->target, colour,
          fmt::format("{}\ntarget {}\nmodel {}", is_series ? column_label(x->name, {x->time}, 0) : excerpt(x->name),
                      brief(x->target), with_error(e.mean, e.standard_error)));
    }
    if (!shows_residuals) chart.line(along, means, colour);
    if (curves.size() > 1 && k < kColours.size()) chart.legend(excerpt(names[k]), colour);
  }
  const std::string caption = shows_residuals ? "" : "Dots are the targets, and lines the model. ";
  return chart.figure(excerpt(stem_of(targets[0])) + (shows_residuals ? ": residuals" : " against its targets"),
                      fmt::format("{}Whiskers show the model's {}{}. {}", caption, interval_heading(result),
                                  std::isnan(targets[0].sd) ? "" : ", and in grey the target's sd",
                                  thinning_note(places.size(), targets.size(), "targets")));
}

}  // namespace

std::string fit_section(const Result& result) {
  if (!result.fit) return {};
  const std::vector<FittedTarget>& targets = result.fit->targets;
  Gallery gallery;
  for (auto first = targets.begin(), end = first; first != targets.end(); first = end) {
    end = std::find_if(first, targets.end(), [&](const FittedTarget& x) { return stem_of(x) != stem_of(*first); });
    for (const bool shows_residuals : {false, true})
      gallery.add([&] { return target_figure(result, {first, end}, shows_residuals); });
  }
  return section("Fit", note(fit_summary(*result.fit)) + table(fitted_parameter_rows(result)) +
                            table(fitted_constraint_rows(*result.fit)) + gallery.html() +
                            table(fitted_target_rows(*result.fit)));
}

}  // namespace mcsim::report
