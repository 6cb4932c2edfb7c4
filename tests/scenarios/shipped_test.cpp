// The examples, the library, the benchmarks and the validation suites.
#include <cstdlib>
#include <map>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/cuda/cuda_backend.hpp"
#include "engine/result/findings.hpp"
#include "models/ir/optimise.hpp"
#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/catch.hpp"
#include "validation/validate.hpp"

namespace mcsim::testing {
namespace {

/// A file's own paths, or as many as take about `operations` if that is fewer.
std::uint64_t affordable_paths(const Model& model, double operations) {
  const LoweredModel lowered = lower(model);
  // A precision ends the run by itself, and fails the validation if the paths run out first.
  if (std::ranges::any_of(model.outputs, [](const Output& o) { return o.precision.has_value(); }))
    return lowered.run.paths;
  ir::Evaluator evaluator(lowered.program);
  constexpr int kTried = 8;
  double steps = 0;
  for (int path = 0; path < kTried; ++path) steps += 1 + static_cast<double>(evaluator.run_path(0, path).steps);
  const double each = steps / kTried * 30 + 1000;
  const std::uint64_t least = each < 2e5 ? 2048 : 256;  // a path of a large network has 1e4 events or more
  return std::min(lowered.run.paths, static_cast<std::uint64_t>(operations / each) / 64 * 64 + least);
}

}  // namespace

// The quick tier. `mcsim validate validation/suites` is the full one.
TEST_CASE("every shipped scenario meets its expectations and agrees with the reference", "[shipped][slow]") {
  const auto files = shipped_scenarios();
  for (const std::string& file : files) {
    const Model model = read_model(file);
    // Learning the way to a rare event in time takes seconds, however few the paths.
    if (model.rare && !model.state.empty()) continue;
    const RunOptions options{.paths = affordable_paths(model, 2e8), .backend = "cpu"};
    for (const validation::Check& check : validation::validate(model, {options, 1e-3 / files.size(), 5e6})) {
      CAPTURE(file, check.kind, check.subject, check.observed, check.expected, check.note);
      CHECK(check.verdict != validation::Verdict::Failed);
    }
  }
}

TEST_CASE("every shipped scenario compiles for the GPU", "[shipped][nvrtc][slow]") {
  if (!cuda::has_compiler()) {
    WARN("skipped: this build has no NVRTC");
    return;
  }
  for (const std::string& file : shipped_scenarios()) {
    CAPTURE(file);
    CHECK(cuda::emit_ptx(ir::optimise(lower(read_model(file)).program)).find(".entry") != std::string::npos);
  }
}

// A change here changes users' results: it needs a new kStream, unless it corrects a wrong one.
TEST_CASE("the stored digests hold on each instruction set and thread count", "[shipped]") {
  std::istringstream stored(content_of("tests/scenarios/digests.txt"));
  int files = 0;
  for (std::string expected, file; stored >> expected >> file; ++files) {
    const Model model = read_model(file);
    for (const auto& [simd, threads] : {std::pair{"portable", 2}, {"avx2", 7}, {"avx512", 1}}) {
      CAPTURE(file, simd, threads);
      setenv("MCSIM_SIMD", simd, 1);
      CHECK(digest(run(model, {.paths = 20011, .backend = "cpu", .threads = threads})) == expected);
    }
  }
  unsetenv("MCSIM_SIMD");
  CHECK(files >= 3);
}

}  // namespace mcsim::testing
