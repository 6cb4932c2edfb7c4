#include <algorithm>
#include <set>

#include "rng/address.hpp"
#include "tests/engine/cpu/harness.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/verified.hpp"

namespace mcsim::test {
namespace {

PathRange range_for(std::uint64_t seed) {
  const std::uint64_t count = 1 + seed * 37 % 300;
  const std::uint64_t firsts[] = {0, 7, (1ULL << 32) - count / 2, (1ULL << 33) - count / 3, rng::kMaxPaths - count};
  return {firsts[seed % 5], count};
}

void check_programs(std::uint64_t first_seed, std::uint64_t count) {
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    CAPTURE(seed);
    const ir::Program program = random_program(seed, seed % 3 == 0 ? 16 : 60);
    const OwnedJob plain(program, true, seed % 2 == 0 ? folds_for(program, seed) : Folds{});
    const OwnedJob optimised(ir::optimise_verified(program), true, plain.job.folds);
    const OwnedJob strict(optimised.program, false);
    const PathRange range = range_for(seed);
    const Totals expected = evaluator_totals(plain.job, range);
    REQUIRE((evaluator_totals(optimised.job, range) == expected));
    for (const cpu::Simd simd : simd_forms()) {
      CAPTURE(cpu::name_of(simd));
      REQUIRE((plain.on(simd, range) == expected));
      REQUIRE((optimised.on(simd, range) == expected));
      REQUIRE((strict.on(simd, range).first_failed == expected.first_failed));
    }
  }
}

TEST_CASE("random programs give the evaluator's totals on every SIMD form") { check_programs(0, 40); }

// The other cases leave out the forms that the processor lacks. This one makes ctest say so.
TEST_CASE("random programs do so on all three SIMD forms", "[avx512]") {
  if (cpu::widest_simd() == cpu::Simd::Avx512) return check_programs(20'000, 5);
  WARN("skipped: this processor runs no form wider than " << cpu::name_of(cpu::widest_simd()));
}

TEST_CASE("many more random programs do", "[slow]") { check_programs(40, 400); }

TEST_CASE("a long search among random programs", "[.]") { check_programs(440, 10'000); }

TEST_CASE("a worker gives the same totals however the range is cut") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const ir::Program program = random_program(seed);
    const OwnedJob owned(program, true, folds_for(program, seed));
    const auto worker = cpu::prepare(owned.job, cpu::widest_simd())();
    const std::atomic<bool> abort = false;
    Totals merged;
    for (const PathRange part : {PathRange{0, 1}, PathRange{1, 699}, PathRange{700, 801}}) {
      merged.merge(worker->run(part, abort).value_or(Totals{}));
    }
    REQUIRE((merged == owned.on(cpu::widest_simd(), {0, 1501})));
  }
}

TEST_CASE("the random programs hold every operation, law and statement") {
  std::set<ir::Op> ops;
  std::set<ir::Law> laws;
  std::set<ir::Statement::Kind> kinds;
  for (std::uint64_t seed = 0; seed < 440; ++seed) {
    const ir::Program program = random_program(seed, seed % 3 == 0 ? 16 : 60);
    ir::for_each_path_statement(program, [&](const ir::Statement& s) {
      kinds.insert(s.kind);
      if (s.kind == ir::Statement::Kind::Compute) ops.insert(s.op);
      if (s.kind == ir::Statement::Kind::Draw) laws.insert(s.law);
    });
  }
#define MCSIM_HAS_OP(id, name, arity) CHECK(ops.contains(ir::Op::id));
#define MCSIM_HAS_LAW(id, name, arity) CHECK(laws.contains(ir::Law::id));
  MCSIM_FUNCTIONS(MCSIM_HAS_OP)
  MCSIM_REJECTION_LAWS(MCSIM_HAS_LAW)
  CHECK(std::ranges::count_if(ops, [](ir::Op op) { return op < ir::Op::Parameter; }) ==
        static_cast<int>(ir::Op::Parameter));
  CHECK(kinds.size() == static_cast<std::size_t>(ir::Statement::Kind::Trace));
}

}  // namespace
}  // namespace mcsim::test
