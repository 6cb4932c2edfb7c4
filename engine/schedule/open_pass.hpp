// A pass that is under way: which of its ranges are still to be handed out, and the totals of those that are done.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "engine/schedule/pass.hpp"
#include "engine/schedule/prefix_merger.hpp"

namespace mcsim {

class OpenPass {
 public:
  explicit OpenPass(Pass asked);

  /// Whether a worker could do anything for it.
  bool wants_workers() const { return is_loading_ || !waiting_.empty(); }
  bool is_over() const { return !wants_workers() && running_ == 0; }
  std::uint64_t paths_waiting() const;
  std::uint64_t paths_done() const { return merger_.paths_entered(); }
  /// No range that starts here or later is needed any more.
  std::uint64_t needed_below() const { return is_cancelled_ ? 0 : merger_.end(); }

  /// Hands out the lowest waiting paths, at most this many.
  PathRange take(std::uint64_t most);
  /// Ends a range that was taken. Without totals it waits for another worker, if it is still needed.
  void hand_in(PathRange range, std::optional<Totals> totals);
  void note_loaded() { is_loading_ = false; }
  void cancel();
  /// It must be over.
  Outcome close();

  Pass pass;

 private:
  PrefixMerger merger_;
  std::map<std::uint64_t, std::uint64_t> waiting_;  // Each entry gives a range's first path and its end.
  int running_ = 0;
  bool is_loading_, is_cancelled_ = false;
  std::optional<Outcome> outcome_;  // It is set early only for a pass that condenses its totals.
};

}  // namespace mcsim
