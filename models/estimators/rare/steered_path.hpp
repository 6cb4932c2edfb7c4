// What the two ways to steer a path share. The path gains a likelihood ratio, and its records wait until that is known.
#pragma once

#include <functional>
#include <optional>

#include "models/ir/copy.hpp"
#include "models/ir/tensor.hpp"
#include "models/lower/lower.hpp"
#include "models/lower/rare/steering.hpp"

namespace mcsim::estimators {

class SteeredPath : public ir::Copy {
 protected:
  /// A path that fails with a weight up to `negligible` only ends, and counts for nothing. Steered paths go where no
  /// plain one ever would, and such a failure is no fault of the model's.
  SteeredPath(ir::Builder& builder, const ir::Program& program, double negligible);

  /// It goes before the first statement of the path.
  void begin_steering();
  /// Emits statements that a negligible failure may leave.
  void guarded(const ir::Builder::Emit& emit);
  /// Records the columns from `kept`, with the weight's column times `factor`. If that is 0, nothing else counts.
  void record_all(const Place& kept, int weight_column, ir::Value factor);
  /// Sites no longer draw in the order that they promised.
  ir::Program take_program();

  ir::Value plain_draw(const ir::Statement& s, const Values& x) { return Copy::rewrite(s, x); }

  virtual ir::Value weight() = 0;
  virtual ir::Value draw(const ir::Statement& s, const Values& x) = 0;
  ir::Value rewrite(const ir::Statement& s, const Values& x) override;

  Place records;
  ir::Variable progress{}, is_dropped{};

 private:
  double negligible_;
  std::optional<ir::Label> way_out_;
};

/// Gives the weight below which a failure is negligible. What is dropped then holds under 1% of the event's chance.
inline double negligible_weight(const Steering& steering) { return 0.01 * steering.chance; }

/// Removes the traces of progress from a block.
void remove_progress(const ir::Program& program, ir::Block& block);

}  // namespace mcsim::estimators
