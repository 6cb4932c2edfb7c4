#include "models/ir/optimise.hpp"

#include <vector>

#include "models/ir/passes.hpp"
#include "models/ir/tabulate.hpp"

namespace mcsim::ir {

Program optimise(const Program& program, const PassObserver& after_pass) {
  Program best = program;
  const auto run = [&](std::string_view name, const auto& pass) {
    pass(best);
    if (after_pass) after_pass(name, best);
  };
  const auto tidy = [&] {
    run("simplify", [](Program& p) { p = simplify(p); });
    run("remove_dead_code", remove_dead_code);
  };
  std::vector<bool> number_variables;
  run("expand_tables", expand_tables);
  run("flatten_exits", flatten_exits);
  tidy();
  run("apply_facts", apply_facts);
  tidy();
  run("apply_facts", [&](Program& p) { number_variables = apply_facts(p); });
  run("defer_nan_checks", [&](Program& p) { defer_nan_checks(p, number_variables); });
  run("merge_checks", merge_checks);
  run("use_reciprocals", use_reciprocals);
  tidy();
  const auto run_and_tidy = [&](std::string_view name, bool (*pass)(Program&)) {
    bool has_changed = false;
    run(name, [&](Program& p) { has_changed = pass(p); });
    if (has_changed) tidy();
  };
  run_and_tidy("take_turns_in_twos", take_turns_in_twos);
  run_and_tidy("hoist_from_loops", hoist_from_loops);
  run_and_tidy("fuse_loops", fuse_loops);
  run_and_tidy("defer_dear_branches", defer_dear_branches);
  run_and_tidy("make_index_tables", make_index_tables);
  run("draw_before_branches", draw_before_branches);
  return best;
}

}  // namespace mcsim::ir
