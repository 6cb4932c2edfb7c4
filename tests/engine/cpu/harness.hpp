// Runs a program on each SIMD form that this processor has.
#pragma once

#include <utility>
#include <vector>

#include "engine/cpu/cpu_backend.hpp"
#include "tests/support/random_program.hpp"

namespace mcsim::test {

inline std::vector<cpu::Simd> simd_forms() {
  std::vector<cpu::Simd> forms = {cpu::Simd::Portable, cpu::Simd::Avx2, cpu::Simd::Avx512};
  std::erase_if(forms, [](cpu::Simd simd) { return simd > cpu::widest_simd(); });
  return forms;
}

/// A job, with what it refers to.
struct OwnedJob {
  explicit OwnedJob(ir::Program source, bool skip_failures = true, Folds folds = {})
      : program(std::move(source)), job{program,       setup,           42, tally_scales_for(program),
                                        skip_failures, std::move(folds)} {
    setup.run_setup();
  }

  Totals on(cpu::Simd simd, PathRange range) const {
    return cpu::prepare(job, simd)()->run(range, std::atomic<bool>(false)).value_or(Totals{});
  }

  ir::Program program;
  ir::Evaluator setup{program};
  Job job;
};

}  // namespace mcsim::test
