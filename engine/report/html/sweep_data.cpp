#include "engine/report/html/sweep_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "engine/report/html/figures.hpp"
#include "engine/report/html/markup.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim::report {
namespace {

constexpr std::size_t kMostQuantities = 12;

SweepAxis axis_of(const std::string& name, const SweptPoints& points) {
  const bool is_numeric = std::ranges::all_of(points.heads(), [&](const SweptPoint& point) {
    return point.parameter(name).shape.empty() && std::isfinite(point.parameter(name).values[0]);
  });
  SweepAxis axis{excerpt(name, 30)};
  std::map<std::string, double> places;
  for (const SweptPoint& point : points.heads()) {
    const ParameterValue& value = point.parameter(name);
    if (is_numeric) {
      axis.at.push_back(value.values[0]);
      continue;
    }
    const std::string text = value.shape.empty() && std::isnan(value.values[0]) ? "null" : value_text(value);
    const auto [place, is_new] = places.try_emplace(text, static_cast<double>(places.size()));
    if (is_new) axis.texts.push_back(excerpt(text, 40));
    axis.at.push_back(place->second);
  }
  axis.levels = axis.at;
  std::ranges::sort(axis.levels);
  axis.levels.erase(std::unique(axis.levels.begin(), axis.levels.end()), axis.levels.end());
  return axis;
}

/// The last time of each series, which need not be the path's end. It is missing where the points differ in it.
using LastTimes = std::map<std::string, double>;

LastTimes last_times_of(const SweptPoints& points) {
  LastTimes times;
  for (const SweptPoint& point : points) {
    for (const OutputResult& output : point.result.outputs) {
      if (output.times.empty()) continue;
      double& time = times.try_emplace(output.name, output.times.back()).first->second;
      if (time != output.times.back()) time = kMissing;
    }
  }
  return times;
}

/// Calls visit(label, value).
template <class Visit>
void for_each_quantity(const Result& point, const LastTimes& last_times, const Visit& visit) {
  const auto label_of = [&](const OutputResult& output) {
    if (output.times.empty()) return excerpt(output.name);
    const double time = last_times.at(output.name);
    return excerpt(output.name) + (std::isnan(time) ? " at its last time" : fmt::format(" at t = {:.10g}", time));
  };
  const auto value_of = [](const Estimate& e) { return SweepQuantity::Value{e.mean, e.standard_error, e.ci}; };
  for (const OutputResult& output : point.outputs) visit(label_of(output), value_of(output.estimates.back()));
  for (const DerivedResult& value : point.derived) visit(excerpt(value.name) + " (derived)", value_of(value.estimate));
  for (const OutputResult& output : point.outputs) {
    if (output.details.empty()) continue;
    const Details& details = output.details.back();
    if (const Dual* dual = dual_of(output); dual != nullptr && !std::isnan(dual->mean))
      visit(label_of(output) + ", dual bound", SweepQuantity::Value{dual->mean, dual->standard_error});
    for_each_tail(details, [&](const char* kind, const LevelEstimate& e) {
      visit(fmt::format("{}, {} {}", label_of(output), percent(e.p), kind),
            SweepQuantity::Value{e.value, rough_error(e), e.ci});
    });
    for (const SensitivityEstimate& e : details.sensitivities)
      visit(fmt::format("{}, sensitivity to {}", label_of(output), excerpt(e.key)), value_of(e.estimate));
  }
}

}  // namespace

std::string SweepQuantity::axis_title() const {
  constexpr std::size_t kRoom = 32;
  const std::size_t comma = label.rfind(", ");
  return excerpt(label.size() > kRoom && comma != std::string::npos ? label.substr(comma + 2) : label, kRoom);
}

std::string SweepAxis::text(double value) const {
  return texts.empty() ? fmt::format("{:.8g}", value) : texts[static_cast<std::size_t>(value)];
}

std::size_t SweepAxis::level_of(std::size_t point) const {
  return std::ranges::lower_bound(levels, at[point]) - levels.begin();
}

Scale SweepAxis::scale(const Values& more, Scale::Ends ends) const {
  Scale scale(texts.empty() ? name : name + " (its values, numbered in order)", joined({levels, more}),
              Scale::kind_for(levels), ends);
  if (!texts.empty()) scale.whole();
  return scale;
}

SweepData::SweepData(const SweepResult& result) : sweep(result) {
  const SweptPoints& points = sweep.points;
  for (const std::string& name : sweep.swept) axes.push_back(axis_of(name, points));
  const LastTimes last_times = last_times_of(points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    for_each_quantity(
        points.fetch(i)->result, last_times, [&](const std::string& label, const SweepQuantity::Value& value) {
          const std::size_t place = std::ranges::find(quantities, label, &SweepQuantity::label) - quantities.begin();
          if (place == kMostQuantities) {
            has_more_quantities = true;
            return;
          }
          if (place == quantities.size())
            quantities.push_back({label, std::vector<SweepQuantity::Value>(points.size())});
          quantities[place].values[i] = value;
        });
  }
}

std::string SweepData::place(std::size_t point) const {
  std::string text;
  for (const SweepAxis& axis : axes)
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", axis.name, axis.text(axis.at[point]));
  return excerpt(text, 120);
}

std::string SweepData::tip(const SweepQuantity& quantity, std::size_t point) const {
  const SweepQuantity::Value& value = quantity.values[point];
  return place(point) + "\n" +
         (has_failed(point) ? "failed: " + excerpt(sweep.points[point].error, 200)
                            : with_error(value.mean, value.error));
}

}  // namespace mcsim::report
