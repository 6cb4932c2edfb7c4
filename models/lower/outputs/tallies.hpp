// The `tallies` section, and the statement that scores them.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

class Tallies {
 public:
  explicit Tallies(Lowering& lowering) : lowering_(lowering) {}

  /// Evaluates and checks the ranges, bins and edges.
  void prepare();
  const std::vector<TallyLayout>& layouts() const { return layouts_; }

  void score(const Stmt& statement, const Context& context);

  /// Returns a warning for each tally that no statement has scored.
  std::vector<std::string> warnings() const;

 private:
  /// An axis as the paths see it. Only an uneven one has an array of edges.
  struct Bounds {
    ir::Value low, high;
    std::optional<ir::ArrayId> edges;
  };

  void add_even_axes(const Expr& ranges, const Expr& bins);
  void add_uneven_axes(const Expr& edges);

  Lowering& lowering_;
  std::vector<TallyLayout> layouts_;
  std::vector<std::vector<Bounds>> bounds_;
  std::vector<bool> scored_;
};

}  // namespace mcsim
