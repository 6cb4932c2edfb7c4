// A plan has a centre near each quantile that is wanted. The centre has a bin to itself, and an arm of bins on either
// side, which reaches halfway to the next centre.
#include <algorithm>
#include <bit>
#include <limits>

#include "engine/stats/histogram_edges.hpp"
#include "engine/stats/sketch.hpp"

namespace mcsim {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();
/// The sketches of a run share kBinsOfRun bins, but each has enough to provide for what the pilot has not seen, which
/// still fits a GPU's shared memory. Only where that would pass kMostBinsOfRun in all do they have fewer.
constexpr int kBinsOfRun = 1 << 18, kMostBinsOfRun = 1 << 22;
constexpr int kAmpleBins = 4000, kLeastBins = 384;
constexpr int kFinestBits = 10;  // an arm has up to 2^10 bins for each doubling of the distance

double next_above(double x) { return rng::real(x >= 0 ? rng::bits(x + 0.0) + 1 : rng::bits(x) - 1) + 0.0; }
double next_below(double x) { return -next_above(-x); }

int binary_exponent(double x) { return std::clamp(static_cast<int>(rng::bits(x) >> 52 & 0x7ff) - 1023, -1000, 1000); }

/// The number with the fewest decimal digits in [low, high].
double roundest_between(double low, double high) {
  if (low <= 0 && high >= 0) return 0;
  for (int exponent = 15; exponent >= -15; --exponent) {
    const double round = times_power_of_ten(rng::ceil(times_power_of_ten(low, -exponent)), exponent);
    if (round >= low && round <= high) return round;
  }
  return low;
}

struct Centre {
  double x;
  int floor;  // the binary exponent of its arms' floor
};

class CentreChooser {
 public:
  CentreChooser(const std::vector<double>& sorted, bool ample) : sorted_(sorted), ample_(ample) {}

  std::vector<Centre> choose(const std::vector<double>& probabilities) {
    for (const double p : probabilities) surround(p);
    std::stable_sort(centres_.begin(), centres_.end(), [](const Centre& a, const Centre& b) { return a.x < b.x; });
    std::vector<Centre> distinct;
    for (const Centre& centre : centres_) {
      if (distinct.empty() || distinct.back().x != centre.x) distinct.push_back(centre);
      distinct.back().floor = std::min(distinct.back().floor, centre.floor);
    }
    return distinct;
  }

 private:
  double at(double index) const { return sorted_[static_cast<std::size_t>(std::clamp(index, 0.0, size() - 1))]; }
  double size() const { return static_cast<double>(sorted_.size()); }

  /// The true quantile lies, all but surely, within a window of four standard errors of the pilot's.
  void surround(double p) {
    const double rank = p * size();
    const double margin = 4 * rng::sqrt(rank * (1 - p)) + 8;
    const double low = at(rank - margin);
    const double high = at(rank + margin);
    add(at(rank), low, high);
    add_commonest(low, high);
    if (!ample_) return;
    // Values may crowd towards zero, or towards a bound that the pilot only approached.
    if (std::max(rng::abs(low), rng::abs(high)) < 1.5 * (high - low)) add_limit(0, low, high);
    const double span = std::min(high - low, kLargest);
    if (rank < margin) add_limit(roundest_between(std::max(low - span, -kLargest), low), low, high);
    if (rank + margin > size()) add_limit(roundest_between(high, std::min(high + span, kLargest)), low, high);
  }

  void add(double x, double low, double high) {
    const auto [first, end] = std::equal_range(sorted_.begin(), sorted_.end(), x);
    const double below = first == sorted_.begin() ? 0 : x - std::min(low, first[-1]);
    const double above = end == sorted_.end() ? 0 : std::max(high, *end) - x;
    if (below == 0 && above == 0) {  // the pilot gives no scale
      const int floor = x == 0 ? -64 : binary_exponent(x) - 40;
      return centres_.push_back({x, floor});
    }
    // Beside an atom, the scale of the other values is poorly known.
    const int depth = ample_ && end - first > 1 ? 12 : 1;
    // In a lopsided window, the values crowd on the far side too.
    const double nearer = below > 0 && above > 0 ? std::min(below, above) : below + above;
    centres_.push_back({x, binary_exponent(nearer) - depth});
  }

  /// An atom among continuous values is exact only as a centre.
  void add_commonest(double low, double high) {
    std::ptrdiff_t most = 1;
    double commonest = 0;
    for (auto first = std::lower_bound(sorted_.begin(), sorted_.end(), low);
         first != sorted_.end() && *first <= high;) {
      const auto end = std::upper_bound(first, sorted_.end(), *first);
      if (end - first > most) {
        most = end - first;
        commonest = *first;
      }
      first = end;
    }
    if (most > 1) add(commonest, low, high);
  }

  /// Its arms begin several times as many doublings below the nearest value as the window spans.
  void add_limit(double limit, double low, double high) {
    double nearest = kLargest;
    for (auto x = std::lower_bound(sorted_.begin(), sorted_.end(), low); x != sorted_.end() && *x <= high; ++x) {
      if (*x != limit) nearest = std::min(nearest, rng::abs(*x - limit));
    }
    if (nearest == kLargest) return;
    const int span = binary_exponent(std::max(high - limit, limit - low)) - binary_exponent(nearest);
    const int floor = binary_exponent(nearest) - 8 - 4 * span;
    centres_.push_back({limit + 0.0, floor});
  }

