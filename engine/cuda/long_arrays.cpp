#include "engine/cuda/long_arrays.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <span>

#include "models/ir/cost.hpp"

namespace mcsim::cuda {
namespace {

/// A thread has registers for about this many elements.
constexpr int kMostHeldElements = 100;

/// Estimates, in the units of ir::work_of(), what a path spends on each array if that is far.
class FarCosts {
 public:
  explicit FarCosts(const ir::Program& program) : program_(program), is_common_(program.temps.size()) {
    const bool has_steps = !program.step.empty();
    const double once = has_steps ? 1.0 / kAssumedSteps : 1;
    add(program.init, once);
    add(program.step, 1);
    add(program.finish, once);
    work_ = once * (work_of(program.init) + work_of(program.finish)) + work_of(program.step);
  }

  double of(int array) const { return costs_.contains(array) ? costs_.at(array) : 0; }
  /// This is the cost of all else.
  double work() const { return work_; }

 private:
  static constexpr double kAssumedSteps = 32, kShareOfBranch = 0.25;
  /// The lanes of a warp read one line if they have the same index, and otherwise a piece of many.
  static constexpr double kCommonAccess = 48, kScatteredAccess = 8 * kCommonAccess;
  /// An element that finds no register is written to memory again, and read at each use.
  static constexpr double kSpilledElement = 32 * kCommonAccess;

  bool is_common(ir::Operand x) const { return is_uniform(program_, x) || is_common_[x.temp]; }

  void add(const ir::Block& block, double times) {
    using enum ir::Statement::Kind;
    for (const ir::Statement& s : block) {
      const bool is_own = (s.kind == Load || s.kind == Store) && !program_.arrays[s.target].shared;
      if (is_own) costs_[s.target] += times * (is_common(s.operands[0]) ? kCommonAccess : kScatteredAccess);
      if (is_own && s.kind == Load && s.operands[0].is_literal() && ++fixed_loads_[s.target] > kMostHeldElements)
        costs_[s.target] += times * kSpilledElement;
      if (s.kind == Loop || s.kind == StepIndex) is_common_[s.result] = true;
      if (s.kind == Compute || (s.kind == Load && !is_own))
        is_common_[s.result] = std::ranges::all_of(s.operands, [&](ir::Operand x) { return is_common(x); });
      add(s.body, times * (s.kind == Loop ? likely_turns(s) : kShareOfBranch));
      add(s.otherwise, times * kShareOfBranch);
    }
  }

