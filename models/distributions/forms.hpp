// The table of the distributions: the ways to call each, and the domain of each argument.
#pragma once

#include <map>
#include <optional>

#include "models/distributions/law.hpp"

namespace mcsim::distributions {

/// All but the last are of finite numbers.
enum class Domain { Real, NotNegative, Positive, Probability, Whole, Count, AnyTensor };

struct Parameter {
  std::string_view name;
  Domain domain = Domain::Real;
  bool is_optional = false;
};

struct Call;

struct Form {
  enum class Passing { Positional, Named };

  std::string_view name;
  Passing passing = Passing::Positional;
  std::vector<Parameter> parameters;

  // One of the next three is set.
  /// A law of numbers, for each element of the arguments.
  std::function<ScalarLaw(const Call&)> law;
  /// A choice among items, which may be numbers or rows; `ranked` asks for the one at a quantile.
  std::function<Tensor(const Call&, Tails at, bool ranked)> choose;
  /// A random vector.
  std::function<Tensor(const Call&, Draws&)> vector;
};

/// A call whose arguments have been matched to a form.
struct Call {
  /// Emits the checks of the domains.
  Call(ir::Builder& builder, const Expr& call, const std::vector<Tensor>& arguments);

  bool has(std::string_view name) const { return arguments_.contains(name); }
  const Tensor& tensor(std::string_view name) const { return arguments_.find(name)->second; }
  Value operator[](std::string_view name) const { return tensor(name).scalar(); }
  Value value_or(std::string_view name, Value absent) const { return has(name) ? (*this)[name] : absent; }
  bool is_truncated() const { return has("lower") || has("upper"); }
  Value lower() const { return value_or("lower", -kInfinity); }
  Value upper() const { return value_or("upper", kInfinity); }

  /// Fails the path unless the Flag holds, showing those of the named arguments that were given.
  void require(Value flag, std::string_view rule, const std::vector<std::string_view>& shown = {}) const;
  /// Fails the path if the bounds leave nothing to draw.
  void require_mass(Value flag) const;
  /// Throws InputError.
  [[noreturn]] void refuse(std::string_view rule, std::string_view hint = {}) const;

  ir::Builder& builder;
  const Form* form = nullptr;

 private:
  Position at_;
  std::map<std::string, Tensor, std::less<>> arguments_;
};

/// The forms of one name stand together.
const std::vector<Form>& all_forms();
std::vector<Form> continuous_forms();
std::vector<Form> count_forms();
std::vector<Form> choice_forms();
std::vector<Form> vector_forms();

/// Element i is term(0) + ... + term(i). Summed in setup if the terms are `uniform`.
Tensor running_sums(ir::Builder& builder, int count, bool uniform, const Map& term);

/// The sum of a vector of weights, after checking that none is negative or a NaN.
Value checked_total(const Call& call, std::string_view name);

}  // namespace mcsim::distributions
