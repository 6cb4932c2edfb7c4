#include "engine/schedule/prefix_merger.hpp"

#include <iterator>
#include <utility>

namespace mcsim {

void PrefixMerger::enter(PathRange range, Totals totals) {
  if (range.first >= end_) return;
  if (totals.first_failed && !skip_failures_) {
    end_ = range.first;
    stop_ = std::move(totals);
    return;
  }
  paths_entered_ += range.count;
  const auto stretch = stretches_.emplace(range.first, Stretch{range.first + range.count, std::move(totals)}).first;
  join_with_next(stretch);
  if (stretch != stretches_.begin()) join_with_next(std::prev(stretch));
}

void PrefixMerger::join_with_next(Stretches::iterator stretch) {
  const auto next = std::next(stretch);
  if (next == stretches_.end() || next->first != stretch->second.end) return;
  stretch->second.totals.merge(next->second.totals);
  stretch->second.end = next->second.end;
  stretches_.erase(next);
}

bool PrefixMerger::is_complete() const {
  const auto prefix = stretches_.find(first_);
  return (prefix == stretches_.end() ? first_ : prefix->second.end) == end_;
}

Outcome PrefixMerger::close() {
  Outcome outcome;
  if (is_complete()) outcome.stop = std::move(stop_);
  if (const auto prefix = stretches_.find(first_); prefix != stretches_.end()) {
    outcome.totals = std::move(prefix->second.totals);
  }
  return outcome;
}

}  // namespace mcsim
