// The kernels that repeat the work of rng/ on packs, and the fused ones, on many more values than random programs try.
#include <cmath>
#include <random>
#include <string>

#include "models/ir/builder.hpp"
#include "tests/engine/cpu/harness.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {
namespace {

using ir::Law;
using ir::Op;
using ir::Value;

/// A static program, which records each value that it is given and whether that is finite.
class Recorder {
 public:
  template <class Emit>
  explicit Recorder(const Emit& emit) {
    b.in_path(b.program().finish, [&] { emit(*this); });
  }

  Value draw(Law law, std::vector<Value> arguments = {}) {
    return b.draw(law, b.site({std::to_string(b.program().sites.size())}), 3, 5, arguments);
  }

  /// One of the values, by chance.
  Value any_of(std::initializer_list<double> values) {
    const Value place = draw(Law::Uniform) * static_cast<double>(values.size());
    Value chosen = 0;
    double from = 0;
    for (const double value : values) chosen = select(from++ <= place, value, chosen);
    return chosen;
  }

  void record(Value x) {
    const Value finite = abs(x) < 1e300;
    b.record(b.program().columns++, select(finite, x, NAN));
    b.record(b.program().columns++,
             select(finite, 1 / x < 0, 2 + (x > 0) - 4 * (x < 0)));  // tells zeros and infinities apart
  }

  void check(std::uint64_t paths) {
    const OwnedJob owned(std::move(b.program()));
    const PathRange range = {(5ULL << 32) + 1, paths};
    const Totals expected = evaluator_totals(owned.job, range);
    for (const cpu::Simd simd : simd_forms()) REQUIRE((owned.on(simd, range) == expected));
  }

  ir::Builder b;
};

TEST_CASE("the first try of each sampler agrees with the sampler, for good and bad arguments") {
  Recorder([](Recorder& r) {
    const auto size = [&] {
      return r.any_of({0, 1e-4, 0.3, 1, 1.5, 2, 9, 29.9, 30, 70, 1e6, 1e18, -1, INFINITY, NAN});
    };
    for (const Law law : {Law::Gamma, Law::StudentScale, Law::Poisson}) r.record(r.draw(law, {size()}));
    r.record(r.draw(Law::Beta, {size(), size()}));
    r.record(r.draw(Law::Binomial, {size(), r.any_of({0, 1e-5, 0.1, 0.43, 0.5, 0.8, 1, 1.1, NAN})}));
    r.record(r.draw(Law::WholeBetween, {r.any_of({-0.0, 1, -7, -1e15, 0.5, -1e17}), size()}));
  }).check(20'000);
}

TEST_CASE("remainders and floored quotients agree with the scalar functions") {
  Recorder([](Recorder& r) {
    const auto number = [&] {
      const Value size = r.any_of({0, 5e-324, 0.1, 0.3, 1, 3, 7, 1e14, 0x1p53, 1e299, INFINITY, NAN});
      return size * r.any_of({-1, 1}) * select(r.draw(Law::Uniform) < 0.8, 1, r.draw(Law::Exponential));
    };
    for (const Op op : {Op::Modulo, Op::FloorDivide}) r.record(ir::compute(op, {number(), number()}));
  }).check(10'000);
}

TEST_CASE("roots and quotients are rounded correctly, at the ends of the range and next to a tie") {
  Recorder([](Recorder& r) {
    const auto number = [&] {
      // An odd value sends its whole strip to the divider, so they must be rare.
      const Value odd = r.any_of({0, -0.0, -1, 5e-324, 1e-310, 1e-300, 1e-271, 1e271, 1e308, INFINITY, NAN});
      return r.draw(Law::Exponential) * select(r.draw(Law::Uniform) < 0.02, odd, 1);
    };
    r.record(ir::compute(Op::Sqrt, {number()}) * 1e100);
    const Value quotient = number() / (number() * r.any_of({-1, 1}));
    for (const double scale : {1e-200, 1.0, 1e290}) r.record(quotient * scale);
    // The root of 1 + k 2^-52 lies just below a tie for odd k, and 1 over 1 - k 2^-53 just above one.
    const Value k = select(r.draw(Law::Uniform) < 0.05, floor(r.draw(Law::Uniform) * 100), 0);
    r.record(ir::compute(Op::Sqrt, {1 + k * 0x1p-52}));
    r.record(1 / (1 - k * 0x1p-53));
  }).check(20'000);
}

TEST_CASE("every fused pair rounds twice, with its term in any place and scalars in any other") {
  const Op inner = GENERATE(Op::Add, Op::Subtract, Op::Multiply);
  Recorder([&](Recorder& r) {
    for (const Op outer : {Op::Add, Op::Subtract, Op::Multiply, Op::Fma}) {
      const int arity = outer == Op::Fma ? 3 : 2;
      for (int place = 0; place < arity; ++place) {
        for (int vectors = 1; vectors < 2 << arity; ++vectors) {
          const auto input = [&](int k) { return (vectors >> k & 1) != 0 ? r.draw(Law::Normal) : Value(0.3 + k); };
          const Value term = ir::compute(inner, {input(0), input(1)});
          std::vector<Value> x = {input(2)};
          if (arity == 3) x.push_back(input(3));
          x.insert(x.begin() + place, term);
          r.record(arity == 3 ? fma(x[0], x[1], x[2]) : ir::compute(outer, {x[0], x[1]}));
        }
      }
    }
  }).check(40);
}

TEST_CASE("a choice between a number and a product keeps the product's NaN out of the chosen lanes") {
  Recorder([](Recorder& r) {
    const Value x = r.draw(Law::Normal), root = sqrt(x);
    r.record(select(x < 0, 0, root * x));
    r.record(select(x < 0, 2, 3 * root) + x);
    r.record(select(x < 0, x, root * 5));
    r.record(select(x > 0, root * 7, 1));
  }).check(200);
}

TEST_CASE("a chain of selections among a few numbers gives that of the last flag that is 1") {
  Recorder([](Recorder& r) {
    const double numbers[] = {0, 1, -1, -0.0, 2};
    std::mt19937 random(1);
    for (unsigned chain = 0; chain < 60; ++chain) {
      const auto number = [&] { return numbers[random() % (2 + chain % 4)]; };
      const Value term = r.draw(Law::Normal);
      Value chosen = chain % 5 == 0 ? term : number();
      for (unsigned link = 0; link <= chain % 7; ++link) chosen = select(r.draw(Law::Uniform) < 0.3, number(), chosen);
      r.record(chain % 3 == 0 ? chosen : chosen + term);
    }
  }).check(150);
}

TEST_CASE("tallies take weights of either sign and any size") {
  const double largest = GENERATE(40.0, 1000.0, -980.0);
  Recorder([&](Recorder& r) {
    r.b.program().tally_sizes = {3};
    const Value weight = r.draw(Law::Normal) * ir::compute(Op::Pow, {2, largest - 100 * r.draw(Law::Uniform)});
    r.b.tally(0, safe_index(r.any_of({0, 1, 2}), 3), weight);
  }).check(3000);
}

}  // namespace
}  // namespace mcsim::test
