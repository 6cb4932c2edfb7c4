// The language's distributions: their forms of arguments, their domains, and their laws.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validation/reference/law.hpp"
#include "validation/reference/value.hpp"

namespace mcsim::reference {

struct LawForm;

/// One call of a distribution. Its methods fail the path if an argument is out of its domain.
class Distribution {
 public:
  static bool exists(std::string_view name);
  explicit Distribution(const Expr& call);

  const std::string& name() const { return name_; }
  /// The names of the arguments, in the order written.
  const std::vector<std::string>& arguments() const { return arguments_; }

  /// Whether each element of the arguments gives a draw of its own, from law(). If not, see sample_whole().
  bool is_elementwise() const { return form_ != nullptr; }
  Law law(std::span<const Value> values, std::size_t element) const;

  /// For categorical, empirical, multinomial, multivariate_normal and unit_vector. A copula gives the level.
  Value sample_whole(std::span<const Value> values, Random& random, std::optional<Level> level) const;
  /// A value of the shape that it gives.
  Value whole_shape(std::span<const Value> values) const;

  enum class Function { Cdf, Ppf, LogDensity };
  static std::optional<Function> function_named(std::string_view name);
  /// The last of the values is the point, or the probability.
  Value function_at(Function function, std::span<const Value> values) const;

 private:
  double function_of_items(Function function, std::span<const Value> values, double x) const;
  const Value* find(std::span<const Value> values, std::string_view argument) const;
  Value choose(std::span<const Value> values, Random& random, std::optional<Level> level) const;

  std::string name_;
  std::vector<std::string> arguments_;
  const LawForm* form_ = nullptr;
  std::vector<std::size_t> places_;  ///< of each argument in the form
};

}  // namespace mcsim::reference
