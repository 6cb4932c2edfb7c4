#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "engine/report/html/curve.hpp"
#include "engine/report/html/markup.hpp"
#include "engine/report/html/sections.hpp"
#include "engine/report/html/sweep_data.hpp"

namespace mcsim::report {
namespace {

constexpr std::size_t kMostScattered = 400, kMostFailures = 100, kMostMapLevels = 40, kMostTableQuantities = 6;

using Indices = std::vector<std::size_t>;

Indices picked(const Indices& all, std::size_t most) {
  Indices kept = thinned(all.size(), most);
  for (std::size_t& i : kept) i = all[i];
  return kept;
}

/// Each level's cell reaches half way to its neighbours.
Values cell_edges(const Values& levels, bool is_log) {
  const auto between = [&](double a, double b, double share) {
    return is_log ? std::exp(std::lerp(std::log(a), std::log(b), share)) : std::lerp(a, b, share);
  };
  Values edges = {between(levels[0], levels[1], -0.5)};
  for (std::size_t i = 1; i < levels.size(); ++i) edges.push_back(between(levels[i - 1], levels[i], 0.5));
  edges.push_back(between(levels[levels.size() - 2], levels.back(), 1.5));
  return edges;
}

class SweepFigures {
 public:
  SweepFigures(const SweepData& data, std::string interval) : data_(data), interval_(std::move(interval)) {
    double cells = 1;
    for (const SweepAxis& axis : data.axes) {
      if (axis.levels.size() > 1) varied_.push_back(&axis);
      cells *= static_cast<double>(axis.levels.size());
    }
    if (varied_.empty() && !data.axes.empty()) varied_.push_back(data.axes.data());
    all_.resize(data.sweep.points.size());
    std::iota(all_.begin(), all_.end(), 0);
    std::ranges::copy_if(all_, std::back_inserter(failed_), [&](std::size_t i) { return data.has_failed(i); });
    is_grid_ = cells < 1.5 * static_cast<double>(all_.size());
    if (is_grid_)
      std::ranges::stable_sort(varied_, std::greater(), [](const SweepAxis* a) { return a->levels.size(); });
  }

  void add(const SweepQuantity& quantity, Gallery& gallery) const {
    const bool is_plane = is_grid_ && varied_.size() == 2;
    if (is_plane || varied_.size() == 1) {
      const bool uses_both = is_plane && !ignores_second_axis(quantity);
      gallery.add([&] { return curves(quantity, uses_both ? varied_[1] : nullptr); });
      if (uses_both) gallery.add([&] { return heat_map(quantity); });
      return;
    }
    for (const SweepAxis* axis : varied_) gallery.add([&] { return scatter(quantity, *axis); });
  }

 private:
  static Scale value_scale(const SweepQuantity& quantity, const Indices& points) {
    Values means;
    Values ends;
    for (const std::size_t i : points) {
      means.push_back(quantity.values[i].mean);
      ends.insert(ends.end(), quantity.values[i].ci.begin(), quantity.values[i].ci.end());
    }
    return {quantity.axis_title(), joined({means, ends}), Scale::kind_for(means), Scale::Ends::Padded};
  }

  void mark_failures(Chart& chart, const SweepQuantity& quantity, const SweepAxis& x) const {
    for (const std::size_t i : picked(failed_, kMostFailures)) chart.failure(x.at[i], data_.tip(quantity, i));
    if (!failed_.empty()) chart.legend("failed", kFailedColour);
  }

  /// Its curves would then lie on top of each other.
  bool ignores_second_axis(const SweepQuantity& quantity) const {
    Values first(varied_[0]->levels.size(), kMissing);
    return std::ranges::all_of(all_, [&](std::size_t i) {
      double& mean = first[varied_[0]->level_of(i)];
      if (std::isnan(mean)) mean = quantity.values[i].mean;
      return mean == quantity.values[i].mean;
    });
  }

