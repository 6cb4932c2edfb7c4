#include "engine/study/sweep/point_states.hpp"

#include "base/hash.hpp"
#include "engine/run/run_store.hpp"

namespace mcsim {

struct PointState {
  std::string point, state;
};

void stored_fields(Archive& archive, PointState& x) {
  archive.field("point", x.point);
  archive.field("state", x.state);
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
std::string hash_of_point(const Model& model) {
  Archive archive;
  for (const Parameter& parameter : model.parameters) put_formula(archive, parameter.value.expr);
  return hash_text(archive.text());
}

}  // namespace

Result PointStates::run_point(const Model& model, RunOptions options) {
  // These are laid out for their paths, so their sums cannot grow.
  if (model.run.multilevel || model.run.sampling == Sampling::LatinHypercube) return run(model, options);
  const std::string point = hash_of_point(model);
  std::unique_lock lock(mutex_);
  const auto found = states_.find(point);
  const std::string stored = found == states_.end() ? "" : found->second;
  const bool has_room = bytes_ < most_bytes_;
  lock.unlock();
  if (stored.empty() && !has_room) return run(model, options);

  std::optional<RunState> start;
  if (!stored.empty()) Archive(stored, source_).value(start.emplace());
  RunStore store(std::move(start), source_, [&](RunState& state) {
    Archive archive;
    archive.value(state);
    const std::lock_guard guard(mutex_);
    std::string& kept = states_[point];
    bytes_ = bytes_ - kept.size() + archive.text().size();
    kept = archive.text();
    ++changes_;
  });
  options.store = &store;
  return run(model, options);
}

void PointStates::store(Archive& archive) {
  const std::lock_guard lock(mutex_);
  std::vector<PointState> list;
  list.reserve(states_.size());
  for (const auto& [point, state] : states_) list.push_back({point, state});
  archive.field("states", list);
  if (!archive.is_reading()) return;
  for (PointState& entry : list) {
    bytes_ += entry.state.size();
    states_[entry.point] = std::move(entry.state);
  }
}

}  // namespace mcsim
