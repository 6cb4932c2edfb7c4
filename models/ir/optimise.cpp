#include "models/ir/optimise.hpp"

#include "models/ir/passes.hpp"

namespace mcsim::ir {

Program optimise(const Program& program) {
  Program simpler = simplify(program);
  defer_nan_checks(simpler);
  remove_dead_code(simpler);
  simpler = simplify(simpler);
  remove_dead_code(simpler);
  return simpler;
}

}  // namespace mcsim::ir
