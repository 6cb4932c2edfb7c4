// The functions and the sums on hard values.
#include <cmath>
#include <limits>
#include <random>

#include "tests/engine/cuda/gpu_fixture.hpp"

namespace mcsim::test {
namespace {

using Limits = std::numeric_limits<double>;

struct Function {
  ir::Op op;
  int arity;
};
#define MCSIM_FUNCTION_ENTRY(id, name, arity) {ir::Op::id, arity},

std::vector<double> with_negatives(const std::vector<double>& values) {
  std::vector<double> both = values;
  for (const double x : values) both.push_back(-x);
  return both;
}

/// Records what a sum would lose: whether y is a NaN or infinite, and the sign of a zero.
void record_whole_value(ir::Builder& b, ir::Value column, ir::Value y) {
  b.record(column, select(is_finite(y), y, Limits::quiet_NaN()));
  b.record(whole_add(column, 1), select(is_nan(y), 0, select((y < 0) | (1 / y < 0), -1, 1)));
}

/// Each function on each row of arguments, in columns of its own.
void require_functions_equal(const std::vector<Function>& functions,
                             const std::vector<std::vector<double>>& arguments) {
  const int cases = static_cast<int>(arguments[0].size());
  OnGpu gpu(static_program(2 * cases * static_cast<int>(functions.size()), [&](ir::Builder& b) {
    for (std::size_t f = 0; f < functions.size(); ++f) {
      b.loop(cases, [&](ir::Value turn, ir::Label) {
        std::vector<ir::Value> x(functions[f].arity);
        for (std::size_t i = 0; i < x.size(); ++i) x[i] = b.load(data_of(b, arguments[i]), turn);
        record_whole_value(b, whole_add(2.0 * cases * f, whole_multiply(turn, 2)), b.compute(functions[f].op, x));
      });
    }
  }));
  const Totals got = gpu.run({0, 1});
  const Totals want = gpu.expected({0, 1});
  std::size_t differing = 0;
  for (std::size_t column = 0; column < want.columns.size(); ++column) {
    if (got.columns[column] == want.columns[column] || ++differing > 10) continue;
    const std::size_t i = column / 2 % cases;
    UNSCOPED_INFO(ir::name_of(functions[column / 2 / cases].op)
                  << " of " << arguments[0][i] << ", " << arguments[1][i] << ", " << arguments[2][i] << " is "
                  << got.columns[column].max << ", not " << want.columns[column].max);
  }
  CHECK(differing == 0);
}

TEST_CASE("math functions give the host's bits", "[gpu]") {
  if (!has_gpu()) return;
  const std::vector<double> hard = with_negatives({0,
                                                   Limits::denorm_min(),
                                                   1e-310,
                                                   Limits::min(),
                                                   1e-200,
                                                   1e-17,
                                                   0.5,
                                                   1 - 0x1p-53,
                                                   1,
                                                   1.5,
                                                   2,
                                                   2.5,
                                                   3,
                                                   M_PI,
                                                   27,
                                                   38.5,
                                                   709.7,
                                                   745,
                                                   0x1p53,
                                                   1e22,
                                                   1e200,
                                                   Limits::max(),
                                                   Limits::infinity(),
                                                   Limits::quiet_NaN()});
  std::mt19937_64 random(1);
  std::vector<std::vector<double>> arguments(3);
  for (std::size_t i = 0; i < hard.size() * hard.size(); ++i) {
    arguments[0].push_back(hard[i % hard.size()]);
    arguments[1].push_back(hard[i / hard.size()]);
    arguments[2].push_back(hard[random() % hard.size()]);
  }
  for (std::vector<double>& values : arguments) {
    for (int i = 0; i < 1000; ++i)
      values.push_back(std::ldexp(static_cast<std::int64_t>(random()), random() % 16 - 69));
  }
  using enum ir::Op;
  require_functions_equal({MCSIM_MATH_FUNCTIONS(MCSIM_FUNCTION_ENTRY)}, arguments);
  require_functions_equal({{Add, 2},
                           {Subtract, 2},
                           {Multiply, 2},
                           {Divide, 2},
                           {Negate, 1},
                           {Less, 2},
                           {LessEqual, 2},
                           {Equal, 2},
                           {NotEqual, 2},
                           {Unordered, 2},
                           {Sqrt, 1},
                           {Exp, 1},
                           {Log, 1},
                           {Sin, 1},
                           {Cos, 1}},
                          arguments);
}

TEST_CASE("the laws' functions give the host's bits", "[gpu]") {
  if (!has_gpu()) return;
  const std::vector<double> values = {
      0, 1, 0, 1, 1e-300, 1e-9, 0.01, 0.25, 0.5, 0.75, 0.999, 3, 40, 1e4, -1, Limits::infinity(), Limits::quiet_NaN()};
  std::mt19937_64 random(2);
  std::vector<std::vector<double>> arguments(ir::kMaxArity, std::vector<double>(600));
  for (std::vector<double>& row : arguments) {
    for (double& x : row) x = values[random() % values.size()];
  }
  require_functions_equal({MCSIM_LAW_FUNCTIONS(MCSIM_FUNCTION_ENTRY)}, arguments);
}

TEST_CASE("the rejection samplers give the host's bits", "[gpu]") {
  if (!has_gpu()) return;
#define MCSIM_LAW_ENTRY(id, name, arity) {ir::Law::id, arity},
  const std::vector<std::pair<ir::Law, std::size_t>> laws = {MCSIM_REJECTION_LAWS(MCSIM_LAW_ENTRY)};
  OnGpu gpu(static_program(2 * static_cast<int>(laws.size()), [&](ir::Builder& b) {
    const ir::ArrayId values = data_of(b, {0, 1e-3, 0.3, 0.9, 1, 7, 50, 1e9, -1, Limits::quiet_NaN()});
    std::vector<ir::Value> x;
    for (const char* name : {"a", "b", "c"})
      x.push_back(b.load(values, safe_index(floor(uniform_of_path(b, name) * 10), 10)));
    for (std::size_t i = 0; i < laws.size(); ++i) {
      record_whole_value(b, 2.0 * i, b.draw(laws[i].first, b.site({"law"}), 0, 0, std::span(x).first(laws[i].second)));
    }
  }));
  gpu.require_equal_to_evaluator({0, 20'000});
}

/// Values of both signs with full mantissas, about 2^exponent in size, over `spread` binades; some are zero or NaN.
ir::Value spread_value(ir::Builder& b, int exponent, int spread) {
  std::vector<double> scales = {0, -0.0, Limits::quiet_NaN()};
  for (int i = 0; i < spread; ++i) scales.push_back(std::ldexp(i % 3 == 0 ? -1 : 1, exponent - i));
  const auto size = static_cast<double>(scales.size());
  const ir::Value pick = safe_index(floor(uniform_of_path(b, "scale") * size), size);
  return b.load(data_of(b, scales), pick) * (1 + uniform_of_path(b, "mantissa"));
}

TEST_CASE("the fold is exact on hard values", "[gpu]") {
  if (!has_gpu()) return;
  const std::vector<std::pair<int, int>> kinds = {{0, 1},    {5, 60},    {1023, 3},  {1023, 2097}, {-1020, 54},
                                                  {398, 40}, {-396, 50}, {-1074, 1}, {0, 0}};
  OnGpu gpu(static_program(static_cast<int>(kinds.size()) + 2, [&](ir::Builder& b) {
    b.record(0, Limits::quiet_NaN());
    b.record(1, -(2 - 0x1p-52));
    for (std::size_t i = 0; i < kinds.size(); ++i) b.record(2.0 + i, spread_value(b, kinds[i].first, kinds[i].second));
  }));
  for (const std::uint64_t count : {1, 2, 33, 70'001}) gpu.require_equal_to_evaluator({5, count});
}

TEST_CASE("the fused route gives the sums of the general one", "[gpu]") {
  if (!has_gpu()) return;
  const auto [exponent, spread] = GENERATE(table<int, int>({{3, 4}, {0, 40}, {1023, 3}, {-1030, 30}, {0, 0}}));
  CAPTURE(exponent, spread);
  const auto program = [e = exponent, s = spread](int columns) {
    return static_program(columns, [&](ir::Builder& b) {
      const ir::Value z = draw_at(b, ir::Law::Normal, {"z", ir::Site::Pairing::Path, true});
      b.fail_if(z > 4, "rare");
      b.record(0, spread_value(b, e, s));
      b.record(1, z);
      for (int column = 2; column < columns; ++column) b.record(column, 2 - 0x1p-52);
    });
  };
  OnGpu fused(program(3));
  OnGpu general(program(5));
  // The ordinary values also run long enough to fill every window, and to need several drains.
  const PathRange range = {(1ULL << 32) - 30'000'001, exponent == 3 ? 5'000'000'001ULL : 60'000'000ULL};
  Totals want = general.run(range);
  want.columns.resize(3);
  CHECK(want.failed_paths > 0);
  CHECK((fused.run(range) == want));
  fused.require_equal_to_evaluator({1, 1000});
}

}  // namespace
}  // namespace mcsim::test
