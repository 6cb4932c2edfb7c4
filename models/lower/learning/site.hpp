// What a decision and a conditional mean share: their times, and the way that they show an occasion to training.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/lower/learning/sight.hpp"
#include "models/lower/time/schedule.hpp"

namespace mcsim {

class OccasionSite {
 public:
  /// The times may come in any order. Throws InputError.
  OccasionSite(Lowering& lowering, std::vector<double> times, const Position& times_at);

  /// Emits `at_occasion` for when the site's next time has come. It is given the Whole that counts the earlier ones.
  void emit(const Moment& now, const std::function<void(ir::Value own)>& at_occasion) const;
  /// Emits a Flag that is 1 if no time is left.
  ir::Value is_over() const { return schedule_.is_over(); }

  /// Lists the occasions of these sites in the order in which a path meets them, and tells each site their numbers.
  static std::vector<Occasions::Occasion> number(const std::vector<OccasionSite*>& sites);
  /// Emits the Trace that occasions.hpp describes, once number() has been called.
  void show(ir::Value own, ir::Value is_eligible, ir::Value margin, ir::Value outlook, const Sight::View& view) const;
  int times() const { return static_cast<int>(times_.size()); }

 private:
  Lowering& lowering_;
  std::vector<double> times_, positions_;
  Schedule schedule_;
  int place_ = 0;
  ir::ArrayId numbers_{};
};

}  // namespace mcsim
