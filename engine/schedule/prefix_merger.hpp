// Joins the totals of ranges that finish in any order into those of a whole prefix.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "engine/schedule/pass.hpp"

namespace mcsim {

/// Neighbours are merged at once, so it holds at most one more Totals than there are ranges still running.
class PrefixMerger {
 public:
  PrefixMerger(PathRange range, bool skip_failures)
      : first_(range.first), end_(range.first + range.count), skip_failures_(skip_failures) {}

  void enter(PathRange range, Totals totals);

  /// No path from here on is needed. A stop lowers it.
  std::uint64_t end() const { return end_; }
  std::uint64_t paths_entered() const { return paths_entered_; }
  bool is_complete() const;
  std::size_t stretches() const { return stretches_.size(); }
  Outcome close();

 private:
  struct Stretch {
    std::uint64_t end;
    Totals totals;
  };
  using Stretches = std::map<std::uint64_t, Stretch>;  // The key is the first path.

  void join_with_next(Stretches::iterator stretch);

  std::uint64_t first_, end_;
  bool skip_failures_;
  std::uint64_t paths_entered_ = 0;
  Stretches stretches_;
  std::optional<Totals> stop_;
};

}  // namespace mcsim