  /// Along the first axis: one, or one for each of a few levels of the other.
  std::string curves(const SweepQuantity& quantity, const SweepAxis* other) const {
    const SweepAxis& x = *varied_[0];
    std::vector<Indices> lines(other != nullptr ? other->levels.size() : 1);
    for (const std::size_t i : all_) lines[other != nullptr ? other->level_of(i) : 0].push_back(i);
    const Indices levels = thinned(lines.size(), kColours.size());
    Indices shown;
    for (const std::size_t level : levels) {
      std::ranges::stable_sort(lines[level], {}, [&](std::size_t i) { return x.at[i]; });
      lines[level] = picked(lines[level], kMostCurvePoints);
      shown.insert(shown.end(), lines[level].begin(), lines[level].end());
    }
    Chart chart(x.scale(), value_scale(quantity, shown));
    for (std::size_t k = 0; k < levels.size(); ++k) {
      Curve curve;
      for (const std::size_t i : lines[levels[k]])
        curve.add(x.at[i], quantity.values[i].mean, quantity.values[i].ci, data_.tip(quantity, i));
      curve.draw(chart, kColours[k], other == nullptr);
      if (other != nullptr) chart.legend(other->name + " = " + other->text(other->levels[levels[k]]), kColours[k]);
    }
    mark_failures(chart, quantity, x);
    const std::string sameness =
        other == nullptr && varied_.size() > 1 ? "It is the same for each " + varied_[1]->name + ". " : "";
    return chart.figure(quantity.label + " against " + x.name, "Bands are " + interval_ + "s. " + sameness +
                                                                   thinning_note(shown.size(), all_.size(), "points"));
  }

  std::string heat_map(const SweepQuantity& quantity) const {
    std::array<Indices, 2> kept;
    std::array<Values, 2> edges;
    for (int k = 0; k < 2; ++k) {
      const SweepAxis& axis = *varied_[k];
      kept[k] = thinned(axis.levels.size(), kMostMapLevels);
      Values levels;
      for (const std::size_t level : kept[k]) levels.push_back(axis.levels[level]);
      edges[k] = cell_edges(levels, axis.scale().is_log());
    }
    const auto span_of = [&](int k, std::size_t point) -> std::array<double, 2> {
      const std::size_t cell = std::ranges::lower_bound(kept[k], varied_[k]->level_of(point)) - kept[k].begin();
      return {edges[k][cell], edges[k][cell + 1]};
    };
    Indices shown;
    Values means;
    for (const std::size_t i : all_) {
      const auto is_kept = [&](int k) { return std::ranges::binary_search(kept[k], varied_[k]->level_of(i)); };
      if (!is_kept(0) || !is_kept(1) || shown.size() == kMostMapLevels * kMostMapLevels) continue;
      shown.push_back(i);
      means.push_back(quantity.values[i].mean);
    }
    const auto axis_scale = [&](int k) -> Scale {
      return varied_[k]->scale(edges[k], Scale::Ends::Tight).ticks_at(varied_[k]->levels);
    };
    const Scale colours(quantity.axis_title(), means, Scale::kind_for(means));
    Chart chart(axis_scale(0), axis_scale(1), colours);
    for (const std::size_t i : shown) {
      chart.cell(span_of(0, i), span_of(1, i), colours.share(quantity.values[i].mean), data_.tip(quantity, i),
                 data_.has_failed(i));
    }
    if (!failed_.empty()) chart.legend("failed", kFailedColour);
    return chart.figure(fmt::format("{} over {} and {}", quantity.label, varied_[0]->name, varied_[1]->name),
                        thinning_note(shown.size(), all_.size(), "points"));
  }

  /// A stride could fall in step with a grid or a Sobol sequence, so each stretch gives a point from another place.
  Indices scattered_points() const {
    Indices shown(std::min(all_.size(), kMostScattered));
    for (std::size_t k = 0; k < shown.size(); ++k) {
      const std::size_t first = k * all_.size() / shown.size();
      const std::size_t end = (k + 1) * all_.size() / shown.size();
      shown[k] = first + (k * k * 2654435761U >> 8U) % (end - first);
    }
    return shown;
  }

  std::string scatter(const SweepQuantity& quantity, const SweepAxis& x) const {
    const Indices shown = scattered_points();
    Chart chart(x.scale(), value_scale(quantity, shown));
    for (const std::size_t i : shown) {
      chart.whisker(x.at[i], quantity.values[i].ci, kBlue);
      chart.dot(x.at[i], quantity.values[i].mean, "#0072b299", data_.tip(quantity, i));
    }
    if (is_grid_ && x.levels.size() <= kMostCurvePoints) {
      Values averages(x.levels.size());
      Values counts(x.levels.size());
      for (const std::size_t i : all_) {
        if (std::isnan(quantity.values[i].mean)) continue;
        const std::size_t level = x.level_of(i);
        averages[level] = std::lerp(averages[level], quantity.values[i].mean, 1 / ++counts[level]);
      }
      for (std::size_t i = 0; i < counts.size(); ++i) averages[i] = counts[i] > 0 ? averages[i] : kMissing;
      chart.line(x.levels, averages, kOrange);
      chart.legend("average over the other parameters", kOrange);
    }
    mark_failures(chart, quantity, x);
    return chart.figure(quantity.label + " against " + x.name,
                        "Whiskers are " + interval_ + "s. " + thinning_note(shown.size(), all_.size(), "points"));
  }

