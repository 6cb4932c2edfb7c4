// Series, vectors, convergence and levels.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/report/html/curve.hpp"
#include "engine/report/html/figures.hpp"
#include "engine/report/html/markup.hpp"

namespace mcsim::report {
namespace {

/// What the paths spread over: a band, or one line where low and high are the same.
struct Spread {
  std::string label;
  Values low, high;
};

/// The outermost quantiles make the first band, and so on inwards. One in the middle is a line.
std::vector<Spread> quantile_spreads(const OutputResult& output, const std::vector<std::size_t>& columns) {
  Values levels;
  for (const LevelEstimate& quantile : output.details[0].quantiles) levels.push_back(quantile.p);
  std::ranges::sort(levels);
  const auto track = [&](double p) {
    Values values;
    values.reserve(columns.size());
    for (const std::size_t i : columns) {
      const auto& quantiles = output.details[i].quantiles;
      const auto found = std::ranges::find(quantiles, p, &LevelEstimate::p);
      values.push_back(found == quantiles.end() ? kMissing : found->value);
    }
    return values;
  };
  const std::vector<std::size_t> kept = thinned(levels.size(), 11);
  std::vector<Spread> spreads;
  for (std::size_t i = 0; 2 * i < kept.size(); ++i) {
    const double low = levels[kept[i]];
    const double high = levels[kept[kept.size() - 1 - i]];
    spreads.push_back(
        {low == high ? percent(low) + " quantile" : percent(low) + " to " + percent(high), track(low), track(high)});
  }
  return spreads;
}

std::vector<Spread> sd_spreads(const OutputResult& output, const std::vector<std::size_t>& columns) {
  std::vector<Spread> spreads;
  if (std::ranges::none_of(output.estimates, [](const Estimate& e) { return e.sd > 0; })) return spreads;
  for (const int sds : {2, 1}) {
    Spread& spread = spreads.emplace_back(Spread{fmt::format("mean ± {} sd", sds)});
    for (const std::size_t i : columns) {
      spread.low.push_back(output.estimates[i].mean - sds * output.estimates[i].sd);
      spread.high.push_back(output.estimates[i].mean + sds * output.estimates[i].sd);
    }
  }
  return spreads;
}

struct Trace {
  Values times, values;
};

std::vector<Trace> traces_of(const Result& result, const OutputResult& output) {
  std::vector<Trace> traces;
  const auto series = std::ranges::find(result.execution.replayed, output.name, &ReplayedSeries::output);
  if (series == result.execution.replayed.end()) return traces;
  for (const ReplayedSeries::Path& path : series->paths) {
    std::vector<std::pair<double, double>> points;
    for (std::size_t i = 0; i < path.values.size() && i * series->stride < output.times.size(); ++i)
      points.emplace_back(output.times[i * series->stride], path.values[i]);
    std::ranges::stable_sort(points, {}, &std::pair<double, double>::first);
    Trace& trace = traces.emplace_back();
    for (const auto& [time, value] : points) {
      trace.times.push_back(time);
      trace.values.push_back(value);
    }
  }
  return traces;
}

std::string mean_legend(const Result& result) { return "mean, with its " + interval_heading(result); }

}  // namespace

std::string fan_figure(const Result& result, const OutputResult& output) {
  std::vector<std::size_t> order(output.times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return output.times[i]; });
  std::vector<std::size_t> columns = thinned(order.size(), kMostCurvePoints);
  for (std::size_t& column : columns) column = order[column];

  const bool has_quantiles = !output.details.empty() && !output.details[0].quantiles.empty();
  const std::vector<Spread> spreads = has_quantiles ? quantile_spreads(output, columns) : sd_spreads(output, columns);
  Curve mean;
  for (const std::size_t i : columns) {
    const Estimate& e = output.estimates[i];
    std::string tip =
        fmt::format("t = {:.10g}\nmean {}\nsd {}", output.times[i], with_error(e.mean, e.standard_error), brief(e.sd));
    for (const std::size_t j : thinned(has_quantiles ? output.details[i].quantiles.size() : 0, 11)) {
      const LevelEstimate& quantile = output.details[i].quantiles[j];
      tip += fmt::format("\n{}: {}", percent(quantile.p), rounded_to_error(quantile.value, rough_error(quantile)));
    }
    mean.add(output.times[i], e.mean, e.ci, std::move(tip));
  }
  const std::vector<Trace> traces = traces_of(result, output);
  Values reach = mean.y;
  for (const Spread& spread : spreads) reach = joined({reach, spread.low, spread.high});
  for (const Trace& trace : traces) reach = joined({reach, trace.values});
  const Scale::Kind kind = Scale::kind_for(reach);

