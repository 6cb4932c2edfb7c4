#include "engine/report/html/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "engine/report/html/markup.hpp"

namespace mcsim::report {
namespace {

// In the units of the view box, which are about a pixel.
constexpr double kWidth = 520, kHeight = 300, kLeft = 70, kTop = 10, kFoot = 256;

std::string text_at(double x, double y, std::string_view text, const char* anchor, std::string_view more = {}) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>", x, y, anchor, more, escaped(text));
}

std::string upright_title(double x, const std::string& title) {
  return text_at(-(kTop + kFoot) / 2, x, excerpt(title, 44), "middle", " transform='rotate(-90)' class='mc-axis'");
}

std::string segment(double x, double y, double to_x, double to_y, std::string_view style) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' {}/>", x, y, to_x, to_y, style);
}

std::string box(double x, double y, double to_x, double to_y, std::string_view style, std::string_view tip = {}) {
  if (std::isnan(x + y + to_x + to_y)) return {};
  return fmt::format("<rect x='{:.2f}' y='{:.2f}' width='{:.2f}' height='{:.2f}' {}>{}</rect>", std::min(x, to_x),
                     std::min(y, to_y), std::abs(to_x - x), std::abs(to_y - y), style,
                     tip.empty() ? "" : element("title", tip));
}

/// From pale to dark, so that it also reads in grey.
std::string shade(double share) {
  constexpr std::array<std::array<double, 3>, 5> kStops = {
      {{250, 246, 205}, {158, 214, 178}, {58, 172, 192}, {33, 94, 168}, {14, 28, 84}}};
  const int stop = std::min(static_cast<int>(share * 4), 3);
  std::string colour = "#";
  for (int i = 0; i < 3; ++i)
    colour += fmt::format("{:02x}", std::lround(std::lerp(kStops[stop][i], kStops[stop + 1][i], share * 4 - stop)));
  return colour;
}

/// Its grid, ticks and title, for a plot from `left` to `right` that ends at `foot`.
std::string x_axis(const Scale& scale, double left, double right, double foot) {
  std::string svg;
  for (const Tick& tick : scale.ticks()) {
    const double x = std::lerp(left, right, scale.share(tick.value));
    svg += segment(x, kTop, x, foot + 4, "class='mc-grid'") + text_at(x, foot + 17, tick.label, "middle");
  }
  return svg + text_at((left + right) / 2, foot + 37, excerpt(scale.title(), 70), "middle", " class='mc-axis'");
}

std::string legend_entry(const std::string& label, const char* colour, double opacity) {
  return fmt::format("<span><i style='background:{};opacity:{:.2f}'></i>{}</span>", colour, opacity, escaped(label));
}

std::string framed(const std::string& title, const std::string& legend, const std::string& svg, double height,
                   const std::string& caption) {
  return fmt::format(
      "<figure>{}<svg viewBox='0 0 {} {}' role='img' aria-label='{}'>{}</svg><div class='mc-legend'>{}</div>{}"
      "</figure>\n",
      element("figcaption", title), kWidth, height, escaped(title), svg, legend, note(caption));
}

}  // namespace

Chart::Chart(Scale x, Scale y, const Scale& colours) : x_(std::move(x)), y_(std::move(y)), right_(422) {
  constexpr int kShades = 40;
  const auto height = [](double share) { return std::lerp(kFoot, kTop, share); };
  for (int i = 0; i < kShades; ++i) {
    marks_ += box(right_ + 12, height(1.0 * i / kShades), right_ + 24, height((i + 1.0) / kShades),
                  fmt::format("class='mc-cell' fill='{}'", shade((i + 0.5) / kShades)));
  }
  for (const Tick& tick : colours.ticks())
    marks_ += text_at(right_ + 28, height(colours.share(tick.value)) + 4, tick.label, "start");
  marks_ += upright_title(kWidth - 6, colours.title());
}

double Chart::across(double x) const { return kLeft + (right_ - kLeft) * x_.share(x); }
double Chart::down(double y) const { return kFoot + (kTop - kFoot) * y_.share(y); }

