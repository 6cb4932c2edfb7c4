// The `decisions` section, under the rule that the model has learnt so far.
#pragma once

#include <deque>
#include <memory>

#include "models/lower/learning/site.hpp"

namespace mcsim {

class Decisions {
 public:
  /// Throws InputError.
  explicit Decisions(Lowering& lowering);

  /// Tests the decisions that are due, in file order. `after_acting` follows each that fires and does not stop.
  void emit(const Moment& now, const ir::Builder::Emit& after_acting);

 private:
  std::vector<double> times_of(const Decision& decision) const;
  void choose(int index, const Moment& now, ir::Value own);
  ir::Value margin_of(int index, ir::Value own, const Sight::View& view) const;
  ir::Value outlook_of(int index, ir::Value own, ir::Value is_eligible, ir::Value margin,
                       const Sight::View& view) const;
  void act(int index, const Moment& now, const ir::Builder::Emit& afterwards) const;

  Lowering& lowering_;
  std::deque<OccasionSite> sites_;
  std::deque<Sight> sights_;
  ir::Variable choice_;
  std::shared_ptr<Occasions> occasions_;  // Only a lowering that trains the rule has them.
};

}  // namespace mcsim
