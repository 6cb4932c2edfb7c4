// The bounds of a run's whole numbers. They are the same in a scenario, on the command line, in C++ and in Python.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>

#include "rng/address.hpp"

namespace mcsim {

/// Both ends are allowed. The upper one may be left out.
struct WholeBounds {
  std::uint64_t least = 0, most = std::numeric_limits<std::uint64_t>::max();

  constexpr bool has_most() const { return most != WholeBounds{}.most; }
  constexpr bool contains(auto whole) const { return !std::cmp_less(whole, least) && !std::cmp_greater(whole, most); }
};

inline constexpr WholeBounds kPathsBounds{1, rng::kMaxPaths};
inline constexpr WholeBounds kSeedBounds{0, std::numeric_limits<std::uint64_t>::max()};
inline constexpr WholeBounds kThreadsBounds{0, 4096};  ///< 0 asks for one thread a core.
inline constexpr WholeBounds kDeviceBounds{0, 4095};   ///< These bound the number of each GPU in a list.

}  // namespace mcsim
