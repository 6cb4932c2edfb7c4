#include "models/ir/quantile_table.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "rng/laws.hpp"
#include "rng/math.hpp"

namespace mcsim::ir {
namespace {

constexpr double kCellsToAUnit = 4;
constexpr int kMiddleCell = kTableCells / 2;
/// A cell may miss by this share of the smaller tail, which is a fifth of the accuracy that the manual states.
constexpr double kTolerance = 2e-12;
/// A count is left to the exact function if its table is within this share of a step. A cell may miss by far less.
constexpr double kCountMargin = 0x1p-29, kCountTolerance = kCountMargin / 16;
constexpr double kNormalDf = 1e30;  // From here on, Student's t is normal to the last bit.

/// These are the extremes of a Chebyshev polynomial, in widths from a cell's middle. They include the ends, so that
/// cells join, and not the middle, where the table of a t law would be 0 / 0.
constexpr std::array<double, kTableTerms> kNodes = {-0.1112604669781572,
                                                    0.1112604669781572,
                                                    -0.3117449009293668,
                                                    0.3117449009293668,
                                                    -0.4504844339512096,
                                                    0.4504844339512096,
                                                    -0.5,
                                                    0.5};
/// The error is near its peak at these. With one on each side, its even and odd parts cannot hide each other.
constexpr std::array kChecks = {-0.217, 0.217};

using Shapes = std::array<double, 2>;
using Cell = std::array<double, kTableTerms>;

Shapes padded(std::span<const double> shapes) { return {shapes.front(), shapes.back()}; }

bool is_odd(Op op) { return op == Op::StudentTAtScore || op == Op::ScoreOfStudentT; }

/// A count's distribution function at k is smooth in y = k + 1. This gives the y > 0 at which it has these tails.
double smooth_count(Op op, double p, double q, Shapes shapes) {
  namespace laws = rng::laws;
  if (op == Op::BinomialQuantile && shapes[0] != rng::floor(shapes[0])) return rng::not_a_number();
  const auto tails = [op, a = shapes[0], b = shapes[1]](double y) {
    if (op == Op::BinomialQuantile) return y < a + 1 ? laws::beta_tails(1 - b, b, a + 1 - y, y) : laws::Tails{1, 0, 0};
    return laws::mirrored(op == Op::PoissonQuantile ? laws::gamma_tails(a, y) : laws::beta_tails_at_odds(b, y, a));
  };
  const auto with_slope = [&](double y) {
    constexpr double kStep = 0x1p-26;
    const laws::Tails at = tails(y), before = tails(y - kStep * y);
    return laws::Tails{at.lower, at.upper, (p < q ? at.lower - before.lower : before.upper - at.upper) / kStep};
  };
  const double count = evaluate(op, std::array{p, q, shapes[0], shapes[1]}.data());
  return rng::is_nan(count) ? count : laws::continuous_quantile(with_slope, p, q, count + 0.5);
}

/// Gives the positive function that a table holds, at the argument z.
double tabulated(Op op, double z, Shapes shapes) {
  const auto [a, b] = shapes;
  if (op == Op::ScoreOfStudentT) {
    const double df = rng::min(a, kNormalDf);
    return -rng::norm_ppf(rng::student_t_cdf(-rng::sqrt(df * rng::expm1(z * z / df)), df)) / rng::abs(z);
  }
  const double p = rng::norm_cdf(z), q = rng::norm_cdf(-z);
  switch (op) {
    case Op::GammaAtScore:
      return rng::gamma_quantile(p, q, a);
    case Op::BetaAtScore: {
      // The odds keep their digits at both ends.
      const double x = rng::beta_quantile(p, q, a, b);
      return x / (x < 0.875 ? 1 - x : rng::beta_quantile(q, p, b, a));
    }
    case Op::StudentTAtScore:
      return rng::student_t_quantile(p, q, a) / z;
    case Op::NoncentralGammaAtScore:
      return rng::noncentral_gamma_quantile(p, q, a, b);
    case Op::InverseGaussianAtScore:
      return rng::inverse_gaussian_quantile(p, q, a);
    default:
      return smooth_count(op, p, q, shapes);
  }
}

/// Gives the coefficients, from the constant on, of the polynomial with these values at the nodes (Bjorck and Pereyra).
Cell polynomial_through(Cell c) {
  for (int order = 1; order < kTableTerms; ++order) {
    for (int i = kTableTerms - 1; i >= order; --i) c[i] = (c[i] - c[i - 1]) / (kNodes[i] - kNodes[i - order]);
  }
  for (int node = kTableTerms - 2; node >= 0; --node) {
    for (int i = node; i < kTableTerms - 1; ++i) c[i] -= kNodes[node] * c[i + 1];
  }
  return c;
}

template <class Term>
Value in_cell(Value offset, const Term& term) {
  Value sum = term(kTableTerms - 1);
  for (int k = kTableTerms - 2; k > 0; --k) sum = fma(sum, offset, term(k));
  return term(0) * exp(sum * offset);
}

Cell fitted_cell(Op op, Shapes shapes, int index) {
  if (index == 0 || index == kTableCells - 1) return {};
  const auto score = [&](double offset) { return (index - kMiddleCell + offset) / kCellsToAUnit; };
  Cell values;
  for (int i = 0; i < kTableTerms; ++i) {
    values[i] = tabulated(op, score(kNodes[i]), shapes);
    if (!(values[i] > 1e-290 && values[i] < 1e290)) return {};
  }
  Cell cell;
  std::ranges::transform(values, cell.begin(), [&](double value) { return rng::log(value / values[0]); });
  cell = polynomial_through(cell);
  cell[0] = values[0] * rng::exp(cell[0]);

  // The logarithm of the smaller tail changes with z at a rate below |z| + 1.
  const double hazard = rng::abs(score(0)) + 1;
  const double slope = rng::abs(cell[1]) * kCellsToAUnit + (is_odd(op) ? 1 / hazard : 0);
  const double allowed = is_count_quantile(op) ? kCountTolerance : kTolerance * slope / hazard;
  const auto is_close = [&](double offset) {
    const double fitted = in_cell(offset, [&](int k) { return Value(cell[k]); }).operand().number;
    // The sum allows for the rounding elsewhere in the cell.
    return rng::abs(fitted / tabulated(op, score(offset), shapes) - 1) + 0x1p-53 <= allowed;
  };
  return std::ranges::all_of(kChecks, is_close) ? cell : Cell();
}

class Table {
 public:
  Table(Op op, Shapes shapes) : op_(op), shapes_(shapes) {}

