// What a decision or a conditional mean sees of the path at one of its times.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/lower/learning/occasions.hpp"
#include "models/lower/time/path_functions.hpp"

namespace mcsim {

/// It is a place in the path where an occasion may come.
struct Moment {
  std::shared_ptr<const Clock> clock;
  const ir::Block* observers = nullptr;  ///< The path functions take in this time with these, after the occasion.
  bool is_start = false;
};

class Sight {
 public:
  /// It is the expression whose mean matters: the output of a decision, or the `of` of a conditional mean.
  struct Target {
    const Expr& value;
    std::string entry;
    ObserverList& observers;
    double sign = 1;

    bool is_output() const { return entry.starts_with("outputs."); }
  };
  struct View {
    ir::Value discount = 1;
    std::vector<ir::Value> features;
    bool knows_gain = false, draws = false;
  };

  /// Starts the observers that it needs, so it must go before the step is lowered. Throws InputError.
  Sight(Lowering& lowering, const Named& owner, Target target, std::vector<Expr> visible,
        const std::optional<Expr>& discount, std::vector<Expr> hidden = {});
  Sight(const Sight&) = delete;
  Sight& operator=(const Sight&) = delete;

  const std::vector<Feature>& features() const { return features_; }
  /// Changes nothing on the path. `act` emits what acting does, and is empty for a conditional mean.
  View emit(const Moment& now, const ir::Builder::Emit& act = {});
  ir::Value emit_target(const std::shared_ptr<const Clock>& clock) const;

 private:
  Context context_at(const std::shared_ptr<const Clock>& clock, ObserverList& observers) const;
  ir::Value emit_discount(const Moment& now) const;
  std::vector<ir::Value> emit_visible(const std::shared_ptr<const Clock>& clock);

  Lowering& lowering_;
  Target target_;
  const std::vector<Expr> visible_, hidden_;
  const std::optional<Expr>& discount_;
  ObserverList observers_;
  std::vector<Feature> features_;
};

}  // namespace mcsim