  const std::vector<double>& sorted_;
  bool ample_;
  std::vector<Centre> centres_;
};

/// The doublings of the distance that it spans come first, and its resolution later.
struct Arm {
  SketchPiece piece;
  int doublings = 0;
  int bits = 0;
};

Arm arm_of(double from, double centre, int direction, int floor, int reach) {
  floor = std::clamp(floor, -1000, 1000);
  const double power = rng::real(static_cast<rng::u64>(floor + 1023) << 52);
  return {{.from = from, .centre = centre, .floor = power, .direction = direction}, std::max(reach - floor, 0) + 2};
}

std::vector<Arm> arms_around(const std::vector<Centre>& centres, const std::vector<double>& sorted, bool ample) {
  const double spread = std::max(sorted.back(), centres.back().x) - std::min(sorted.front(), centres.front().x);
  const int outer_reach = spread > 0 ? binary_exponent(spread) + (ample ? 30 : 3) : centres.front().floor + 126;
  std::vector<Arm> arms;
  double from = -rng::infinity();
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const auto [x, floor] = centres[i];
    const bool is_last = i + 1 == centres.size();
    const double to = is_last ? rng::infinity() : std::max(x / 2 + centres[i + 1].x / 2, next_above(x));
    if (from < x) arms.push_back(arm_of(from, x, -1, floor, i == 0 ? outer_reach : binary_exponent(x - from)));
    arms.push_back({{.from = x, .centre = x}});
    if (next_above(x) < to) {
      arms.push_back(arm_of(next_above(x), x, 1, floor, is_last ? outer_reach : binary_exponent(to - x)));
    }
    from = to;
  }
  return arms;
}

/// Halves the bins of each arm in turn, while the budget lasts.
void refine(std::vector<Arm>& arms, int budget) {
  for (const Arm& arm : arms) budget -= arm.doublings;
  for (int bits = 0; bits < kFinestBits; ++bits) {
    for (Arm& arm : arms) {
      if (arm.bits != bits || arm.doublings << bits > budget) continue;
      budget -= arm.doublings << bits;
      ++arm.bits;
    }
  }
  for (Arm& arm : arms) {
    arm.piece.shift = 52 - arm.bits;
    arm.piece.last_run = arm.doublings << arm.bits;
  }
}

void number_bins(SketchPlan& plan) {
  plan.bins = 0;
  for (std::size_t i = 0; i < plan.pieces.size(); ++i) {
    SketchPiece& piece = plan.pieces[i];
    piece.origin = 0;
    const int first = place_in(piece, std::max(piece.from, -kLargest)).bin;
    const int last = place_in(piece, i + 1 < plan.pieces.size() ? next_below(plan.pieces[i + 1].from) : kLargest).bin;
    piece.origin = plan.bins - first;
    plan.bins += std::max(last - first, 0) + 1;
  }
}

/// Cuts the arms at the histogram's edges, and numbers the bins.
void lay_out(const std::vector<Arm>& arms, SketchPlan& plan) {
  std::vector<double> cuts = plan.edges;
  if (!cuts.empty()) cuts.back() = next_above(cuts.back());
  std::vector<SketchPiece> uncut;
  for (const Arm& arm : arms) {
    uncut.push_back(arm.piece);
    cuts.push_back(arm.piece.from);
  }
  std::sort(cuts.begin(), cuts.end());
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  for (const double cut : cuts) {
    plan.pieces.emplace_back(piece_of(uncut.data(), static_cast<int>(uncut.size()), cut)).from = cut;
  }
  number_bins(plan);
}

}  // namespace

SketchPlan plan_sketch(std::span<const double> pilot, const SketchGoal& goal) {
  std::vector<double> sorted;
  for (const double x : pilot) {
    if (x == x) sorted.push_back(x + 0.0);
  }
  if (sorted.empty()) sorted.push_back(0);
  std::sort(sorted.begin(), sorted.end());

  SketchPlan plan;
  plan.whole = std::all_of(sorted.begin(), sorted.end(), [](double x) { return x == rng::floor(x); });
  if (goal.histogram) plan.edges = histogram_edges(*goal.histogram, sorted, plan.whole);

  std::vector<Arm> arms = {{{.from = -rng::infinity()}}};
  if (!goal.probabilities.empty()) {
    const int sketches = std::max(goal.sketches, 1);
    const int budget = std::max(kBinsOfRun / sketches, std::clamp(kMostBinsOfRun / sketches, kLeastBins, kAmpleBins));
    const bool ample = budget >= kAmpleBins;
    arms = arms_around(CentreChooser(sorted, ample).choose(goal.probabilities), sorted, ample);
    refine(arms, budget);
  }
  lay_out(arms, plan);
  return plan;
}

SketchPlan coarsened_for_batches(SketchPlan plan) {
  for (SketchPiece& piece : plan.pieces) {
    const int dropped = std::min(std::countr_zero(unsigned{kSketchBatches}), 52 - piece.shift);
    piece.shift += dropped;
    piece.last_run >>= dropped;
  }
  number_bins(plan);
  return plan;
}

SketchPlan coarsened_to(int bins, SketchPlan plan) {
  constexpr int kCoarsestShift = 50;
  for (int before = 0; plan.bins > bins && plan.bins != before; number_bins(plan)) {
    before = plan.bins;
    for (SketchPiece& piece : plan.pieces) {
      if (piece.shift >= kCoarsestShift) continue;
      ++piece.shift;
      piece.last_run >>= 1;
    }
  }
  return plan;
}

}  // namespace mcsim
