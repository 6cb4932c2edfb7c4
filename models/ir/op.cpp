#include "models/ir/op.hpp"

#include "models/ir/quantile_table.hpp"
#include "rng/arithmetic.hpp"
#include "rng/laws.hpp"
#include "rng/math.hpp"

namespace mcsim::ir {

#define MCSIM_OP_NAME(id, name, arity) \
  case Op::id:                         \
    return #name;
#define MCSIM_LAW_NAME(id, name, arity) \
  case Law::id:                         \
    return #name;

// clang-format off
std::string_view name_of(Op op) {
  switch (op) {
    case Op::Add: return "+";
    case Op::Subtract: return "-";
    case Op::Multiply: return "*";
    case Op::Divide: return "/";
    case Op::Negate: return "negate";
    case Op::Less: return "<";
    case Op::LessEqual: return "<=";
    case Op::Equal: return "==";
    case Op::NotEqual: return "!=";
    case Op::Unordered: return "unordered";
    case Op::And: return "and";
    case Op::Or: return "or";
    case Op::Not: return "not";
    case Op::Select: return "select";
    case Op::WholeAdd: return "whole_add";
    case Op::WholeSubtract: return "whole_subtract";
    case Op::WholeMultiply: return "whole_multiply";
    case Op::Index: return "index";
    case Op::Parameter: return "parameter";
    MCSIM_FUNCTIONS(MCSIM_OP_NAME)
    MCSIM_TABLED_FUNCTIONS(MCSIM_OP_NAME)
  }
  return {};
}

std::string_view name_of(Law law) {
  switch (law) {
    case Law::Uniform: return "uniform";
    case Law::Normal: return "normal";
    case Law::Exponential: return "exponential";
    MCSIM_REJECTION_LAWS(MCSIM_LAW_NAME)
  }
  return {};
}

#define MCSIM_OP_CALL(id, name, arity) case Op::id: return rng::name(MCSIM_ARGUMENTS_##arity(x));
#define MCSIM_TABLED_CALL(id, name, arity) case Op::id: return evaluate_tabled(op, {x, arity});

double evaluate(Op op, const double* x) {
  switch (op) {
    case Op::Add: case Op::WholeAdd: return x[0] + x[1];
    case Op::Subtract: case Op::WholeSubtract: return x[0] - x[1];
    case Op::Multiply: case Op::WholeMultiply: return x[0] * x[1];
    case Op::Divide: return x[0] / x[1];
    case Op::Negate: return -x[0];
    case Op::Less: return x[0] < x[1];
    case Op::LessEqual: return x[0] <= x[1];
    case Op::Equal: return x[0] == x[1];
    case Op::NotEqual: return x[0] != x[1];
    case Op::Unordered: return rng::is_nan(x[0]) || rng::is_nan(x[1]);
    case Op::And: return x[0] != 0 && x[1] != 0;
    case Op::Or: return x[0] != 0 || x[1] != 0;
    case Op::Not: return x[0] == 0;
    case Op::Select: return x[0] != 0 ? x[1] : x[2];
    case Op::Index: return rng::safe_index(x[0], x[1]);
    case Op::Parameter: return x[0];
    MCSIM_FUNCTIONS(MCSIM_OP_CALL)
    MCSIM_TABLED_FUNCTIONS(MCSIM_TABLED_CALL)  // NOLINT(bugprone-branch-clone)
  }
  return 0;
}
// clang-format on

}  // namespace mcsim::ir
