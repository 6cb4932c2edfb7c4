// A list of small records that takes almost no memory, since all but its last page lie in a spool.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "base/spool.hpp"

namespace mcsim {

/// A copy shares the full pages, which never change.
template <class Item>
class SpooledList {
 public:
  static constexpr std::size_t kPageItems = 1024;

  std::size_t size() const { return pages_.size() * kPageItems + last_.size(); }

  void push_back(const Item& item) {
    static_assert(std::is_trivially_copyable_v<Item>);
    last_.push_back(item);
    if (last_.size() < kPageItems) return;
    if (!spool_) spool_ = std::make_shared<Spool>();
    pages_.push_back(spool_->put({reinterpret_cast<const char*>(last_.data()), kPageItems * sizeof(Item)}));
    last_.clear();
  }

  /// Throws std::out_of_range.
  Item at(std::size_t i) const {
    if (i / kPageItems >= pages_.size()) return last_.at(i - pages_.size() * kPageItems);
    Item item;
    read(pages_[i / kPageItems] + i % kPageItems * sizeof(Item), &item, 1);
    return item;
  }

  /// It reads a page at a time, and so is quicker than at().
  template <class Visit>
  void for_each(const Visit& visit) const {
    std::vector<Item> page(pages_.empty() ? 0 : kPageItems);
    for (const std::uint64_t place : pages_) {
      read(place, page.data(), kPageItems);
      for (const Item& item : page) visit(item);
    }
    for (const Item& item : last_) visit(item);
  }

 private:
  void read(std::uint64_t place, Item* items, std::size_t count) const {
    const std::string bytes = spool_->get(place, count * sizeof(Item));
    std::memcpy(items, bytes.data(), bytes.size());
  }

  std::shared_ptr<Spool> spool_;
  std::vector<std::uint64_t> pages_;  // These are their places in the spool.
  std::vector<Item> last_;
};

}  // namespace mcsim
