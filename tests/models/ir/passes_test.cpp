// Every pass leaves a valid program.
#include <set>
#include <string>

#include "models/estimators/antithetic.hpp"
#include "models/estimators/compose.hpp"
#include "models/estimators/coupling.hpp"
#include "models/estimators/experiment.hpp"
#include "models/estimators/stratify.hpp"
#include "models/ir/evaluator.hpp"
#include "models/read/read_model.hpp"
#include "tests/scenarios/files.hpp"
#include "tests/support/random_program.hpp"
#include "tests/support/verified.hpp"

namespace mcsim::testing {
namespace {

void verify_with_estimators(const ir::Program& program) {
  using namespace estimators;
  ir::optimise_verified(program);
  const ir::Program partner = antithetic_partner(program);
  ir::require_valid("antithetic_partner", partner);
  ir::optimise_verified(side_by_side(program, partner), "side_by_side");
}

TEST_CASE("the observer of the optimiser sees each pass") {
  std::set<std::string_view> seen;
  ir::optimise(test::random_program(0), [&](std::string_view pass, const ir::Program&) { seen.insert(pass); });
  CHECK(seen == std::set<std::string_view>{"expand_tables", "flatten_exits", "simplify", "remove_dead_code",
                                           "apply_facts", "defer_nan_checks", "merge_checks", "use_reciprocals",
                                           "take_turns_in_twos", "hoist_from_loops", "fuse_loops",
                                           "defer_dear_branches", "make_index_tables", "draw_before_branches"});
}

TEST_CASE("random programs stay valid through the passes of the optimiser and the estimators") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    const ir::Program program = test::random_program(seed);
    verify_with_estimators(program);
    ir::optimise_verified(estimators::follow_coarser_grid(program, false), "follow_coarser_grid");
    const estimators::PointSet points{seed % 2 == 0 ? Sampling::Sobol : Sampling::LatinHypercube, seed, 64};
    ir::optimise_verified(estimators::stratify(program, estimators::count_draws(program), points), "stratify");
  }
}

TEST_CASE("the finer grid of a pair takes its steps in twos, and keeps its values and failures") {
  const std::string steps = GENERATE("1", "6", "7");
  const ir::Program fine = lower(read_model_text("state: {x: 1}\nstep: x = sqrt(x + normal()) + exp(-t)*uniform()\n"
                                                 "time: {end: 1, steps: " +
                                                 steps + "}\noutputs: {y: x}"))
                               .program;
  const ir::Program pair = estimators::side_by_side(fine, estimators::follow_coarser_grid(fine, false));
  const ir::Program optimised = ir::optimise_verified(pair);
  int roots = 0;
  ir::for_each_path_statement(optimised, [&](const ir::Statement& s) { roots += s.op == ir::Op::Sqrt ? 1 : 0; });
  CHECK(roots == 3);
  ir::Evaluator before(pair), after(optimised);
  std::set<bool> have_failed;
  for (int path = 0; path < 50; ++path) {
    const ir::PathResult expected = before.run_path(1, path), found = after.run_path(1, path);
    REQUIRE(found.failure.has_value() == expected.failure.has_value());
    if (!expected.failure) CHECK(found.columns == expected.columns);
    have_failed.insert(expected.failure.has_value());
  }
  CHECK(have_failed.size() == 2);
}

TEST_CASE("every shipped scenario stays valid through them, with each estimator that it allows", "[slow]") {
  std::vector<std::string> files = shipped_scenarios();
  std::ranges::copy(scenarios_under({"tests/scenarios/pinned"}), std::back_inserter(files));
  const std::vector<std::pair<Sampling, ExperimentOptions>> variants = {
      {Sampling::Random, {.record_inputs = true, .trace = true}},
      {Sampling::Random, {.step_bias = true}},
      {Sampling::Antithetic, {}},
      {Sampling::Sobol, {.paths = 1024}},
      {Sampling::LatinHypercube, {.paths = 1024}}};
  std::vector<int> designed(variants.size());
  for (const std::string& file : files) {
    CAPTURE(file);
    Model model = read_model(file);
    const LoweredModel plain = lower(model);
    verify_with_estimators(plain.program);
    const ExperimentOptions own{.paths = 1024};
    ir::optimise_verified(design_experiment(model, plain, own).model.program, "the scenario's own estimators");
    for (const int level : {0, 2}) {
      if (!measures_step_error(model, plain)) break;
      ir::optimise_verified(design_experiment(model, plain, {.level = level, .is_pair = true}).model.program, "pairs");
    }
    for (std::size_t variant = 0; variant < variants.size(); ++variant) {
      CAPTURE(variant);
      model.run.sampling = variants[variant].first;
      try {
        ir::optimise_verified(design_experiment(model, plain, variants[variant].second).model.program, "the variant");
        ++designed[variant];
      } catch (const InputError&) {  // The scenario does not allow this estimator.
      }
    }
  }
  for (const int count : designed) CHECK(count > std::ssize(files) / 8);
}

}  // namespace
}  // namespace mcsim::testing
