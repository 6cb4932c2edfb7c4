#include "engine/schedule/open_pass.hpp"

#include <algorithm>
#include <utility>

namespace mcsim {

OpenPass::OpenPass(Pass asked)
    : pass(std::move(asked)), merger_(pass.range, pass.job->job().skip_failures), is_loading_(pass.range.count == 0) {
  if (!is_loading_) waiting_[pass.range.first] = pass.range.first + pass.range.count;
}

std::uint64_t OpenPass::paths_waiting() const {
  std::uint64_t paths = 0;
  for (const auto& [first, end] : waiting_) paths += end - first;
  return paths;
}

PathRange OpenPass::take(std::uint64_t most) {
  const auto [first, end] = *waiting_.begin();
  const std::uint64_t count = std::min(end - first, most);
  waiting_.erase(first);
  if (first + count < end) waiting_[first + count] = end;
  ++running_;
  return {first, count};
}

void OpenPass::hand_in(PathRange range, std::optional<Totals> totals) {
  --running_;
  if (totals) {
    merger_.enter(range, std::move(*totals));
  } else {
    waiting_[range.first] = range.first + range.count;
  }
  waiting_.erase(waiting_.lower_bound(needed_below()), waiting_.end());
  if (pass.condense == nullptr || !is_over()) return;
  outcome_ = merger_.close();
  pass.condense(outcome_->totals);
}

void OpenPass::cancel() {
  is_cancelled_ = true;
  is_loading_ = false;
  waiting_.clear();
}

Outcome OpenPass::close() { return outcome_ ? std::move(*outcome_) : merger_.close(); }

}  // namespace mcsim
