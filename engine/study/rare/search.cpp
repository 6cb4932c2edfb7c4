#include "engine/study/rare/search.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "models/estimators/rare/tilting.hpp"
#include "rng/math.hpp"

namespace mcsim::rare {
namespace {

/// Each level keeps one point in this many, and each of those then makes as many moves.
constexpr int kThinning = 10;
/// The search gives up at this chance, or when so many levels in a row have gained nothing.
constexpr double kLeastChance = 1e-40;
constexpr int kMostStalls = 8;

std::vector<Point> those_of(const std::vector<Point>& points, const std::function<bool(const Point&)>& test) {
  std::vector<Point> found;
  std::copy_if(points.begin(), points.end(), std::back_inserter(found), test);
  return found;
}

/// Gives the least progress that about this share of the points have. With ties it leaves some out if it can.
double level_for(const std::vector<Point>& points, double share) {
  std::vector<double> all;
  all.reserve(points.size());
  for (const Point& point : points) all.push_back(point.progress);
  std::ranges::sort(all);
  const double level = all[static_cast<std::size_t>((1 - share) * static_cast<double>(all.size() - 1))];
  return level > all.front() || level == all.back() ? level : *std::ranges::upper_bound(all, level);
}

}  // namespace

Search::Search(Errand& errand, const LoweredModel& lowered, const std::vector<DrawBlock>& blocks,
               const RareTarget& target)
    : errand_(errand),
      target_(target),
      dimensions_(estimators::count_coordinates(blocks)),
      population_(std::clamp(30 * dimensions_, 1000, 5000)),
      trial_(estimators::at_given_points(lowered, blocks, target.column), 1),
      dice_(errand.next_seed()) {}

Task<std::vector<Point>> Search::evaluate(std::vector<Point> points) {
  std::vector<double> all;
  for (const Point& point : points) all.insert(all.end(), point.z.begin(), point.z.end());
  const Totals totals = co_await errand_.run(trial_, points.size(), std::move(all));
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i].progress = totals.samples.columns[0][i];
    points[i].size = rng::abs(totals.samples.columns[1][i]);
  }
  co_return points;
}

Task<std::vector<Point>> Search::sample(const Mixture& mixture, int count) {
  std::vector<Point> points(count);
  for (Point& point : points) point.z = draw_from(mixture, dice_);
  return evaluate(std::move(points));
}

/// Gives so many of the points, evenly, each as often as the next.
std::vector<Point> Search::pick(const std::vector<Point>& points, int count) {
  std::vector<Point> picked;
  const double start = dice_.uniform(), stride = static_cast<double>(points.size()) / count;
  for (int i = 0; i < count && !points.empty(); ++i)
    picked.push_back(points[static_cast<std::size_t>((start + i) * stride)]);
  return picked;
}

/// Each move keeps the standard normal law in any number of dimensions (preconditioned Crank-Nicolson), and is taken if
/// the point stays. Gives the kept states chain by chain.
Task<std::vector<Point>> Search::walk(std::vector<Point> chains, const Test& stays, int unkept_moves, int kept_moves) {
  constexpr double kBestAcceptance = 0.4, kLeastStride = 0.02;
  std::vector<Point> kept(chains.size() * kept_moves);
  for (int move = -unkept_moves; move < kept_moves && !chains.empty(); ++move) {
    std::vector<Point> tried = chains;
    const double pull = rng::sqrt(1 - stride_ * stride_);
    for (Point& point : tried) {
      for (double& z : point.z) z = pull * z + stride_ * dice_.normal();
    }
    tried = co_await evaluate(std::move(tried));
    double taken = 0;
    for (std::size_t i = 0; i < chains.size(); ++i) {
      if (stays(tried[i])) {
        chains[i] = std::move(tried[i]);
        ++taken;
      }
      if (move >= 0) kept[i * kept_moves + move] = chains[i];
    }
    stride_ =
        std::clamp(stride_ * rng::exp(taken / static_cast<double>(chains.size()) - kBestAcceptance), kLeastStride, 1.0);
  }
  co_return kept;
}

Task<std::vector<Point>> Search::follow_progress(Way& way) {
  const Mixture plain(1, centred_component(dimensions_, 1, 1));
  const std::uint64_t steps_before = errand_.steps;
  std::vector<Point> points = co_await sample(plain, population_);
  way.steps_a_unit = way.steps_a_path = static_cast<double>(errand_.steps - steps_before) / population_;
  const Test hits = [this](const Point& point) { return is_hit(point); };
  for (int stalls = 0; stalls < kMostStalls && way.chance_of_best > kLeastChance;) {
    if (!target_.is_tail() && std::ranges::count_if(points, hits) >= population_ / kThinning) break;
    const double last_share = target_.tail_chance / way.chance_of_best;
    const double level = way.best_progress = threshold =
        level_for(points, std::clamp(last_share, 1.0 / kThinning, 1.0));
    if (target_.is_tail() && last_share >= 1.0 / kThinning) break;
    const Test passes = [level](const Point& point) { return point.progress >= level; };
    const std::vector<Point> passed = those_of(points, passes);
    stalls = passed.size() == points.size() ? stalls + 1 : 0;
    way.chance_of_best *= static_cast<double>(passed.size()) / static_cast<double>(points.size());
    std::vector<Point> chains = pick(passed, population_ / kThinning);
    points = co_await walk(std::move(chains), passes, 0, kThinning);
  }
  co_return those_of(points, hits);
}

/// In many dimensions a point that is wide in all of them says little of where the event begins.
Task<std::vector<Point>> Search::look_far() {
  constexpr int kMostWideDimensions = 20;
  Mixture wide(1, spike(dimensions_, 1));
  if (dimensions_ <= kMostWideDimensions) {
    wide[0].share = 0.25;
    for (const double sd : {2.0, 3.0, 4.0, 5.0, 7.0}) wide.push_back(centred_component(dimensions_, 0.15, sd));
  }
  const std::vector<Point> points = co_await sample(wide, 2 * population_);
  co_return those_of(points, [this](const Point& point) { return is_hit(point); });
}

// The far hits walk within the event, which draws each towards the likeliest part of its own region.
Task<std::vector<Point>> Search::find_hits(Way& way) {
  constexpr int kMovesInwards = 25, kMovesApart = 5;
  const Test hits = [this](const Point& point) { return is_hit(point); };
  const int chains = population_ / kThinning;
  const std::vector<Point> near = co_await follow_progress(way);
  std::vector<Point> starts = pick(near, chains);
  std::vector<Point> found = co_await walk(std::move(starts), hits, kMovesApart, kThinning);
  const std::vector<Point> far = co_await look_far();
  starts = pick(far, std::min(chains, 10 * static_cast<int>(far.size())));
  const std::vector<Point> more = co_await walk(std::move(starts), hits, kMovesInwards, kThinning);
  found.insert(found.end(), more.begin(), more.end());
  // The states of a chain stay together, so that a part which is held out has chains of its own.
  for (std::size_t left = found.size() / kThinning; left > 1; --left) {
    const auto other = static_cast<std::size_t>(dice_.uniform() * static_cast<double>(left));
    for (int i = 0; i < kThinning; ++i) std::swap(found[(left - 1) * kThinning + i], found[other * kThinning + i]);
  }
  co_return found;
}

}  // namespace mcsim::rare
