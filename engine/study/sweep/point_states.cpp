#include "engine/study/sweep/point_states.hpp"

#include <utility>
#include <vector>

#include "base/hash.hpp"

namespace mcsim {

void stored_fields(Archive& archive, PointStates::Entry& x) {
  archive.field("point", x.point);
  if (!x.state) x.state = std::make_shared<std::string>();
  archive.field("state", *x.state);
  archive.field("paths", x.paths);
}

namespace {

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

std::optional<StoredFile> PointStates::find(std::uint64_t point) const {
  const std::string key = hash_of_point(points_.parameters_at(point));
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) return {};
  return StoredFile{.paths = found->second.paths, .payload = *found->second.state};
}

void PointStates::keep(std::uint64_t point, StoredFile state) {
  const std::string key = hash_of_point(points_.parameters_at(point));
  state.payload.shrink_to_fit();
  restore({{key, std::make_shared<std::string>(std::move(state.payload)), state.paths}});
}

PointStates::List PointStates::list() const {
  const std::lock_guard lock(mutex_);
  List list;
  list.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) list.push_back(entry);
  return list;
}

void PointStates::restore(const List& list) {
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : list) {
    Entry& kept = entries_[entry.point];
    bytes_ += entry.state->size() - (kept.state ? kept.state->size() : 0);
    kept = entry;
  }
}

}  // namespace mcsim
