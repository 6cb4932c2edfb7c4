// In every ordinary lane, a core on a Pack gives the bits of the scalar function.
#include "rng/math.hpp"
#include "tests/rng/math/arguments.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::math_test {
namespace {

/// Each callable takes x and y. Arguments from `usual` must all be ordinary.
template <class Scalar, class Core, class IsOrdinary>
void check_core(const char* name, const Source& usual, Scalar scalar, Core core, IsOrdinary is_ordinary) {
  const Source edge = [values = edges()](Engine& engine) { return values[engine() % values.size()]; };
  const std::vector<Source> sources = {usual, edge, either_sign(binades()), uniform(-800, 800)};
  Engine engine(3);
  for (int i = 0; i < 4000; ++i) {
    rng::Pack x{};
    rng::Pack y{};
    for (int lane = 0; lane < rng::kPackWidth; ++lane) {
      const Source& source = sources[(i + lane) % sources.size()];
      x[lane] = source(engine);
      y[lane] = source(engine);
    }
    const rng::Pack results = core(x, y);
    const auto mask = is_ordinary(x, y);
    for (int lane = 0; lane < rng::kPackWidth; ++lane) {
      const double a = x[lane];
      const double b = y[lane];
      const bool ordinary = is_ordinary(a, b);
      CAPTURE(name, a, b);
      REQUIRE(ordinary == (mask[lane] != 0));
      if ((i + lane) % sources.size() == 0) REQUIRE(ordinary);
      if (!ordinary) continue;
      REQUIRE(!std::isnan(a));
      REQUIRE(same(results[lane], scalar(a, b)));
      REQUIRE(same(core(a, b), scalar(a, b)));
    }
  }
}

#define CHECK_CORE(name, usual, ...)                                                            \
  check_core(                                                                                   \
      #name, usual, [](double x, [[maybe_unused]] double y) { return rng::name(__VA_ARGS__); }, \
      [](auto x, [[maybe_unused]] auto y) { return rng::name##_core(__VA_ARGS__); },            \
      [](auto x, [[maybe_unused]] auto y) { return rng::name##_is_ordinary(__VA_ARGS__); })

TEST_CASE("the short form of exp has the same bits wherever it applies", "[math]") {
  Engine engine(4);
  int small = 0;
  for (const Source& source : {uniform(-0.4, 0.4), either_sign(binades())}) {
    for (int i = 0; i < 20'000; ++i) {
      const double x = source(engine);
      if (!rng::exp_is_small(x)) continue;
      ++small;
      REQUIRE(same(rng::exp_of_small(x), rng::exp(x)));
    }
  }
  CHECK(small > 20'000);
  CHECK_FALSE(rng::exp_is_small(rng::not_a_number()));
}

TEST_CASE("packs and scalars agree", "[math]") {
  CHECK_CORE(exp, uniform(-700, 700), x);
  CHECK_CORE(expm1, uniform(-2, 2), x);
  CHECK_CORE(log, binades(0x1p-1022), x);
  CHECK_CORE(log1p, uniform(-0.99, 2), x);
  CHECK_CORE(pow, uniform(0.01, 20), x, y);
  CHECK_CORE(sin, uniform(-1e6, 1e6), x);
  CHECK_CORE(cos, uniform(-1e6, 1e6), x);
  CHECK_CORE(norm_cdf, uniform(-36, 9), x);
  CHECK_CORE(norm_ppf, uniform(0.0005, 0.9995), x);
}

}  // namespace
}  // namespace mcsim::math_test