void Chart::line(const Values& x, const Values& y, const char* colour, Stroke stroke) {
  std::string path;
  bool is_down = false;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const bool exists = !std::isnan(x[i]) && !std::isnan(y[i]);
    if (exists) path += fmt::format("{}{:.1f} {:.1f}", is_down ? 'L' : 'M', across(x[i]), down(y[i]));
    is_down = exists;
  }
  marks_ += fmt::format("<path d='{}' stroke='{}' class='mc-{}'/>", path, colour,
                        std::array{"bold", "thin", "dashed"}[static_cast<int>(stroke)]);
}

void Chart::band(const Values& x, const Values& low, const Values& high, const char* colour, double opacity) {
  const auto exists = [&](std::size_t i) { return !std::isnan(x[i]) && !std::isnan(low[i]) && !std::isnan(high[i]); };
  std::string path;
  for (std::size_t first = 0, end = 0; first < x.size(); first = ++end) {
    for (; end < x.size() && exists(end); ++end)
      path += fmt::format("{}{:.1f} {:.1f}", end == first ? 'M' : 'L', across(x[end]), down(high[end]));
    for (std::size_t i = end; i-- > first;) path += fmt::format("L{:.1f} {:.1f}", across(x[i]), down(low[i]));
  }
  marks_ += fmt::format("<path d='{}' fill='{}' opacity='{:.2f}'/>", path, colour, opacity);
}

void Chart::bar(double left, double right, double y) {
  const double width = across(right) - across(left);
  const double gap = width > 4 ? 0.4 : width > 1 ? 0 : -0.5;
  if (y != 0) marks_ += box(across(left) + gap, down(0), across(right) - gap, down(y), "class='mc-bar'");
}

void Chart::whisker(double x, std::array<double, 2> interval, const char* colour) {
  if (std::isnan(x) || !(down(interval[0]) - down(interval[1]) > 1)) return;
  marks_ += segment(across(x), down(interval[0]), across(x), down(interval[1]), fmt::format("stroke='{}'", colour));
}

void Chart::dot(double x, double y, const char* colour, const std::string& tip) {
  if (std::isnan(x) || std::isnan(y)) return;
  marks_ += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.8' fill='{}'>{}</circle>", across(x), down(y), colour,
                        element("title", tip));
}

void Chart::failure(double x, const std::string& tip) {
  if (std::isnan(x)) return;
  marks_ += fmt::format("<path d='M{:.1f} {}l8 8m0 -8l-8 8' stroke='{}' class='mc-bold mc-failed'>{}</path>",
                        across(x) - 4, kFoot - 10, kFailedColour, element("title", tip));
}

void Chart::marker(double x, const std::string& label, const char* colour) {
  if (std::isnan(x)) return;
  const bool leans_left = x_.share(x) > 0.72;
  const double y = kTop + 12 + 15 * (markers_++ % 14);
  marks_ += segment(across(x), y - 10, across(x), kFoot, fmt::format("stroke='{}' class='mc-dashed'", colour));
  marks_ += text_at(across(x) + (leans_left ? -4 : 4), y, label, leans_left ? "end" : "start",
                    fmt::format(" class='mc-marker' style='fill:{}'", colour));
}

void Chart::strip(double left, double right, const std::string& tip) {
  marks_ += box(across(left), kTop, across(right), kFoot, "class='mc-strip'", tip);
}

void Chart::strips(const Values& x, const std::vector<std::string>& tips) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    marks_ += box(i == 0 ? kLeft : std::midpoint(across(x[i - 1]), across(x[i])), kTop,
                  i + 1 == x.size() ? right_ : std::midpoint(across(x[i]), across(x[i + 1])), kFoot, "class='mc-strip'",
                  tips[i]);
  }
}

