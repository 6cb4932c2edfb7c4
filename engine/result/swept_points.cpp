#include "engine/result/swept_points.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <stdexcept>
#include <utility>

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
};

SweptPoints::SweptPoints(std::size_t most_held_bytes) : room_(std::make_shared<Room>()) {
  room_->most_held_bytes = most_held_bytes;
}

SweptPoints::Entry SweptPoints::stow(SweptPoint point) const {
  Entry entry{.index = point.index, .has_failed = !point.error.empty(), .has_warnings = !point.result.warnings.empty()};
  const std::string whole = packed(point);
  if ((room_->bytes += whole.size()) > room_->most_held_bytes && whole.size() <= UINT32_MAX) {
    const std::string head = packed_head(point);
    if (const std::optional<std::uint64_t> place = room_->spool.put(head + whole)) {
      entry.place = *place;
      entry.head_bytes = static_cast<std::uint32_t>(head.size());
      entry.whole_bytes = static_cast<std::uint32_t>(whole.size());
      return entry;
    }
  }
  // A point that finds no room in the file is not lost.
  entry.held = std::make_shared<const SweptPoint>(std::move(point));
  return entry;
}

void SweptPoints::add(Entry entry) {
  entries_.push_back(std::move(entry));
  totals_.reset();
}

void SweptPoints::push_back(SweptPoint point) { add(stow(std::move(point))); }

SweptPoints SweptPoints::take() {
  SweptPoints taken = *this;
  entries_.clear();
  totals_.reset();
  return taken;
}

void SweptPoints::erase_if(const std::function<bool(const SweptPoint&)>& test) {
  const SweptPoints all = take();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!test(*all.fetch(i, Part::Head))) add(all.entries_[i]);
  }
}

void SweptPoints::settle(std::size_t most) {
  std::ranges::sort(entries_, {}, &Entry::index);
  entries_.resize(std::min(most, size()));
  totals_.reset();
  totals_ = totals();
}

std::shared_ptr<const SweptPoint> SweptPoints::fetch(std::size_t place, Part part) const {
  const Entry& entry = entries_.at(place);
  if (entry.held) return entry.held;
  const std::size_t whole_bytes = part == Part::Whole ? entry.whole_bytes : 0;
  const std::string bytes = room_->spool.get(entry.place, entry.head_bytes + whole_bytes);
  const std::string_view view = bytes;
  return std::make_shared<const SweptPoint>(
      unpack_head(view.substr(0, entry.head_bytes), view.substr(entry.head_bytes)));
}

std::string SweptPoints::packed_at(std::size_t place) const {
  const Entry& entry = entries_.at(place);
  return entry.held ? packed(*entry.held) : room_->spool.get(entry.place + entry.head_bytes, entry.whole_bytes);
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
