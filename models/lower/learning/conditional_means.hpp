// The `conditional_means` section. Until one is learnt, it takes the value that its `of` has so far.
#pragma once

#include <deque>
#include <memory>

#include "models/lower/learning/site.hpp"

namespace mcsim {

class ConditionalMeans {
 public:
  /// A mean takes its new value as late in the instant as its readers allow, so that it knows the most.
  enum class Turn { BeforeEvents, BeforeDecisions, Last };

  /// Adds to finish, whose clock is `end`. Throws InputError.
  ConditionalMeans(Lowering& lowering, const std::shared_ptr<const Clock>& end);

  /// Updates the means of this turn that are due. `after_change` follows each, unless it is empty.
  void emit(Turn turn, const Moment& now, const ir::Builder::Emit& after_change);

 private:
  struct Entry {
    Entry(Lowering& lowering, int place, std::vector<Expr> visible);

    int index;
    Turn turn = Turn::Last;
    ObserverList observers;
    OccasionSite site;
    Sight sight;
  };

  ir::Value value_of(Entry& entry, const Moment& now, ir::Value own) const;
  void assign(const Entry& entry, ir::Value value) const;

  Lowering& lowering_;
  std::deque<Entry> entries_;  // Each comes after those that it depends on.
};

}  // namespace mcsim