  const ir::Program& program_;
  std::vector<bool> is_common_;  // by temporary
  std::map<int, double> costs_;
  std::map<int, int> fixed_loads_;
  double work_ = 0;
};

ArrayPool pool_of(const ir::Program& program, std::span<const int> arrays) {
  ArrayPool pool;
  for (const int id : arrays) {
    pool.offsets[id] = pool.elements;
    pool.elements += program.arrays[id].size;
  }
  return pool;
}

int paths_that_fit(std::int64_t elements, ArrayRoom room) {
  return static_cast<int>(room.bytes / (std::max<std::int64_t>(elements, 1) * static_cast<int>(sizeof(double))));
}

/// Each path is a lane. With too few warps, a multiprocessor idles while they wait for their own results.
std::size_t near_count_for_lanes(const ir::Program& program, const std::vector<int>& arrays, const FarCosts& costs,
                                 ArrayRoom room) {
  constexpr double kAmpleWarps = 12, kLeastGain = 1.4;
  double far_cost = 0;
  for (const int id : arrays) far_cost += costs.of(id);
  // Near arrays take their room from the cache of the tables, so they must promise a clear gain.
  double least_cost = (costs.work() + far_cost) / kLeastGain;
  std::size_t best = 0;
  std::int64_t elements = 0;
  for (std::size_t count = 1; count <= arrays.size(); ++count) {
    elements += program.arrays[arrays[count - 1]].size;
    far_cost -= costs.of(arrays[count - 1]);
    const int warps = paths_that_fit(elements, room) / kWarp;
    if (warps == 0) break;
    const double cost = (costs.work() + far_cost) * std::max(1.0, kAmpleWarps / warps);
    if (cost >= least_cost) continue;
    least_cost = cost;
    best = count;
  }
  return best;
}

std::size_t near_count_for_teams(const ir::Program& program, const std::vector<int>& arrays, ArrayRoom room) {
  constexpr int kLeastPaths = 16;
  std::size_t count = 0;
  for (std::int64_t elements = 1; count < arrays.size(); ++count) {
    elements += program.arrays[arrays[count]].size;
    if (paths_that_fit(elements, room) < kLeastPaths) break;
  }
  return count;
}

}  // namespace

LongArrays place_long_arrays(const ir::Program& program, std::vector<int> arrays, bool has_teams, ArrayRoom room) {
  if (arrays.empty()) return {};
  const FarCosts costs(program);
  std::ranges::stable_sort(arrays, std::greater(), [&](int id) { return costs.of(id) / program.arrays[id].size; });
  const std::size_t near_count =
      has_teams ? near_count_for_teams(program, arrays, room) : near_count_for_lanes(program, arrays, costs, room);
  LongArrays places{.near = pool_of(program, std::span(arrays).first(near_count)),
                    .far = pool_of(program, std::span(arrays).subspan(near_count))};
  if (near_count == 0) {
    if (has_teams) places.team = kWarp;
    return places;
  }
  // An odd length puts the same element of neighbouring teams in different banks.
  if (has_teams) places.near.elements |= 1;
  const int paths = paths_that_fit(places.near.elements, room);
  if (has_teams) {
    // Every lane of a team repeats most of the work, so teams are no larger than it takes to fill the multiprocessor.
    constexpr int kLeastTeam = 16, kAmpleThreads = 16 * kWarp;
    places.team =
        std::clamp(static_cast<int>(std::bit_ceil(static_cast<unsigned>(kAmpleThreads / paths))), kLeastTeam, kWarp);
  }
  places.block_threads = std::clamp(paths * places.team / kWarp, 1, room.most_warps) * kWarp;
  return places;
}

std::map<int, std::int64_t> find_reread_loads(const ir::Block& block, const ArrayPool& near) {
  using enum ir::Statement::Kind;
  struct Element {
    int array = 0, stores_before = 0, uses = 0;
    std::int64_t place = 0;
  };
  std::map<int, Element> loaded;  // by temporary
  std::map<int, int> stores;      // by array
  for (const ir::Statement& s : block) {
    const auto count_store = [&](const ir::Statement& x) { stores[x.target] += x.kind == Store ? 1 : 0; };
    const auto count_uses = [&](const ir::Statement& user) {
      for (const ir::Operand x : user.operands) {
        const auto found = loaded.find(x.temp);
        if (found == loaded.end()) continue;
        ++found->second.uses;
        if (stores[found->second.array] != found->second.stores_before) loaded.erase(found);
      }
    };
    const std::span whole(&s, 1);
    ir::for_each_statement(whole, count_store);
    ir::for_each_statement(whole, count_uses);
    if (s.kind != Load || !near.has(s.target) || !s.operands[0].is_literal()) continue;
    loaded[s.result] = {s.target, stores[s.target], 0,
                        near.offsets.at(s.target) + static_cast<int>(s.operands[0].number)};
  }
  // The elements with the most uses stay in registers.
  std::vector<std::pair<int, int>> by_uses;
  by_uses.reserve(loaded.size());
  for (const auto& [temp, element] : loaded) by_uses.emplace_back(element.uses, temp);
  std::ranges::sort(by_uses, std::greater());
  std::map<int, std::int64_t> places;
  for (std::size_t i = kMostHeldElements; i < by_uses.size(); ++i)
    places[by_uses[i].second] = loaded[by_uses[i].second].place;
  return places;
}

}  // namespace mcsim::cuda
