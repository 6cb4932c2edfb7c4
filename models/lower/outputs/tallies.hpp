// The `tallies` section, and the statement that scores them.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

class Tallies {
 public:
  explicit Tallies(Lowering& lowering) : lowering_(lowering) {}

  /// Evaluates and checks the ranges and bins.
  void prepare();
  const std::vector<TallyLayout>& layouts() const { return layouts_; }

  void score(const Stmt& statement, const Context& context);

  /// Returns a warning for each tally that no statement has scored.
  std::vector<std::string> warnings() const;

 private:
  Lowering& lowering_;
  std::vector<TallyLayout> layouts_;
  std::vector<Tensor> ranges_;
  std::vector<bool> scored_;
};

}  // namespace mcsim
