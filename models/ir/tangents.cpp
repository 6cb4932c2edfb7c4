#include "models/ir/tangents.hpp"

#include <numbers>
#include <utility>

namespace mcsim::ir {
namespace {

/// For a function with no formula here: a central difference, good to about ten digits.
Value numerical_partial(Op op, std::vector<Value> x, std::size_t i) {
  const Value centre = x[i];
  const Value step = select(equal(centre, 0), 1, abs(centre)) * 0x1p-18;
  x[i] = centre + step;
  const Value above = compute(op, x);
  x[i] = centre - step;
  return (above - compute(op, x)) / (2 * step);
}

/// The derivative of y = op(x...) by x[i].
Value partial(Op op, const std::vector<Value>& x, Value y, std::size_t i) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  const Value a = x[0];
  const bool first = i == 0;
  // clang-format off
  switch (op) {
    case Op::Add: case Op::Parameter: return 1;
    case Op::Subtract: return first ? 1 : -1;
    case Op::Negate: return -1;
    case Op::Multiply: return x[1 - i];
    case Op::Fma: return i == 2 ? 1 : x[1 - i];
    case Op::Divide: return (first ? 1 : -y) / x[1];
    case Op::Modulo: return first ? 1 : -compute(Op::FloorDivide, x);
    case Op::Abs: return compute(Op::Sign, {a});
    case Op::Sqrt: return 0.5 / y;
    case Op::Cbrt: return 1 / (3 * y * y);
    case Op::Exp: return y;
    case Op::Expm1: return y + 1;
    case Op::Log: return 1 / a;
    case Op::Log1p: return 1 / (1 + a);
    case Op::Log10: return std::numbers::log10e / a;
    case Op::Log2: return std::numbers::log2e / a;
    case Op::Pow: return first ? select(equal(x[1], 0), 0, x[1] * compute(Op::Pow, {a, x[1] - 1}))
                               : select(equal(y, 0), 0, y * log(a));
    case Op::Sin: return compute(Op::Cos, x);
    case Op::Cos: return -compute(Op::Sin, x);
    case Op::Tan: return fma(y, y, 1);
    case Op::Asin: return 1 / sqrt(fma(-a, a, 1));
    case Op::Acos: return -1 / sqrt(fma(-a, a, 1));
    case Op::Atan: return 1 / fma(a, a, 1);
    case Op::Atan2: return (first ? x[1] : -a) / fma(a, a, x[1] * x[1]);
    case Op::Sinh: return compute(Op::Cosh, x);
    case Op::Cosh: return compute(Op::Sinh, x);
    case Op::Tanh: return fma(-y, y, 1);
    case Op::Erf: return 2 * inv_sqrtpi * exp(-a * a);
    case Op::Erfc: return -2 * inv_sqrtpi * exp(-a * a);
    case Op::NormCdf: return inv_sqrtpi / sqrt2 * exp(-0.5 * a * a);
    case Op::NormPpf: return sqrt2 / inv_sqrtpi * exp(0.5 * y * y);
    case Op::LogNormCdf: return inv_sqrtpi / sqrt2 * exp(-0.5 * a * a - y);
    case Op::Hypot: return select(equal(y, 0), 0, x[i] / y);
    default: return numerical_partial(op, x, i);
  }
  // clang-format on
}

}  // namespace

// It gives a slope of 0 at sqrt(pos(0)).
Value linear_tangent(Op op, const std::vector<Value>& x, const std::vector<Value>& dx, Value y) {
  switch (op) {
    case Op::Select:
      return select(x[0], dx[1], dx[2]);
    case Op::Min:
      return select(x[1] < x[0], dx[1], dx[0]);
    case Op::Max:
      return select(x[1] > x[0], dx[1], dx[0]);
    case Op::Pos:
      return select(x[0] > 0, dx[0], 0);
    case Op::Sign:
    case Op::Floor:
    case Op::Ceil:
    case Op::Round:
    case Op::FloorDivide:
      return 0;
    default:
      break;
  }
  // These derivatives are finite wherever the result is.
  const bool bounded = op <= Op::Multiply || op == Op::Negate || op == Op::Fma || op == Op::Exp || op == Op::Abs;
  Value sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (dx[i].is(0)) continue;
    Value slope = partial(op, x, y, i);
    // A quotient's slope is infinite only where the quotient is, so one test serves all directions.
    if (!bounded) slope = select(equal(op == Op::Divide ? x[1] : dx[i], 0), 0, slope);
    sum = sum.is(0) ? slope * dx[i] : fma(slope, dx[i], sum);
  }
  return sum;
}

