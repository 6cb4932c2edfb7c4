#include "rng/ziggurat_tables.hpp"
#include "tests/rng/goodness.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::rng {
namespace {

/// A ziggurat, and its density on x >= 0 in long double.
struct Stack {
  bool is_normal;
  const Ziggurat& table = is_normal ? ziggurats().normal : ziggurats().exponential;

  long double density(long double x) const { return std::exp(is_normal ? -x * x / 2 : -x); }
  long double area_beyond(long double x) const {
    return is_normal ? std::sqrt(std::acos(0.0L)) * std::erfc(x / std::sqrt(2.0L)) : std::exp(-x);
  }
  long double width(u32 layer) const { return real(u64{table.edge[layer]} << 32); }
  long double layer_area() const { return area_beyond(0) / kZigguratSlots; }

  /// The law of what the layers leave: the whole law less each layer's uniform.
  double outside_cdf(double x) const {
    long double beyond = area_beyond(x);
    for (u32 i = 0; i < table.layers; ++i) beyond -= layer_area() * std::max(0.0L, 1 - x / width(i));
    return static_cast<double>(1 - beyond / (layer_area() * (kZigguratSlots - table.layers)));
  }
};

TEST_CASE("the layers lie under the density, and the boxes cover the rest") {
  const Stack stack{GENERATE(true, false)};
  const Ziggurat& table = stack.table;
  CHECK(table.layers >= kZigguratSlots - 5);
  CHECK(table.layers < kZigguratSlots);
  constexpr double kRounding = 1e-13;
  long double bottom = 0;
  for (u32 i = 0; i <= table.layers; ++i) {
    CAPTURE(stack.is_normal, i);
    const long double top = i < table.layers ? bottom + stack.layer_area() / stack.width(i) : 1;
    const Ziggurat::Box& box = table.box[i];
    REQUIRE(top <= stack.density(stack.width(i)) * (1 + kRounding));
    REQUIRE(box.left == stack.width(i));
    REQUIRE(std::abs(box.bottom - bottom) <= kRounding);
    REQUIRE(box.bottom + box.height >= top * (1 - kRounding));
    if (i > 0) REQUIRE(stack.density(box.left + box.width) <= bottom * (1 + kRounding));
    bottom = top;
  }
  const Ziggurat::Box& tail = table.box[0];
  for (int i = 0; i < 100; ++i) {
    CHECK(stack.density(tail.left + i * 0.1L) <= tail.height * std::exp(-i * 0.1L / tail.width) * (1 + kRounding));
  }
}

TEST_CASE("the alias table picks each box by its area") {
  const Ziggurat& table = Stack{GENERATE(true, false)}.table;
  std::vector<double> share(kZigguratSlots);
  double total = 0;
  for (u32 i = 0; i < kZigguratSlots; ++i) {
    share[i] += table.box[i].keep * 0x1p-32;
    share[table.box[i].alias] += 1 - table.box[i].keep * 0x1p-32;
    total += table.box[i].width * table.box[i].height;
  }
  for (u32 i = 0; i < kZigguratSlots; ++i) {
    const double wanted = table.box[i].width * table.box[i].height / total * kZigguratSlots;
    REQUIRE(std::abs(share[i] - wanted) <= 1e-8 * wanted);
  }
}

// Other tables mean other results from the same seed, and so a new `stream` in the result file.
TEST_CASE("the tables are the same on every machine") {
  u64 hash = 0;
  for (const Ziggurat* table : {&ziggurats().normal, &ziggurats().exponential}) {
    for (u32 i = 0; i < kZigguratSlots; ++i) {
      const Ziggurat::Box& box = table->box[i];
      for (const u64 word : {u64{table->edge[i]}, u64{table->layers}, bits(box.left), bits(box.width), bits(box.bottom),
                             bits(box.height), u64{box.keep}, u64{box.alias}}) {
        hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15ULL;
      }
    }
  }
  CHECK(hash == 0xc36291702b27e882ULL);
}

TEST_CASE("normals and exponentials follow their laws") {
  const Stack stack{GENERATE(true, false)};
  const bool in_sampler = GENERATE(false, true);
  const Key key = expand_key(3);
  const auto draw = [&](int i) {
    const Address at = {static_cast<u64>(i), 0, 0};
    const u64 word = word_at(key, at, Pairing::Path);
    Attempts attempts(key, at);
    if (in_sampler)
      return stack.is_normal ? normal(stack.table, word, attempts) : exponential(stack.table, word, attempts);
    return stack.is_normal ? normal(stack.table, word, key, at) : exponential(stack.table, word, key, at);
  };
  std::vector<double> edges;
  for (int i = 1; i < 84; ++i) edges.push_back(stack.is_normal ? (i - 42) * 0.1 : i * 0.13);
  const auto cdf = [&](double x) { return stack.is_normal ? testing::normal_cdf(x) : -std::expm1(-x); };
  CHECK(testing::chi_squared_ratio(1 << 21, draw, edges, cdf) < 1);
  CHECK(testing::chi_squared_ratio(1 << 21, draw, edges, [&](double x) { return cdf(1.01 * x); }) > 1);
}

TEST_CASE("the sampler outside the layers has exactly the law that they leave") {
  const Stack stack{GENERATE(true, false)};
  const Key key = expand_key(4);
  const auto draw = [&](int i) {
    Attempts attempts(key, {static_cast<u64>(i), 0, 0});
    return outside_layers(stack.table, stack.is_normal, attempts);
  };
  std::vector<double> edges;
  for (int i = 1; i < 60; ++i) edges.push_back(stack.is_normal ? i * 0.09 : i * 0.3);
  const auto top = static_cast<double>(stack.width(stack.table.layers - 1));
  for (int i = 1; i < 8; ++i) edges.push_back(top * i / 7);
  std::ranges::sort(edges);
  CHECK(edges.back() > 1.2 * stack.width(0));
  CHECK(testing::chi_squared_ratio(1 << 21, draw, edges, [&](double x) { return stack.outside_cdf(x); }) < 1);
  CHECK(testing::chi_squared_ratio(1 << 21, draw, edges, [&](double x) { return stack.outside_cdf(1.01 * x); }) > 1);
}

TEST_CASE("a normal outside the layers takes its sign from its word") {
  const Key key = expand_key(5);
  const Ziggurat& table = ziggurats().normal;
  CHECK(normal(table, ~0ULL, key, {}) > 0);
  CHECK(normal(table, ~0ULL ^ 1ULL << 51, key, {}) == -normal(table, ~0ULL, key, {}));
}

}  // namespace
}  // namespace mcsim::rng
