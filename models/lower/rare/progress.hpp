// Progress is a number that grows as a path nears its rare event. It only guides the paths, so a poor one costs time
// and never biases an estimate. Unless the scenario gives it, it is worked out from the output's expression.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "models/lower/rare/target.hpp"
#include "models/lower/time/path_functions.hpp"

namespace mcsim {

/// A path has this progress once its event is certain, and the negative of it once the event is ruled out.
inline constexpr double kFullProgress = 1e300;

class ProgressTracer {
 public:
  /// It goes after the outputs and before the step. Throws InputError if there is no progress to be found.
  ProgressTracer(Lowering& lowering, const std::vector<OutputLayout>& outputs, std::shared_ptr<const Clock> end);

  // Each emits a Trace of the kind Progress.
  void emit_at_start(const std::shared_ptr<const Clock>& clock);
  void emit_after_step(const std::shared_ptr<const Clock>& clock);
  /// It must come before the outputs, so that it sees the draws that they will make.
  void emit_at_end();

 private:
  using Found = std::optional<Tensor>;

  void emit(const std::shared_ptr<const Clock>& clock, bool may_draw);
  Found whole(const std::shared_ptr<const Clock>& clock);
  Found of_tail(const Expr& value);
  /// Gives the progress towards the expression's being other than 0, or towards its being 0 if not `is_wanted`.
  Found towards(const Expr& expr, bool is_wanted);
  Found of_name(const Expr& name, bool is_wanted);
  Found of_call(const Expr& call, bool is_wanted);
  Found of_comparison(const Expr& comparison, bool is_wanted);
  Found of_guards(const std::function<bool(const Stmt&)>& is_guarded);
  Found of_flag(const Expr& name, bool takes_any_value);
  Found latched(const Expr& condition, bool is_wanted, const Found& approach);
  Found joined(ir::Op op, const Found& a, const Found& b);
  const Expr& behind_lets(const Expr& expr) const;
  bool draws(const Expr& expr) const;
  Tensor value_of(const Expr& expr);

  Lowering& lowering_;
  const RareTarget target_;
  const Output& output_;
  const std::shared_ptr<const Clock> end_;
  const int probe_;
  ObserverList own_observers_;
  Context context_;
  bool is_at_start_ = true, is_in_guards_ = false;
  int depth_ = 0, visits_ = 0;
  std::map<const Expr*, Place> held_at_start_;
};

}  // namespace mcsim
