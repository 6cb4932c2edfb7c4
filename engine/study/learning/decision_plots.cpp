#include "engine/study/learning/decision_plots.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "engine/run/path_error.hpp"
#include "engine/study/learning/trials.hpp"

namespace mcsim::learning {
namespace {

constexpr std::uint64_t kPlottedPaths = 2048;
constexpr int kMostBoundaryTimes = 100, kScatteredTimes = 3;
constexpr std::size_t kMostScattered = 400, kMostTurns = 4;

/// It gathers the plot of one decision, from its last occasion to its first.
class Plotter {
 public:
  explicit Plotter(const Occasions::Site& site) : site_(site), plot_{site.name, kPlottedPaths} {}

  void add(const Occasions::Occasion& occasion, const Walks::Seen& seen) {
    const auto acts = [&](std::uint32_t path) { return seen.status[path] == estimators::kActedStatus; };
    plot_.times.insert(plot_.times.begin(), occasion.time);
    plot_.shares.insert(plot_.shares.begin(),
                        static_cast<double>(std::ranges::count_if(seen.eligible, acts)) / kPlottedPaths);
    for (int feature = 0; feature < std::ssize(site_.features); ++feature) {
      if (!site_.features[feature].is_derived && !site_.features[feature].is_hidden && is_worth_an_axis(seen, feature))
        axes_.insert(feature);
    }
    if (axes_.size() > 2 || (site_.times - 1 - occasion.own) % (1 + site_.times / kMostBoundaryTimes) != 0) return;
    std::vector<DecisionPlot::Point>& points = seen_.emplace_back();
    for (const std::uint32_t path : seen.present) {
      DecisionPlot::Point& point = points.emplace_back(DecisionPlot::Point{occasion.time, {}, acts(path)});
      for (const double* column : seen.features) point.features.push_back(column[path]);
    }
  }

  DecisionPlot finish() {
    if (axes_.empty() || axes_.size() > 2) return std::move(plot_);
    for (const int feature : axes_) plot_.features.push_back(site_.features[feature].name);
    std::ranges::reverse(seen_);
    for (std::size_t i = 0; i < seen_.size(); ++i) {
      for (DecisionPlot::Point& point : seen_[i]) {
        const std::vector<double> all = std::exchange(point.features, {});
        for (const int feature : axes_) point.features.push_back(all[feature]);
      }
      const auto part_of = [&](std::size_t time) { return (time * kScatteredTimes + seen_.size() / 2) / seen_.size(); };
      if (axes_.size() == 1) add_turns(seen_[i]);
      if (axes_.size() == 2 && part_of(i) != part_of(i + 1))
        std::copy_n(seen_[i].begin(), std::min(seen_[i].size(), kMostScattered), std::back_inserter(plot_.points));
    }
    return std::move(plot_);
  }

 private:
  /// The running total of the output differs between paths, but has no say in a choice.
  static bool is_worth_an_axis(const Walks::Seen& seen, int feature) {
    const double* x = seen.features[feature];
    const auto varies = [&](std::uint32_t path) { return x[path] != x[seen.present[0]]; };
    const auto is_standing = [&](std::uint32_t path) {
      return std::abs(std::abs(seen.features[kStanding][path]) * seen.discount(path) - std::abs(x[path])) <=
             1e-12 * std::abs(x[path]);
    };
    return std::ranges::any_of(seen.present, varies) && !std::ranges::all_of(seen.present, is_standing);
  }

  void add_turns(std::vector<DecisionPlot::Point>& points) {
    std::ranges::stable_sort(points, {}, &DecisionPlot::Point::features);
    std::vector<DecisionPlot::Point> turns;
    for (std::size_t i = 1; i < points.size(); ++i) {
      if (points[i].acts == points[i - 1].acts) continue;
      turns.push_back({points[i].time, {(points[i - 1].features[0] + points[i].features[0]) / 2}, points[i].acts});
    }
    if (turns.size() <= kMostTurns) plot_.points.insert(plot_.points.end(), turns.begin(), turns.end());
  }

  const Occasions::Site& site_;
  DecisionPlot plot_;
  std::set<int> axes_;
  std::vector<std::vector<DecisionPlot::Point>> seen_;  // These have all the features.
};

}  // namespace

Task<std::vector<DecisionPlot>> plot_decisions(const Course& course) {
  const estimators::Subject subject(course.model, kRule, 0);
  const Occasions& occasions = subject.occasions;
  Walks walks(course, subject, {estimators::WalkDesign::Conduct::Obey, features_to_show(occasions)}, kPlottedPaths,
              course.seed_for("plots"));
  std::vector<Plotter> plotters(occasions.sites.begin(), occasions.sites.end());
  std::vector<DecisionPlot> plots;
  try {
    for (int number = occasions.count(); number-- > 0;) {
      const Walks::Seen seen = co_await walks.at(number);
      plotters[occasions.all[number].site].add(occasions.all[number], seen);
    }
  } catch (const PathError&) {
    co_return plots;  // The run's own paths will tell, if they fail too.
  }
  for (Plotter& plotter : plotters) plots.push_back(plotter.finish());
  co_return plots;
}

}  // namespace mcsim::learning