Value tangent_of_operation(Op op, const std::vector<Value>& x, const std::vector<Value>& dx, Value y) {
  // An infinity that gives 0, as in 1/(1 + exp(1000)), takes its infinite tangent with it.
  std::vector<Value> passed = dx;
  const bool may_vanish = (op == Op::Divide || op == Op::Exp) && !dx.back().is(0);
  if (may_vanish) passed.back() = select(equal(partial(op, x, y, x.size() - 1), 0), 0, dx.back());
  const Value tangent = linear_tangent(op, x, passed, y);
  // At its corner, each of these does to the tangents what it does to the values.
  if (op == Op::Min || op == Op::Max) return select(equal(x[0], x[1]), compute(op, dx), tangent);
  if (op == Op::Pos || op == Op::Abs) return select(equal(x[0], 0), compute(op, dx), tangent);
  return tangent;
}

Value Tangents::of(Operand operand) const {
  const auto found = temps_.find(operand.temp);
  return found == temps_.end() ? 0.0 : found->second;
}

void Tangents::emit(Block block, const Visit& visit) {
  pair_written_storage(block);
  emit_statements(std::move(block), visit);
}

void Tangents::pair_written_storage(const Block& block) {
  const Program& program = builder_.program();
  for_each_statement(block, [&](const Statement& s) {
    if (s.kind == Statement::Kind::Set && program.variables[s.target] == Type::Real && !variables_.contains(s.target)) {
      variables_[s.target] = builder_.variable();
    }
    if (s.kind == Statement::Kind::Store && !arrays_.contains(s.target)) {
      arrays_[s.target] = builder_.array(program.arrays[s.target].size);
    }
  });
}

void Tangents::emit_statements(Block block, const Visit& visit) {
  for (Statement& s : block) {
    const Builder::At at(builder_, s.origin);
    s.body = builder_.capture([&] { emit_statements(std::move(s.body), visit); });
    s.otherwise = builder_.capture([&] { emit_statements(std::move(s.otherwise), visit); });
    const Statement plain{s.kind, s.op, s.law, s.result, s.target, s.origin, s.operands};
    builder_.emit(std::move(s));
    emit_tangent(plain);
    if (visit) visit(plain);
  }
}

void Tangents::emit_tangent(const Statement& s) {
  using Kind = Statement::Kind;
  std::vector<Value> x;
  std::vector<Value> dx;
  bool moves = false;
  for (const Operand& operand : s.operands) {
    x.emplace_back(&builder_, operand);
    dx.push_back(of(operand));
    moves = moves || !dx.back().is(0);
  }
  if (s.kind == Kind::Compute && moves && builder_.program().temps[s.result].type == Type::Real) {
    temps_[s.result] = linear_tangent(s.op, x, dx, Value(&builder_, {s.result}));
  }
  if (s.kind == Kind::Get && variables_.contains(s.target)) temps_[s.result] = builder_.get(variables_[s.target]);
  if (s.kind == Kind::Set && variables_.contains(s.target)) builder_.set(variables_[s.target], dx[0]);
  if (s.kind == Kind::Load && arrays_.contains(s.target)) temps_[s.result] = builder_.load(arrays_[s.target], x[0]);
  if (s.kind == Kind::Store) builder_.store(arrays_[s.target], x[0], dx[1]);
}

}  // namespace mcsim::ir