void Chart::cell(std::array<double, 2> x, std::array<double, 2> y, double share, const std::string& tip,
                 bool has_failed) {
  const std::string colour = has_failed ? kFailedColour : std::isnan(share) ? "#eceef1" : shade(share);
  marks_ += box(across(x[0]), down(y[0]), across(x[1]), down(y[1]), "class='mc-cell' fill='" + colour + "'", tip);
}

void Chart::legend(const std::string& label, const char* colour, double opacity) {
  legend_ += legend_entry(label, colour, opacity);
}

std::string Chart::axes() const {
  std::string svg = x_axis(x_, kLeft, right_, kFoot) + upright_title(13, y_.title());
  for (const Tick& tick : y_.ticks()) {
    svg += segment(kLeft - 4, down(tick.value), right_, down(tick.value), "class='mc-grid'");
    svg += text_at(kLeft - 7, down(tick.value) + 4, tick.label, "end");
  }
  return svg + fmt::format("<path d='M{} {}V{}H{}' class='mc-frame'/>", kLeft, kTop, kFoot, right_);
}

std::string Chart::figure(const std::string& title, const std::string& caption) const {
  return framed(title, legend_, axes() + marks_, kHeight, caption);
}

std::string bar_figure(const std::string& title, const std::string& axis, std::vector<BarGroup> groups,
                       const std::vector<std::string>& kinds) {
  constexpr std::size_t kMostGroups = 25;
  constexpr double kBarsLeft = 118, kBarsRight = 394, kBarHeight = 16, kGroupGap = 9;
  std::ranges::stable_sort(groups, std::greater(),
                           [](const BarGroup& group) { return std::fmax(std::abs(group.bars.back().mean), -1); });
  const std::size_t all = groups.size();
  groups.resize(std::min(all, kMostGroups));
  Values reach = {0};
  for (const BarGroup& group : groups) {
    for (const Estimate& e : group.bars) reach.insert(reach.end(), {e.mean, e.ci[0], e.ci[1]});
  }
  const Scale scale(axis, reach, Scale::Kind::Linear, Scale::Ends::Padded);
  const auto across = [&](double x) { return kBarsLeft + (kBarsRight - kBarsLeft) * scale.share(x); };

  std::string marks;
  double y = kTop + kGroupGap / 2;
  for (const auto& [label, bars] : groups) {
    marks +=
        text_at(kBarsLeft - 8, y + kBarHeight * static_cast<double>(bars.size()) / 2 + 4, excerpt(label, 16), "end");
    for (std::size_t i = 0; i < bars.size(); ++i, y += kBarHeight) {
      const Estimate& e = bars[i];
      const std::string value = with_error(e.mean, e.standard_error);
      const double middle = y + kBarHeight / 2;
      marks += box(across(0), y + 1, across(e.mean), y + kBarHeight - 1,
                   fmt::format("fill='{}' opacity='0.75'", kColours[i]));
      if (e.ci[0] < e.ci[1]) {
        marks += fmt::format("<path d='M{:.1f} {}v8v-4H{:.1f}v-4v8' class='mc-interval'/>", across(e.ci[0]), middle - 4,
                             across(e.ci[1]));
      }
      marks += text_at(kWidth - 2, middle + 4, value, "end");
      marks += box(0, y, kWidth, y + kBarHeight, "class='mc-strip'",
                   fmt::format("{}{}: {}\ninterval {}", excerpt(label), kinds.empty() ? "" : ", " + kinds[i], value,
                               interval_text(e.ci, e.standard_error)));
    }
    y += kGroupGap;
  }
  std::string legend;
  for (std::size_t i = 0; i < kinds.size(); ++i) legend += legend_entry(kinds[i], kColours[i], 0.75);
  marks += segment(across(0), kTop, across(0), y, "class='mc-frame'");
  return framed(title, legend, x_axis(scale, kBarsLeft, kBarsRight, y) + marks, y + 44,
                thinning_note(groups.size(), all, "bars: the largest"));
}

Values joined(std::initializer_list<Values> lists) {
  Values all;
  for (const Values& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace mcsim::report
