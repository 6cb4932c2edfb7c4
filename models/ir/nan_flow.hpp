// Where a NaN goes, for the passes that remove checks.
#pragma once

#include <functional>
#include <vector>

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// Whether the result is a NaN whenever an operand is.
bool passes_nan_on(Op op);

/// The operation behind each temporary. The program's statements must stay where they are while it lives.
class NanFlow {
 public:
  /// Says whether the temporary is news, so that its own operands are worth a visit.
  using Visit = std::function<bool(int temp)>;

  explicit NanFlow(const Program& program);

  /// Null unless a Compute gives it.
  const Statement* computation(Operand operand) const;
  /// Whether it is a Fail on an Unordered.
  bool is_nan_check(const Statement& statement) const;

  /// Visits the value, and nearby values whose NaN would reach it.
  void visit_sources(Operand value, const Visit& visit, int depth = 0) const;
  /// Likewise for values that cannot be a NaN if the flag has this truth.
  void visit_numbers(Operand flag, bool truth, const Visit& visit, int depth = 0) const;

 private:
  std::vector<const Statement*> computations_;
};

}  // namespace mcsim::ir
