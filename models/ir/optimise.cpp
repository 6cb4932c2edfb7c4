#include "models/ir/optimise.hpp"

#include "models/ir/passes.hpp"

namespace mcsim::ir {

Program optimise(const Program& program) {
  const auto tidied = [](const Program& untidy) {
    Program tidy = simplify(untidy);
    remove_dead_code(tidy);
    return tidy;
  };
  Program best = program;
  flatten_exits(best);
  best = tidied(best);
  apply_facts(best);
  best = tidied(best);
  defer_nan_checks(best, apply_facts(best));
  merge_checks(best);
  use_reciprocals(best);
  return tidied(best);
}

}  // namespace mcsim::ir