  Chart chart({"time t", mean.x, Scale::kind_for(mean.x)},
              {excerpt(output.name, 30), joined({reach, mean.reach()}), kind, Scale::Ends::Padded});
  chart.legend(mean_legend(result), kBlue);
  constexpr double kLayerOpacity = 0.14;
  int layers = 0;
  for (const Spread& spread : spreads) {
    if (spread.label.ends_with("quantile")) {
      chart.line(mean.x, spread.low, "#222222", Chart::Stroke::Dashed);
      chart.legend(spread.label, "#222222");
    } else {
      chart.band(mean.x, spread.low, spread.high, kBlue, kLayerOpacity);
      chart.legend(spread.label, kBlue, 1 - std::pow(1 - kLayerOpacity, ++layers));
    }
  }
  for (const Trace& trace : traces) chart.line(trace.times, trace.values, kOrange, Chart::Stroke::Thin);
  if (!traces.empty())
    chart.legend(fmt::format("{} path{}", traces.size(), traces.size() > 1 ? "s" : ""), kOrange, 0.6);
  mean.draw(chart, kBlue);
  const std::string caution =
      has_quantiles || spreads.empty()
          ? ""
          : "A band of sds may reach values that no path takes; 'quantiles' gives truer bands. ";
  return chart.figure(excerpt(output.name) + " over time",
                      caution + thinning_note(columns.size(), order.size(), "times"));
}

std::string vector_figure(const Result& result, const std::string& name, std::span<const OutputResult> elements) {
  Curve curve;
  for (const std::size_t i : thinned(elements.size(), kMostCurvePoints)) {
    const Estimate& e = elements[i].estimates[0];
    curve.add(static_cast<double>(i), e.mean, e.ci,
              excerpt(elements[i].name) + "\n" + with_error(e.mean, e.standard_error));
  }
  Chart chart(Scale("element", curve.x).whole(),
              {excerpt(name, 30), curve.reach(), Scale::kind_for(curve.y), Scale::Ends::Padded});
  chart.legend(mean_legend(result), kBlue);
  curve.draw(chart, kBlue);
  return chart.figure("Elements of " + excerpt(name), thinning_note(curve.x.size(), elements.size(), "elements"));
}

std::string convergence_figure(const Result& result, const OutputResult& output) {
  const Estimate& last = output.estimates.back();
  const auto stages = std::ranges::find(result.execution.convergence, output.name, &Convergence::output);
  const bool is_measured = stages != result.execution.convergence.end() && stages->points.size() > 1;
  const bool follows_root = result.replicates == 0 && (output.details.empty() || output.details.back().levels.empty());
  if (!(last.ci[0] < last.ci[1]) || result.paths < 16 || !(is_measured || follows_root)) return {};

  Curve curve;
  const auto add = [&](std::uint64_t paths, double mean, std::array<double, 2> ci) {
    const double error = ci[1] / 4 - ci[0] / 4;
    curve.add(static_cast<double>(paths), mean, ci,
              fmt::format("{} paths\nmean {}\ninterval {}", with_separators(paths), rounded_to_error(mean, error),
                          interval_text(ci, error)));
  };
  if (is_measured) {
    for (const Convergence::Point& point : stages->points) {
      if (point.paths < result.paths) add(point.paths, point.mean, point.ci);
    }
  } else {
    for (const std::uint64_t root : {8, 6, 4, 3, 2}) {
      const auto wider = [&](double end) { return last.mean + static_cast<double>(root) * (end - last.mean); };
      if (result.paths >= 2 * root * root)
        add(result.paths / (root * root), kMissing, {wider(last.ci[0]), wider(last.ci[1])});
    }
  }
  add(result.paths, last.mean, last.ci);
  Chart chart({"paths", curve.x, Scale::Kind::Log, Scale::Ends::Padded},
              {"mean of " + excerpt(output.name, 24), curve.reach(), Scale::Kind::Linear, Scale::Ends::Padded});
  chart.line({curve.x.front(), curve.x.back()}, {last.mean, last.mean}, kGrey, Chart::Stroke::Dashed);
  curve.draw(chart, kBlue);
  chart.legend(is_measured ? mean_legend(result) : "projected " + interval_heading(result), kBlue);
  chart.legend("final mean", kGrey);
  return chart.figure(
      column_label(output.name, output.times, output.estimates.size() - 1),
      is_measured ? "" : "Too few earlier stages were kept: the band is the last interval, scaled by 1/√n.");
}

std::string level_figure(const std::string& label, const Details& details) {
  Curve means;
  Curve sds;
  for (const auto& [dt, e] : details.levels) {
    const auto level = static_cast<double>(means.x.size());
    const std::string tip = fmt::format("level {}, dt = {}\n{} paths\nmean {}\nsd {}", level, brief(dt),
                                        with_separators(e.count), with_error(e.mean, e.standard_error), brief(e.sd));
    const double size = std::abs(e.mean);
    means.add(level, size, {size - (e.mean - e.ci[0]), size + (e.ci[1] - e.mean)}, tip);
    sds.add(level, e.sd, {kMissing, kMissing}, tip);
  }
  Chart chart(Scale("level", means.x).whole(),
              {"size of the term", joined({means.y, means.high, sds.y}), Scale::Kind::Log, Scale::Ends::Padded});
  means.draw(chart, kBlue, false);
  sds.draw(chart, kOrange, false);
  chart.legend("|mean|", kBlue);
  chart.legend("sd", kOrange);
  return chart.figure(label, fmt::format("The remaining bias is about {:.2g}.", details.remaining_bias));
}

}  // namespace mcsim::report
