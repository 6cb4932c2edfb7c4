// Lowers a call of a distribution: its forms, its domain, truncation, and how it is drawn.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/ir/tensor.hpp"
#include "models/syntax/tree.hpp"

namespace mcsim {

/// Supplies the random numbers of one distribution call. It may be copied into a lazy tensor.
class Draws {
 public:
  virtual ~Draws() = default;
  /// Emits a draw. `part` (0, 1, ...) tells the call's different draws apart: each has a site of its own. `repeated`
  /// says that this part may be drawn more than once for one value of the call, as in a loop; `conditional`, that it
  /// may be left out.
  struct Use {
    int part = 0;
    bool repeated = false;
    bool conditional = false;
  };
  virtual ir::Value draw(Use use, ir::Law law, const std::vector<ir::Value>& arguments = {}) = 0;
};

std::vector<std::string> distribution_names();

/// Returns the name of each argument of a call, positional ones included. Throws InputError if they fit no form.
std::vector<std::string> distribution_argument_names(const Expr& call);

/// Tells whether the distribution gives one number for each element of its broadcast arguments. categorical, empirical,
/// multinomial, multivariate_normal and unit_vector do not.
bool is_elementwise_distribution(std::string_view name);

/// Tells whether the distribution gives whole numbers or listed items, so that two draws can tie.
bool is_discrete_distribution(std::string_view name);

/// Emits a value of the call. `arguments` follow call.args, and are stored. For an elementwise distribution they are
/// numbers: the caller loops over vectors. An argument outside its domain fails the path. The result is stored.
Tensor sample_distribution(ir::Builder& builder, const Expr& call, const std::vector<Tensor>& arguments, Draws& draws);

/// Emits the least x with F(x) >= p, for a call that gives a number, truncation included. q = 1 - p is given too,
/// each being accurate where it is small; both are above 0. Throws InputError for a call that gives a vector.
ir::Value distribution_quantile(ir::Builder& builder, const Expr& call, const std::vector<Tensor>& arguments,
                                ir::Value p, ir::Value q);

/// Emits the quantile at p = norm_cdf(z), for a Gaussian copula. Laws of the normal's own family use z directly.
ir::Value distribution_at_normal_score(ir::Builder& builder, const Expr& call, const std::vector<Tensor>& arguments,
                                       ir::Value z);

inline constexpr double kLogRootOfTwoPi = 0.9189385332046728;

enum class LawFunction { Cdf, Ppf, LogDensity };

/// Emits a function of the call's law at x, truncation included. For whole numbers and listed items, the density is the
/// probability. Throws InputError for a call that gives a vector.
ir::Value law_function(ir::Builder& builder, LawFunction function, const Expr& law,
                       const std::vector<Tensor>& arguments, ir::Value x);

}  // namespace mcsim
