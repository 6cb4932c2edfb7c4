#include "engine/study/sweep/point_states.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "base/hash.hpp"

namespace mcsim {

namespace {

struct StoredState {
  std::string point, state;
  std::uint64_t paths = 0;
};

void stored_fields(Archive& archive, StoredState& x) {
  archive.field("point", x.point);
  archive.field("state", x.state);
  archive.field("paths", x.paths);
}

void put_formula(Archive& archive, const Expr& expr) {
  double number = expr.number;
  auto kind = static_cast<int>(expr.kind);
  std::string name = expr.name;
  std::size_t items = expr.args.size();
  archive.value(number);
  archive.value(kind);
  archive.value(name);
  archive.value(items);
  for (const Operator op : expr.ops) {
    kind = static_cast<int>(op);
    archive.value(kind);
  }
  for (const Expr& item : expr.args) put_formula(archive, item);
}

/// The points of a sweep differ only in their parameters.
std::string hash_of_point(const std::vector<Parameter>& parameters) {
  Archive archive;
  for (const Parameter& parameter : parameters) put_formula(archive, parameter.value.expr);
  return hash_text(archive.text());
}

}  // namespace

std::optional<std::size_t> PointStates::restored_entry(const std::string& key) const {
  const std::size_t hash = std::hash<std::string>()(key);
  auto found = std::ranges::lower_bound(restored_, std::pair(hash, std::size_t{0}));
  for (; found != restored_.end() && found->first == hash; ++found) {
    const std::size_t number = found->second;
    const Entry entry = list_.entries.at(number);
    if (!list_.is_replaced[number] && spool_.get(entry.place, entry.key_bytes) == key) return number;
  }
  return {};
}

std::optional<StoredFile> PointStates::find(std::uint64_t point) const {
  if (restored_.empty()) return {};
  const std::string key = hash_of_point(points_.parameters_at(point));
  std::unique_lock lock(mutex_);
  const std::optional<std::size_t> number = restored_entry(key);
  if (!number) return {};
  const Entry entry = list_.entries.at(*number);
  lock.unlock();
  return StoredFile{.paths = entry.paths, .payload = spool_.get(entry.place + entry.key_bytes, entry.state_bytes)};
}

void PointStates::add(const std::string& key, const std::string& state, std::uint64_t paths) {
  list_.entries.push_back({spool_.put(key + state), key.size(), state.size(), paths});
  bytes_ += state.size();
}

void PointStates::keep(std::uint64_t point, const StoredFile& state) {
  const std::string key = hash_of_point(points_.parameters_at(point));
  const std::lock_guard lock(mutex_);
  add(key, state.payload, state.paths);
  if (const std::optional<std::size_t> older = restored_entry(key)) {
    list_.is_replaced[*older] = true;
    bytes_ -= list_.entries.at(*older).state_bytes;
  }
}

PointStates::List PointStates::list() const {
  const std::lock_guard lock(mutex_);
  return list_;
}

void PointStates::List::write(Archive& archive) const {
  if (!archive.has("states", entries.size() > 0)) return;
  archive.list(entries.size(), [&](std::size_t i) {
    if (i < is_replaced.size() && is_replaced[i]) return;
    const Entry entry = entries.at(i);
    const std::string bytes = spool->get(entry.place, entry.key_bytes + entry.state_bytes);
    StoredState stored{bytes.substr(0, entry.key_bytes), bytes.substr(entry.key_bytes), entry.paths};
    archive.value(stored);
  });
}

void PointStates::restore(Archive& archive) {
  if (!archive.has("states", true)) return;
  archive.list(0, [&](std::size_t i) {
    StoredState stored;
    archive.value(stored);
    add(stored.point, stored.state, stored.paths);
    restored_.emplace_back(std::hash<std::string>()(stored.point), i);
  });
  std::ranges::sort(restored_);
  list_.is_replaced.resize(restored_.size());
}

}  // namespace mcsim
