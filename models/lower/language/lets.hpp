// A let is computed once for all the expressions that read it in one state of the path. Its code goes before theirs.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/lower/language/context.hpp"
#include "models/lower/language/names.hpp"

namespace mcsim {

/// Lists the expressions that are about to be lowered.
struct LetReaders {
  std::vector<const Expr*> certain;   ///< Each path that comes here evaluates these.
  std::vector<const Expr*> possible;  ///< A path may skip these.
  std::vector<const Expr*> repeated;  ///< These are evaluated any number of times.
  NameSet changing;                   ///< These states are assigned to in between.
};

class Lets {
 public:
  /// Tells what a let or a function does, with all that it uses.
  struct Traits {
    double cost = 0;           ///< It counts operations roughly, with each let written out wherever it is read.
    bool reads_path = false;   ///< It reads an input or a state.
    bool reads_time = false;   ///< It reads t, dt, step_index or an increment.
    bool looks_back = false;   ///< It calls a path function.
    bool may_not_end = false;  ///< It has a loop whose length the path decides.

    bool is_fixed() const { return !reads_path && !reads_time && !looks_back; }
  };

  explicit Lets(Lowering& lowering) : lowering_(lowering) {}

  /// Emits the lets that these expressions share, and returns a context that knows their values. It serves only for
  /// code that follows in the same block or within it, and only while no other state is assigned to.
  Context shared_by(const LetReaders& readers, const Context& context);
  /// Gives the value of the let that `name` names, and emits it unless the context knows it.
  Tensor read(const Expr& name, const Context& context);

  /// The name is one that Names::reached_by gives.
  const Traits& traits(const std::string& name);
  /// Counts as Traits::cost does, but takes each let for one operation.
  static double own_cost(const Expr& expr);

 private:
  Traits own_traits(const std::string& name);
  Tensor lower(const Expr& name, Context context);
  std::optional<ir::Value> emit_without_failing(const ir::Builder::Emit& emit);
  void defer_failures(ir::Block block, std::optional<ir::Variable>& fault);

  Lowering& lowering_;
  std::map<std::string, Traits> traits_;
  /// These are the failures that wait until a let is read.
  std::shared_ptr<std::vector<ir::Origin>> faults_ = std::make_shared<std::vector<ir::Origin>>();
};

}  // namespace mcsim
