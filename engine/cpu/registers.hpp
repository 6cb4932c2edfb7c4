// Hands out registers. Only vectors are large enough to be worth reusing.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/cpu/analysis.hpp"
#include "engine/cpu/machine.hpp"

namespace mcsim::cpu {

class Registers {
 public:
  Register constant(double value) {
    const auto [at, is_new] = constants_.try_emplace(std::bit_cast<std::uint64_t>(value), scalars_.size());
    if (is_new) scalars_.push_back(value);
    return {Bank::Scalars, at->second};
  }

  /// A register that is free from now up to that line. One that is kept forever has never been in use either.
  Register take(Bank bank, int last_line) {
    if (bank == Bank::Masks) return {bank, masks_++};
    if (bank == Bank::Scalars) {
      scalars_.push_back(0);
      return {bank, static_cast<int>(scalars_.size()) - 1};
    }
    Register taken{bank, vectors()};
    if (free_.empty() || last_line == kForever) {
      holders_.push_back(0);
    } else {
      taken.index = free_.back();  // the latest is the likeliest to be in the cache
      free_.pop_back();
    }
    return hold(taken, last_line);
  }

  /// Keeps a register up to that line at least.
  Register hold(Register held, int last_line) {
    if (held.bank != Bank::Vectors) return held;
    ++holders_[held.index];
    leases_.emplace(last_line, held.index);
    return held;
  }

  /// Frees those that no later line needs.
  void release(int line) {
    for (; !leases_.empty() && leases_.top().first <= line; leases_.pop()) {
      if (--holders_[leases_.top().second] == 0) free_.push_back(leases_.top().second);
    }
  }

  const std::vector<double>& scalars() const { return scalars_; }
  int vectors() const { return static_cast<int>(holders_.size()); }
  int masks() const { return masks_; }

 private:
  using Lease = std::pair<int, int>;  // last line, vector

  std::vector<double> scalars_;
  std::unordered_map<std::uint64_t, int> constants_;
  int masks_ = 0;
  std::vector<int> holders_, free_;
  std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases_;
};

}  // namespace mcsim::cpu
