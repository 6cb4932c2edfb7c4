#include "engine/result/swept_points.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/spool.hpp"
#include "engine/result/packed.hpp"

namespace mcsim {
namespace {

/// Numbers that are not finite count as equal, as they do for the digest.
bool has_same_value(const ParameterValue& a, const ParameterValue& b) {
  const auto is_same = [](double x, double y) { return x == y || (!std::isfinite(x) && !std::isfinite(y)); };
  return a.name == b.name && a.shape == b.shape && a.hash == b.hash && std::ranges::equal(a.values, b.values, is_same);
}

}  // namespace

const ParameterValue& SweptPoint::parameter(std::string_view name) const {
  const auto found = std::ranges::find(result.parameters, name, &ParameterValue::name);
  if (found == result.parameters.end()) throw std::runtime_error("a point lacks a parameter");
  return *found;
}

struct SweptPoints::Room {
  std::size_t most_held_bytes = 0;
  std::atomic<std::size_t> bytes = 0;
  Spool spool;
  std::mutex mutex;  // It guards the held points.
  std::vector<std::shared_ptr<const SweptPoint>> held;
};

SweptPoints::SweptPoints(std::size_t most_held_bytes) : room_(std::make_shared<Room>()) {
  room_->most_held_bytes = most_held_bytes;
}

SweptPoints::Entry SweptPoints::stow(SweptPoint point) const {
  Entry entry{.index = point.index, .has_failed = !point.error.empty(), .has_warnings = !point.result.warnings.empty()};
  const std::string whole = packed(point);
  entry.whole_bytes = whole.size();
  entry.is_held = (room_->bytes += whole.size()) <= room_->most_held_bytes;
  if (entry.is_held) {
    auto held = std::make_shared<const SweptPoint>(std::move(point));
    const std::lock_guard lock(room_->mutex);
    entry.place = room_->held.size();
    room_->held.push_back(std::move(held));
  } else {
    const std::string head = packed_head(point);
    entry.head_bytes = head.size();
    entry.place = room_->spool.put(head + whole);
  }
  return entry;
}

void SweptPoints::add(const Entry& entry) {
  entries_.push_back(entry);
  failed_ += entry.has_failed ? 1 : 0;
  totals_.reset();
}

void SweptPoints::push_back(SweptPoint point) { add(stow(std::move(point))); }

SweptPoints SweptPoints::take() {
  SweptPoints taken = *this;
  entries_ = {};
  failed_ = 0;
  totals_.reset();
  return taken;
}

void SweptPoints::erase_if(const std::function<bool(const SweptPoint&)>& test) {
  const SweptPoints all = take();
  all.entries_.for_each([&](const Entry& entry) {
    if (!test(*fetch(entry, Part::Head))) add(entry);
  });
}

void SweptPoints::settle(std::size_t most) {
  // The entries are sorted by windows of indices, so that they need not all be in memory.
  constexpr std::uint64_t kWindow = 1U << 15U;
  const SweptPoints all = take();
  most = std::min(most, all.size());
  std::vector<Entry> window;
  for (std::uint64_t first = 0; size() < most; window.clear()) {
    std::uint64_t next = UINT64_MAX;
    all.entries_.for_each([&](const Entry& entry) {
      if (entry.index < first) return;
      if (entry.index - first < kWindow) return window.push_back(entry);
      next = std::min(next, entry.index);
    });
    std::ranges::sort(window, {}, &Entry::index);
    window.resize(std::min(window.size(), most - size()));
    for (const Entry& entry : window) add(entry);
    first = next;
  }
  totals_ = totals();
}

std::shared_ptr<const SweptPoint> SweptPoints::fetch(const Entry& entry, Part part) const {
  if (entry.is_held) {
    const std::lock_guard lock(room_->mutex);
    return room_->held[entry.place];
  }
  const std::size_t whole_bytes = part == Part::Whole ? entry.whole_bytes : 0;
  const std::string bytes = room_->spool.get(entry.place, entry.head_bytes + whole_bytes);
  const std::string_view view = bytes;
  return std::make_shared<const SweptPoint>(
      unpack_head(view.substr(0, entry.head_bytes), view.substr(entry.head_bytes)));
}

PackedPoint SweptPoints::packed_at(std::size_t place) const {
  const Entry entry = entries_.at(place);
  if (entry.is_held) {
    const std::shared_ptr<const SweptPoint> point = fetch(entry, Part::Whole);
    return {packed(*point), *point};
  }
  const std::string bytes = room_->spool.get(entry.place, entry.head_bytes + entry.whole_bytes);
  return {bytes.substr(entry.head_bytes), unpack_counts(bytes)};
}

Result SweptPoints::totals() const {
  if (totals_) return *totals_;
  Result all;
  bool is_first = true;
  for (const SweptPoint& point : heads()) {
    const Result& run = point.result;
    if (all.status == Status::Complete) all.status = run.status;
    all.paths = std::max(all.paths, run.paths);
    all.failed_paths += run.failed_paths;
    all.execution.steps += run.execution.steps;
    all.execution.private_steps += run.execution.private_steps;
    all.is_refined = all.is_refined && run.is_refined;
    all.missed_precision = all.missed_precision || run.missed_precision;
    if (!point.error.empty()) continue;
    if (std::exchange(is_first, false)) all.parameters = run.parameters;
    std::erase_if(all.parameters, [&](const ParameterValue& x) {
      return std::ranges::none_of(run.parameters, [&](const ParameterValue& y) { return has_same_value(x, y); });
    });
  }
  return all;
}

}  // namespace mcsim
