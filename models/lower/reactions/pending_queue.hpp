// What a path waits for: a binary heap of times, each with a number that says what is then due.
#pragma once

#include <functional>

#include "models/ir/builder.hpp"

namespace mcsim {

class PendingQueue {
 public:
  /// It is told the place, a Whole, to which an entry has come.
  using OnMove = std::function<void(ir::Value tag, ir::Value place)>;

  /// It goes in init.
  PendingQueue(ir::Builder& builder, int capacity, OnMove on_move = {});

  int capacity() const { return capacity_; }
  ir::Value size() const { return builder_.get(size_); }
  /// The earliest entry is at place 0. Its time is infinite if there is none.
  ir::Value next_time() const { return builder_.load(times_, 0); }
  ir::Value tag_at(ir::Value place) const { return builder_.load(tags_, place); }
  void set_tag(ir::Value place, ir::Value tag) const;

  /// A path with no room for this must have failed.
  void add(ir::Value time, ir::Value tag) const;
  void remove(ir::Value place) const;

 private:
  void put(ir::Value place, ir::Value time, ir::Value tag) const;
  /// These move a hole for as long as an entry of this time would be out of order there, and give where it ends.
  ir::Value rise(ir::Value hole, ir::Value time) const;
  ir::Value sink(ir::Value hole, ir::Value time) const;

  ir::Builder& builder_;
  int capacity_, levels_;
  OnMove on_move_;
  ir::ArrayId times_, tags_;  // An infinite time follows the last entry.
  ir::Variable size_;
};

}  // namespace mcsim
