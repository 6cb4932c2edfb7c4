// Which cards are chosen, and how long their launches may be.
#include "engine/cuda/launch_pace.hpp"
#include "tests/engine/cuda/gpu_fixture.hpp"

namespace mcsim::test {
namespace {

std::vector<int> choice_among(std::vector<cuda::Device> cards) {
  for (std::size_t i = 0; i < cards.size(); ++i) cards[i].index = static_cast<int>(i);
  return cuda::fastest_cards(cards, 75);
}

TEST_CASE("the cards that are fastest in double precision are chosen, if they are new enough") {
  const cuda::Device v100{0, "V100", 70, 0, 80, 1'530'000, 2};
  const cuda::Device t4{0, "T4", 75, 0, 40, 1'590'000, 32};
  const cuda::Device a30{0, "A30", 80, 0, 56, 1'440'000, 2};
  const cuda::Device a100{0, "A100", 80, 0, 108, 1'410'000, 2};
  const cuda::Device rtx4090{0, "RTX 4090", 89, 0, 128, 2'520'000, 64};
  const cuda::Device h100{0, "H100", 90, 0, 132, 1'980'000, 2};
  CHECK(choice_among({rtx4090, a30}) == std::vector{1});
  CHECK(choice_among({t4, a30, a100, a100}) == std::vector{2, 3, 1});
  CHECK(choice_among({a100, h100, rtx4090, h100}) == std::vector{1, 3});
  CHECK(choice_among({v100, t4}) == std::vector{1});
  CHECK_THROWS_WITH(choice_among({v100}), "the V100 has compute capability 7.0, and this mcsim needs 7.5 or later");
}

TEST_CASE("launches start small and stay short only on a card with a watchdog") {
  cuda::LaunchPace unbounded({.multiprocessors = 20});
  unbounded.note(1000, 60);
  CHECK(unbounded.most_paths() > 1ULL << 48);

  cuda::LaunchPace pace({.multiprocessors = 20, .has_watchdog = true});
  CHECK(pace.most_paths() == 20UL * 256);
  const auto settled_seconds = [&](double rate) {
    for (int launch = 0; launch < 10; ++launch) {
      pace.note(pace.most_paths(), static_cast<double>(pace.most_paths()) / rate);
      pace.note(3, 1e-4);  // This is the end of a range.
      REQUIRE(static_cast<double>(pace.most_paths()) / rate <= 0.25);
    }
    return static_cast<double>(pace.most_paths()) / rate;
  };
  CHECK(settled_seconds(1e8) > 0.24);
  CHECK(settled_seconds(1e6) > 0.24);
  pace.note(pace.most_paths(), 1e3);
  CHECK(pace.most_paths() == 20UL * 256);
}

TEST_CASE("a card with a watchdog gives the same totals", "[gpu]") {
  if (!has_gpu()) return;
  cuda::Device card = cuda::devices().front();
  CHECK(card.architecture >= cuda::least_architecture());
  CHECK((card.multiprocessors > 0 && card.clock_kilohertz > 0 && card.singles_a_double >= 2));
  card.has_watchdog = true;
  card.multiprocessors = 1;
  const ir::Program program = static_program(1, [](ir::Builder& b) { b.record(0, uniform_of_path(b)); });
  ir::Evaluator setup(program);
  setup.run_setup();
  const Job job{program, setup, 7};
  const std::atomic<bool> never = false;
  CHECK((cuda::make_worker(job, card)->run({3, 100'003}, never) == evaluator_totals(job, {3, 100'003})));
  const std::vector<SmallJob> jobs(40, {job, 100});
  const Totals expected = evaluator_totals(job, {0, 100});
  for (const std::optional<Totals>& got : cuda::make_shared_launches(card)->run(jobs, never)) CHECK((got == expected));
}

}  // namespace
}  // namespace mcsim::test