  const SweepData& data_;
  std::string interval_;
  std::vector<const SweepAxis*> varied_;
  Indices all_, failed_;
  bool is_grid_ = false;
};

/// The mean of one series at a few of the points.
std::string swept_series_figure(const SweepData& data, const std::string& name) {
  const SweptPoints& points = data.sweep.points;
  std::vector<std::pair<std::size_t, Curve>> curves;
  Values times;
  Values reach;
  for (const std::size_t point : thinned(points.size(), kColours.size())) {
    const std::vector<OutputResult> outputs = points[point].result.outputs;
    const auto output = std::ranges::find(outputs, name, &OutputResult::name);
    if (output == outputs.end()) continue;
    Curve& curve = curves.emplace_back(point, Curve()).second;
    Indices columns = thinned(output->times.size(), kMostCurvePoints);
    std::ranges::stable_sort(columns, {}, [&](std::size_t i) { return output->times[i]; });
    for (const std::size_t i : columns) {
      const Estimate& e = output->estimates[i];
      curve.add(output->times[i], e.mean, e.ci,
                fmt::format("{}\nt = {:.10g}\n{}", data.place(point), output->times[i],
                            with_error(e.mean, e.standard_error)));
    }
    times = joined({times, curve.x});
    reach = joined({reach, curve.reach()});
  }
  Chart chart({"time t", times}, {"mean of " + excerpt(name, 24), reach, Scale::kind_for(reach), Scale::Ends::Padded});
  for (std::size_t k = 0; k < curves.size(); ++k) {
    curves[k].second.draw(chart, kColours[k], false);
    chart.legend(data.place(curves[k].first), kColours[k]);
  }
  return chart.figure(excerpt(name), thinning_note(curves.size(), points.size(), "points"));
}

std::string points_table(const SweepData& data) {
  const std::size_t quantities = std::min(data.quantities.size(), kMostTableQuantities);
  std::vector<Row> rows = {{"point"}};
  for (const SweepAxis& axis : data.axes) rows[0].push_back(axis.name);
  for (std::size_t k = 0; k < quantities; ++k) rows[0].push_back(data.quantities[k].label);
  rows[0].emplace_back("status");
  for (const std::size_t i : thinned(data.sweep.points.size(), kMostTableRows / 2)) {
    const SweptPoint& point = data.sweep.points[i];
    Row& row = rows.emplace_back(Row{std::to_string(point.index)});
    for (const SweepAxis& axis : data.axes) row.push_back(axis.text(axis.at[i]));
    for (std::size_t k = 0; k < quantities; ++k)
      row.push_back(with_error(data.quantities[k].values[i].mean, data.quantities[k].values[i].error));
    row.emplace_back(data.has_failed(i) ? "failed" : status_words(point.result.status));
  }
  return table(rows, 0) + note("Values with their standard errors. " +
                               thinning_note(rows.size() - 1, data.sweep.points.size(), "points"));
}

std::string failures_table(const SweepData& data) {
  std::vector<Row> rows = {{"point", "parameters", "cause"}};
  for (std::size_t i = 0; i < data.sweep.points.size(); ++i) {
    if (!data.has_failed(i)) continue;
    const SweptPoint& point = data.sweep.points[i];
    rows.push_back({std::to_string(point.index), data.place(i), excerpt(point.error, 300)});
  }
  return table(rows, 3);
}

}  // namespace

std::string sections_of(const SweepResult& sweep) {
  const SweptPoints& points = sweep.points;
  const SweepData data(sweep);
  Gallery plots;
  Gallery series;
  std::string about_optimum;
  const auto sound = std::ranges::find_if(points, [](const SweptPoint& point) { return point.error.empty(); });
  if (sound != points.end()) {
    const SweepFigures figures(data, interval_heading(sound->result));
    about_optimum = note(optimum_note(sound->result));
    for (const SweepQuantity& quantity : data.quantities) figures.add(quantity, plots);
    for (const OutputResult& output : sound->result.outputs) {
      if (output.times.size() > 1) series.add([&] { return swept_series_figure(data, output.name); });
    }
  }
  return section("Sweep", plots.html() + about_optimum +
                              note(data.has_more_quantities ? "The result file has further outputs." : "")) +
         section("Over time", series.html()) + section("Failed points", failures_table(data)) +
         section("Points", points.empty() ? "" : points_table(data));
}

}  // namespace mcsim::report