  /// Setup runs many times in a study, and a fit costs as much as 500 exact quantiles. No number depends on what is
  /// kept.
  static std::shared_ptr<Table> of(Op op, Shapes shapes) {
    constexpr std::size_t kMostKept = 8192;
    static std::mutex mutex;
    static std::map<std::tuple<Op, rng::u64, rng::u64>, std::shared_ptr<Table>> kept;
    const std::scoped_lock lock(mutex);
    if (kept.size() > kMostKept) kept.clear();
    std::shared_ptr<Table>& table = kept[{op, rng::bits(shapes[0]), rng::bits(shapes[1])}];
    if (!table) table = std::make_shared<Table>(op, shapes);
    return table;
  }

  const Cell& cell(int index) {
    std::call_once(is_fitted_[index], [&] { cells_[index] = fitted_cell(op_, shapes_, index); });
    return cells_[index];
  }

 private:
  Op op_;
  Shapes shapes_;
  std::array<std::once_flag, kTableCells> is_fitted_;
  std::array<Cell, kTableCells> cells_ = {};
};

/// Each row has a quantile and its tabled form.
constexpr std::array<std::array<Op, 2>, 5> kTabledForms = {{{Op::GammaQuantile, Op::GammaAtScore},
                                                            {Op::BetaQuantile, Op::BetaAtScore},
                                                            {Op::StudentTQuantile, Op::StudentTAtScore},
                                                            {Op::NoncentralGammaQuantile, Op::NoncentralGammaAtScore},
                                                            {Op::InverseGaussianQuantile, Op::InverseGaussianAtScore}}};

Op other_form(Op op, int side) {
  const auto* const row = std::ranges::find(kTabledForms, op, [&](const auto& forms) { return forms[side]; });
  return row == kTabledForms.end() ? op : (*row)[1 - side];
}

/// The normal score of a t variable is nearly proportional to this (Wallace 1959).
Value rough_score(Value t, Value df) {
  df = min(df, kNormalDf);
  const Value size = sqrt(df * compute(Op::Log1p, {t * t * (1.0 / df)}));
  return select(t < 0.0, -size, size);
}

}  // namespace

bool is_tabled(Op op) { return op == Op::ScoreOfStudentT || other_form(op, 1) != op; }

bool is_count_quantile(Op op) {
  return op == Op::PoissonQuantile || op == Op::BinomialQuantile || op == Op::NegativeBinomialQuantile;
}

Op tabled_form(Op op) { return other_form(op, 0); }

void fill_table(Op op, std::span<const double> shapes, std::span<double> table) {
  const std::shared_ptr<Table> kept = Table::of(op, padded(shapes));
  for (int index = 0; index < kTableCells; ++index) {
    const Cell& cell = kept->cell(index);
    for (int k = 0; k < kTableTerms; ++k) table[k * kTableCells + index] = cell[k];
  }
}

LookedUp look_up(Op op, Value x, std::span<const Value> shapes, const std::function<Value(Value)>& entry) {
  const Value z = op == Op::ScoreOfStudentT ? rough_score(x, shapes[0]) : x;
  const Value place = z * kCellsToAUnit;
  const Value middle = compute(Op::Round, {place});
  const Value index = compute(Op::WholePart, {min(middle + kMiddleCell, kTableCells - 1)});
  const Value y = in_cell(place - middle, [&](int k) { return entry(whole_add(index, k * kTableCells)); });
  if (is_count_quantile(op)) {
    const Value count = floor(y * (1 + kCountMargin));
    return {count, count < y * (1 - kCountMargin)};
  }
  return {is_odd(op) ? y * z : op == Op::BetaAtScore ? y / (1.0 + y) : y, y > 0.0};
}

Value without_table(Op op, Value x, std::span<const Value> shapes) {
  const bool is_score = op == Op::ScoreOfStudentT;
  const Value below = -abs(x);
  const Value tail =
      max(is_score ? compute(Op::StudentTCdf, {below, shapes[0]}) : compute(Op::NormCdf, {below}), kLeastTail);
  if (is_score) return select(x < 0.0, 1.0, -1.0) * compute(Op::NormPpf, {tail});
  std::vector<Value> operands = {select(x < 0.0, tail, 1.0 - tail), select(x < 0.0, 1.0 - tail, tail)};
  operands.insert(operands.end(), shapes.begin(), shapes.end());
  return compute(other_form(op, 1), operands);
}

double evaluate_tabled(Op op, std::span<const double> operands) {
  // Operations on literals are folded, so the code that a path runs gives the number itself.
  const std::vector<Value> shapes(operands.begin() + 1, operands.end());
  const std::shared_ptr<Table> table = Table::of(op, padded(operands.subspan(1)));
  const LookedUp found = look_up(op, operands[0], shapes, [&](Value entry) {
    const int i = static_cast<int>(entry.operand().number);
    return table->cell(i % kTableCells)[i / kTableCells];
  });
  return (found.is_good.is(1) ? found.value : without_table(op, operands[0], shapes)).operand().number;
}

}  // namespace mcsim::ir
