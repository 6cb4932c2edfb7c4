#include <limits>
#include <string>

#include "engine/cuda/plan.hpp"
#include "models/ir/optimise.hpp"
#include "tests/engine/cuda/gpu_fixture.hpp"

namespace mcsim::test {
namespace {

bool holds_text(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

ir::Program scaled_uniform(double scale, int unused_parameters) {
  return static_program(1, [&](ir::Builder& b) {
    for (int i = 0; i < unused_parameters; ++i) b.parameter(0.5 + i);
    b.record(0, uniform_of_path(b, "*/ a user's name") * b.parameter(scale));
  });
}

ir::Program many_exponentials(int count) {
  return static_program(1, [&](ir::Builder& b) {
    ir::Value x = uniform_of_path(b);
    for (int i = 0; i < count; ++i) x = exp(-x);
    b.record(0, x);
  });
}

TEST_CASE("the source depends on neither setup nor the user's text") {
  const std::string source = cuda::emit_source(scaled_uniform(1.25, 0));
  CHECK(source == cuda::emit_source(scaled_uniform(-7.5, 3)));
  CHECK(holds_text(source, "const double t1 = ahead0[slot] * values.reals[0];"));
  CHECK_FALSE(holds_text(source, "user"));
  CHECK_FALSE(holds_text(source, "rng/laws.hpp"));
}

TEST_CASE("literals keep their value and are doubles") {
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto [value, text] = GENERATE(table<double, std::string>({{3, "3.0"},
                                                                  {-0.0, "-0.0"},
                                                                  {0.1, "0.1"},
                                                                  {5e-324, "5e-324"},
                                                                  {1e22, "1e+22"},
                                                                  {kInfinity, "rng::infinity()"},
                                                                  {-kInfinity, "-rng::infinity()"},
                                                                  {kInfinity * 0, "rng::not_a_number()"}}));
  const ir::Program program = static_program(1, [x = value](ir::Builder& b) { b.record(0, x); });
  CHECK(holds_text(cuda::emit_source(program), std::string("record(0, ").append(text).append(");")));
}

TEST_CASE("a large program calls its long functions") {
  CHECK_FALSE(holds_text(cuda::emit_source(many_exponentials(30)), "called_exp("));
  CHECK(holds_text(cuda::emit_source(many_exponentials(500)), "= called_exp(t"));
  CHECK_FALSE(holds_text(cuda::emit_source(many_exponentials(500)), "= rng::exp("));
}

TEST_CASE("a small program computes its draws, and functions of them, ahead") {
  const std::string source = cuda::emit_source(many_exponentials(1));
  CHECK(holds_text(source, "uniforms_ahead("));
  CHECK(holds_text(source, "ahead2[slot] = rng::exp_core(ahead1[slot]);"));
}

/// If there is none, checks that compiling is refused, and says so in the words that ctest takes for a skip.
bool has_nvrtc() {
  if (cuda::has_compiler()) return true;
  REQUIRE_THROWS_AS(cuda::emit_ptx(many_exponentials(1)), BackendError);
  WARN("skipped: this build has no NVRTC");
  return false;
}

TEST_CASE("NVRTC compiles random programs", "[nvrtc][slow]") {
  if (!has_nvrtc()) return;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    const ir::Program program = random_program(seed, 30);
    CHECK(
        holds_text(cuda::emit_ptx(seed % 2 == 0 ? program : ir::optimise(program), 90, seed >= 2), ".entry simulate"));
  }
}

TEST_CASE("a kernel neither fuses products by itself nor adds doubles atomically", "[nvrtc][slow]") {
  if (!has_nvrtc()) return;
  const ir::Program program =
      static_program(1, [](ir::Builder& b) { b.record(0, uniform_of_path(b) * 0.3 + b.parameter(0.7)); });
  // The oldest architecture, and one that this NVRTC cannot know.
  for (const int architecture : {75, 990}) {
    const std::string ptx = cuda::emit_ptx(program, architecture);
    // Only an operation with no rounding mode may be fused later.
    CHECK(holds_text(ptx, "mul.rn.f64"));
    CHECK_FALSE(holds_text(ptx, "mul.f64"));
    CHECK_FALSE(holds_text(ptx, "add.f64"));
  }
  CHECK_THROWS_AS(cuda::emit_ptx(program, 20), BackendError);
}

}  // namespace
}  // namespace mcsim::test
