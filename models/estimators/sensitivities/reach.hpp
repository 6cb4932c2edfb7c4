// What a parameter reaches in a program, and whether continuously. A pathwise derivative is the derivative of the mean
// only where each path's value is continuous in the parameter (Glasserman 2004, section 7.2.2).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/estimators/sensitivities/direction.hpp"

namespace mcsim::estimators {

/// It is a set of the ways in which a move reaches a value.
enum class Reach : std::uint8_t {
  None = 0,
  Slope = 1,  ///< The value moves continuously, through operations that have tangents.
  Host = 2,   ///< Part of that goes through numbers that the lowering worked out, which have no tangents.
  Steps = 4,  ///< It may jump where a comparison that the user wrote turns.
  Rough = 8,  ///< It may jump in some other way.
};

inline Reach operator|(Reach a, Reach b) { return static_cast<Reach>(static_cast<int>(a) | static_cast<int>(b)); }
inline Reach operator&(Reach a, Reach b) { return static_cast<Reach>(static_cast<int>(a) & static_cast<int>(b)); }
inline bool has(Reach reach, Reach any_of) { return (reach & any_of) != Reach::None; }

struct Reaches {
  std::vector<Reach> temps, columns;
  std::vector<bool> moves_given;  ///< It says for each column whether the paths that count it may change.
};

/// `neighbours` are the same model with the directions moved a little. They show which constants the host derived from
/// those, and which tests of parameters alone stay as they are.
Reaches find_reach(const LoweredModel& model, std::span<const Direction> directions,
                   std::span<const LoweredModel> neighbours);

}  // namespace mcsim::estimators
