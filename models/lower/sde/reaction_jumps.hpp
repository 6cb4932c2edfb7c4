// The reactions beside an sde. JumpTimes says when each fires, as it does for the jumps of a noise.
#pragma once

#include <optional>
#include <vector>

#include "models/lower/language/names.hpp"
#include "models/lower/reactions/delays.hpp"
#include "models/lower/reactions/network.hpp"

namespace mcsim {

/// Lists the states that stand in the equations of the model's reactions. Throws InputError if the sde moves one.
NameSet species_of(const Model& model);

class ReactionJumps {
 public:
  /// Call it before the state is lowered.
  explicit ReactionJumps(Lowering& lowering) : lowering_(lowering), network_(lowering) {}

  /// This goes in init, after the first events, and before any member below.
  void emit_start();

  const std::vector<RateLaw>& laws() const { return network_.laws(); }
  /// Emits a vector for each law, with the propensities of its members.
  std::vector<Tensor> propensities(const std::shared_ptr<const Clock>& clock) const;

  /// This goes at the start of a piece, which it may shorten.
  void begin_piece() const;
  /// This goes once the time has moved on to the piece's end. It fires this reaction if the Flag is 1, and then all
  /// that is due.
  void end_piece(ir::Value reaction, ir::Value fires) const;

 private:
  ir::Value longest_accurate_piece() const;
  void fire(ir::Value reaction) const;

  Lowering& lowering_;
  Network network_;
  std::optional<Delays> delays_;
};

}  // namespace mcsim
