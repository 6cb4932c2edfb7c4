// Copies of a path cannot help where one draw makes the whole event, as a long flight or a huge claim does. So now and
// then a draw comes from a much wider law, and the path's weight makes up for it.
#pragma once

#include <map>
#include <vector>

#include "models/ir/builder.hpp"
#include "models/lower/rare/steering.hpp"

namespace mcsim::estimators {

/// Tells whether the scenario's own text asks for this draw, which then may be widened. A Brownian increment is not so.
bool is_own_draw(const ir::Program& program, const ir::Statement& draw);
bool is_choice_of_reaction(const ir::Program& program, const ir::Statement& draw);

class WideDraws {
 public:
  struct Drawn {
    ir::Value value;
    ir::Value ratio = 1;  ///< It is the plain density at the value, over the mixed one.
  };

  WideDraws(ir::Builder& out, const ir::Program& source, const Splitting& plan);

  /// `plain` is the statement's own draw, at the step and the visit that `address` starts with.
  Drawn widen(const ir::Statement& draw, const std::vector<ir::Value>& address, ir::Value plain, bool is_at_start);
  bool has_widened() const { return !choosers_.empty(); }

 private:
  ir::Builder& out_;
  const ir::Program& source_;
  const Splitting& plan_;
  std::map<int, int> statements_, choosers_;  // Both go by the source's sites.
};

}  // namespace mcsim::estimators
