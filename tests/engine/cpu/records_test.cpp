#include "engine/cpu/records.hpp"

#include <cfloat>
#include <cmath>
#include <random>

#include "engine/cpu/masks.hpp"
#include "engine/cpu/processor.hpp"
#include "tests/engine/cpu/harness.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {
namespace {

void check_fold(std::vector<double> values) {
  Moments expected;
  for (const double x : values) expected.add(x);
  const int size = static_cast<int>(values.size());
  // The second column is the first in reverse, and the third is a batch.
  const SketchPlan plan = plan_sketch(std::span(values).first(size / 2), {{0.001, 0.5}});
  const Folds folds = {.pairs = {{0, 1}}, .sketches = {{0, plan}, {0, coarsened_for_batches(plan), 2}}};
  std::vector<double> batches(size);
  for (int i = 0; i < size; ++i) batches[i] = i % 29;
  PairSums pair;
  for (int i = 0; i < size; ++i) pair.add(values[i], values[size - 1 - i]);
  for (const cpu::Simd simd : simd_forms()) {
    CAPTURE(cpu::name_of(simd));
    cpu::Records records(cpu::kernels_of(simd), 3, cpu::kMaxLanes, folds);
    for (int at = 0; at < size; at += cpu::kMaxLanes) {
      const int count = std::min(size - at, cpu::kMaxLanes);
      double rows[3 * cpu::kMaxLanes] = {};
      std::copy_n(values.begin() + at, count, rows);
      std::copy_n(values.rbegin() + at, count, rows + cpu::kMaxLanes);
      std::copy_n(batches.begin() + at, count, rows + std::ptrdiff_t{2} * cpu::kMaxLanes);
      records.add(rows, cpu::first_lanes(count));
    }
    Totals totals;
    records.take(totals);
    REQUIRE((totals.pairs.front() == pair));
    REQUIRE((totals.sketches.front() == sketch_of(folds.sketches.front().plan, values)));
    REQUIRE((totals.sketches.back() == sketch_of(folds.sketches.back().plan, values, batches)));
    const Moments& folded = totals.columns.front();
    REQUIRE((folded == expected));
    REQUIRE(std::signbit(folded.min) == std::signbit(expected.min));
    REQUIRE(std::signbit(folded.max) == std::signbit(expected.max));
  }
}

TEST_CASE("the fold is exact at every size and spread of values") {
  std::mt19937_64 random(1);
  for (const int top : {-1070, -1022, -1000, -989, -960, -511, 0, 512, 1000, 1023}) {
    for (const int spread : {1, 24, 27, 60, 2100}) {
      CAPTURE(top, spread);
      std::vector<double> values(1 + random() % 2500);
      for (double& x : values) {
        const double fraction = 1 + static_cast<double>(random() >> 12) * 0x1p-52;
        x = std::ldexp(fraction, top - static_cast<int>(random() % spread));
        if (random() % 2 == 0) x = -x;
      }
      check_fold(values);
    }
  }
}

TEST_CASE("the fold is exact at the edges of its window, and for full chunks of the largest values") {
  const double below_two = std::nextafter(2.0, 0.0);
  for (const double x : {DBL_MAX, -DBL_MAX, below_two, -below_two, DBL_MIN, DBL_TRUE_MIN}) {
    check_fold(std::vector<double>(3000, x));
  }
  for (int shift = 20; shift < 30; ++shift) {
    check_fold({below_two, std::ldexp(below_two, -shift), std::ldexp(1 + DBL_EPSILON, -shift), std::ldexp(1, -shift)});
  }
}

TEST_CASE("the fold leaves out NaNs, and a zero is positive") {
  check_fold({});
  check_fold({NAN, NAN});
  check_fold({-0.0, NAN, -0.0});
  check_fold({-0.0, -3, NAN, 0.0});
}

}  // namespace
}  // namespace mcsim::test
