// The operations and the laws of the IR. Each list is the one place that names them: the evaluator and the back ends
// expand it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

/// X(Op, name, arity): the functions of rng/math.hpp and rng/arithmetic.hpp that map doubles to a double.
// clang-format off
#define MCSIM_MATH_FUNCTIONS(X) \
  X(Abs, abs, 1) X(Sqrt, sqrt, 1) X(Min, min, 2) X(Max, max, 2) X(Pos, pos, 1) X(Sign, sign, 1) \
  X(Floor, floor, 1) X(Ceil, ceil, 1) X(Round, round, 1) X(Modulo, modulo, 2) X(FloorDivide, floor_divide, 2) \
  X(Fma, fma, 3) X(Exp, exp, 1) X(Expm1, expm1, 1) X(Log, log, 1) X(Log1p, log1p, 1) X(Log10, log10, 1) \
  X(Log2, log2, 1) X(Cbrt, cbrt, 1) X(Pow, pow, 2) X(Sin, sin, 1) X(Cos, cos, 1) X(Tan, tan, 1) X(Asin, asin, 1) \
  X(Acos, acos, 1) X(Atan, atan, 1) X(Atan2, atan2, 2) X(Sinh, sinh, 1) X(Cosh, cosh, 1) X(Tanh, tanh, 1) \
  X(Erf, erf, 1) X(Erfc, erfc, 1) X(Lgamma, lgamma, 1) X(NormCdf, norm_cdf, 1) X(NormPpf, norm_ppf, 1) \
  X(LogNormCdf, log_norm_cdf, 1) X(Hypot, hypot, 2) X(CosTurns, cos_turns, 1) X(DivideBy, divide_by, 3) \
  X(WholePart, whole_part, 1)

/// X(Op, name, arity): likewise from rng/laws.hpp, with 1 to 5 arguments.
#define MCSIM_LAW_FUNCTIONS(X) \
  X(GammaCdf, gamma_cdf, 2) X(GammaSurvival, gamma_survival, 2) X(GammaQuantile, gamma_quantile, 3) \
  X(BetaCdf, beta_cdf, 4) X(BetaQuantile, beta_quantile, 4) \
  X(StudentTCdf, student_t_cdf, 2) X(StudentTQuantile, student_t_quantile, 3) \
  X(NoncentralGammaCdf, noncentral_gamma_cdf, 3) X(NoncentralGammaSurvival, noncentral_gamma_survival, 3) \
  X(NoncentralGammaQuantile, noncentral_gamma_quantile, 4) \
  X(InverseGaussianCdf, inverse_gaussian_cdf, 2) X(InverseGaussianSurvival, inverse_gaussian_survival, 2) \
  X(InverseGaussianQuantile, inverse_gaussian_quantile, 3) \
  X(PoissonQuantile, poisson_quantile, 3) X(BinomialQuantile, binomial_quantile, 4) \
  X(NegativeBinomialQuantile, negative_binomial_quantile, 4) \
  X(ExclusiveOr, exclusive_or, 5) X(OwenScramble, owen_scramble, 4) X(PermutedIndex, permuted_index, 5)

/// X(Op, name, arity): quantiles at a normal score, and the normal score of a t variable, for fixed shapes, which
/// follow the first operand. quantile_table.hpp defines them. The optimiser writes them out as look-ups.
#define MCSIM_TABLED_FUNCTIONS(X) \
  X(GammaAtScore, gamma_at_score, 2) X(BetaAtScore, beta_at_score, 3) X(StudentTAtScore, student_t_at_score, 2) \
  X(NoncentralGammaAtScore, noncentral_gamma_at_score, 3) X(InverseGaussianAtScore, inverse_gaussian_at_score, 2) \
  X(ScoreOfStudentT, score_of_student_t, 2)

/// X(Law, name, arity): the samplers of rng/laws.hpp that take whole blocks, with 1 to 3 arguments:
/// double name(Attempts&, const Ziggurats&, double...). They end, with a NaN, on arguments outside their domain.
#define MCSIM_REJECTION_LAWS(X) \
  X(Gamma, sample_gamma, 1) X(Beta, sample_beta, 2) X(StudentScale, sample_student_scale, 1) \
  X(Poisson, sample_poisson, 1) X(Binomial, sample_binomial, 2) X(WholeBetween, sample_whole, 2)
// clang-format on

#define MCSIM_FUNCTIONS(X) MCSIM_MATH_FUNCTIONS(X) MCSIM_LAW_FUNCTIONS(X)
#define MCSIM_ENUMERATOR(id, name, arity) id,

/// The first elements of the array x, as the arguments of a call: MCSIM_ARGUMENTS_##arity(x).
#define MCSIM_ARGUMENTS_1(x) (x)[0]
#define MCSIM_ARGUMENTS_2(x) MCSIM_ARGUMENTS_1(x), (x)[1]
#define MCSIM_ARGUMENTS_3(x) MCSIM_ARGUMENTS_2(x), (x)[2]
#define MCSIM_ARGUMENTS_4(x) MCSIM_ARGUMENTS_3(x), (x)[3]
#define MCSIM_ARGUMENTS_5(x) MCSIM_ARGUMENTS_4(x), (x)[4]

namespace mcsim::ir {

/// Every value is a double. A narrower type is a promise that lets a back end use a narrower register.
enum class Type : std::uint8_t {
  Flag,   ///< 0 or 1
  Whole,  ///< an int, and never -0
  Real,
};

/// Every operation is pure and total: any operands are safe, and a bad one gives a NaN.
enum class Op : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Negate,
  Less,  ///< comparisons are IEEE's, and give a Flag
  LessEqual,
  Equal,
  NotEqual,
  Unordered,  ///< either operand is a NaN
  And,        ///< of Flags
  Or,
  Not,
  Select,         ///< (Flag, a, b): a if the flag is 1, else b
  WholeAdd,       ///< of Wholes; the lowering sees to it that the result is one
  WholeSubtract,  ///< likewise
  WholeMultiply,  ///< likewise, neither being negative
  Index,          ///< (x, Whole size): rng::safe_index, a Whole
  Parameter,      ///< its operand, which the code must not depend on; only in setup
  MCSIM_FUNCTIONS(MCSIM_ENUMERATOR) MCSIM_TABLED_FUNCTIONS(MCSIM_ENUMERATOR)
};

enum class Law : std::uint8_t {
  Uniform,  ///< these three take one word and no arguments
  Normal,
  Exponential,
  MCSIM_REJECTION_LAWS(MCSIM_ENUMERATOR)
};

inline constexpr int kMaxArity = 5;

/// For a function or a rejection law, its name in rng/.
std::string_view name_of(Op op);
std::string_view name_of(Law law);

inline bool takes_one_word(Law law) { return law <= Law::Exponential; }

/// The meaning of every operation. `x` holds its operands.
double evaluate(Op op, const double* x);

}  // namespace mcsim::ir
