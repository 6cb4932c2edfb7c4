// The finished points of a sweep. The first few stay in memory, and the rest wait in a temporary file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/spooled_list.hpp"
#include "engine/result/result.hpp"

namespace mcsim {

/// A point that has finished or failed.
struct SweptPoint {
  std::uint64_t index = 0;
  Result result;      ///< It has no name, and no execution but the steps. A failed point's has only the swept values.
  std::string error;  ///< It is empty unless the point failed.
  std::optional<std::uint64_t> failed_path;
  std::string replay_options;  ///< They are those of the PathError.

  /// Throws std::runtime_error if the point has no such parameter.
  const ParameterValue& parameter(std::string_view name) const;
};

/// What a stored file holds of a point.
struct PackedPoint {
  std::string entry;  ///< It is what packed() gives.
  SweptPoint point;   ///< To be written, it needs only the counts that the entry leaves out.
};

/// A copy shares the points, which never change.
class SweptPoints {
 public:
  /// Points stay in memory until they would pack into so many bytes. They take about five times as many there.
  static constexpr std::size_t kMostHeldBytes = std::size_t{2} << 20U;

  /// The head of a point may lack its outputs, derived values and tallies, and so is quick to fetch.
  enum class Part { Whole, Head };

  struct Entry {
    std::uint64_t index = 0;
    std::uint64_t place =
        0;  ///< It is the number of a held point. Else the file has the head there, and then the whole.
    std::uint64_t head_bytes = 0, whole_bytes = 0;
    bool is_held = false, has_failed = false, has_warnings = false;
  };

  /// What it points to lasts until it moves on.
  class Iterator {
   public:
    using value_type = SweptPoint;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const SweptPoints& points, std::size_t place, Part part) : points_(&points), place_(place), part_(part) {}
    const SweptPoint& operator*() const { return *(point_ ? point_ : point_ = points_->fetch(place_, part_)); }
    const SweptPoint* operator->() const { return &**this; }
    Iterator& operator++() { return *this = {*points_, place_ + 1, part_}; }
    void operator++(int) { ++*this; }
    bool operator==(const Iterator& other) const { return place_ == other.place_; }

   private:
    const SweptPoints* points_ = nullptr;
    std::size_t place_ = 0;
    Part part_ = Part::Whole;
    mutable std::shared_ptr<const SweptPoint> point_;
  };

  struct Heads {
    const SweptPoints& points;
    Iterator begin() const { return {points, 0, Part::Head}; }
    Iterator end() const { return {points, points.size(), Part::Head}; }
  };

  SweptPoints() : SweptPoints(kMostHeldBytes) {}
  explicit SweptPoints(std::size_t most_held_bytes);

  /// Finds room for a point, which add() then lists. Threads may call this at once, also while another adds or takes.
  Entry stow(SweptPoint point) const;
  void add(const Entry& entry);
  void push_back(SweptPoint point);
  /// Gives all the points, and leaves none.
  SweptPoints take();
  /// Drops the points for whose heads the test holds.
  void erase_if(const std::function<bool(const SweptPoint&)>& test);
  /// Puts the points in the order of their indices, keeps the first `most` of them, and works out totals() once.
  void settle(std::size_t most = SIZE_MAX);

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return size() == 0; }
  std::size_t failed() const { return failed_; }
  const SpooledList<Entry>& entries() const { return entries_; }
  std::shared_ptr<const SweptPoint> fetch(const Entry& entry, Part part) const;
  std::shared_ptr<const SweptPoint> fetch(std::size_t place, Part part = Part::Whole) const {
    return fetch(entries_.at(place), part);
  }
  SweptPoint operator[](std::size_t place) const { return *fetch(place); }
  PackedPoint packed_at(std::size_t place) const;
  Iterator begin() const { return {*this, 0, Part::Whole}; }
  Iterator end() const { return {*this, size(), Part::Whole}; }
  Heads heads() const { return {*this}; }

  /// Gives the points' counts and status as one result, with the parameters that have one value at all that ran.
  Result totals() const;

 private:
  struct Room;
  std::shared_ptr<Room> room_;
  SpooledList<Entry> entries_;
  std::size_t failed_ = 0;
  std::optional<Result> totals_;
};

}  // namespace mcsim
