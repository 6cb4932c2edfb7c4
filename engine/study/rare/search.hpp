// Looks for the regions of a rare event among the draws of a path, in two ways. Subset simulation (Au and Beck, 2001)
// follows the progress, and a wide search ignores it, so that a misleading one hides nothing that is near.
#pragma once

#include <functional>
#include <vector>

#include "engine/study/rare/errand.hpp"
#include "engine/study/rare/mixture.hpp"
#include "models/lower/rare/target.hpp"

namespace mcsim::rare {

class Search {
 public:
  /// `lowered` traces its progress.
  Search(Errand& errand, const LoweredModel& lowered, const std::vector<DrawBlock>& blocks, const RareTarget& target);

  /// Gives points from all over the event, in random order, or none if it was not found. `way` learns how far it came.
  Task<std::vector<Point>> find_hits(Way& way);
  /// Runs a path at each of these many draws from the mixture.
  Task<std::vector<Point>> sample(const Mixture& mixture, int count);

  /// In a tail, a hit is a point whose progress is at least this.
  double threshold = 0;
  bool is_hit(const Point& point) const { return target_.is_tail() ? point.progress >= threshold : point.size > 0; }
  int dimensions() const { return dimensions_; }
  Dice& dice() { return dice_; }

 private:
  using Test = std::function<bool(const Point&)>;

  Task<std::vector<Point>> evaluate(std::vector<Point> points);
  Task<std::vector<Point>> walk(std::vector<Point> chains, const Test& stays, int unkept_moves, int kept_moves);
  Task<std::vector<Point>> follow_progress(Way& way);
  Task<std::vector<Point>> look_far();
  std::vector<Point> pick(const std::vector<Point>& points, int count);

  Errand& errand_;
  const RareTarget target_;
  const int dimensions_, population_;
  const learning::Trial trial_;
  Dice dice_;
  double stride_ = 0.6;
};

}  // namespace mcsim::rare
