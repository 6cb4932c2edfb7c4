// The table of the distributions: the ways to call each, and the domain of each argument.
#pragma once

#include <map>
#include <optional>

#include "models/distributions/law.hpp"

namespace mcsim::distributions {

/// Every domain but AnyTensor holds only finite numbers.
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
  /// Gives a law of numbers, which is applied to each element of the arguments.
  std::function<ScalarLaw(const Call&)> law;
  /// Chooses among items, which may be numbers or rows. `ranked` asks for the item at a quantile.
  std::function<Tensor(const Call&, Tails at, bool ranked)> choose;
  /// Draws a random vector.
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
  /// Throws an InputError that says that the call breaks this rule.
  [[noreturn]] void refuse(std::string_view rule, std::string_view hint = {}) const;

  ir::Builder& builder;
  const Form* form = nullptr;

 private:
  Position at_;
  std::map<std::string, Tensor, std::less<>> arguments_;
};

/// In this list, the forms of one distribution are next to each other.
const std::vector<Form>& all_forms();
std::vector<Form> continuous_forms();
std::vector<Form> count_forms();
std::vector<Form> choice_forms();
std::vector<Form> vector_forms();

/// Element i of the result is term(0) + ... + term(i). The sums are made in setup if the terms are `uniform`.
Tensor running_sums(ir::Builder& builder, int count, bool uniform, const Map& term);

/// Emits the probability that categorical or empirical chooses a number for which the Flag is 1.
Value share_of_items(const Call& call, const Map& counts);

/// A probability that is no farther than this outside its range is taken for the end of the range.
inline constexpr double kProbabilitySlack = 1e-12;
Value snapped_probability(Value p);

struct Weights {
  Tensor each;
  Value total;
};
/// Checks that no weight of the named vector is a NaN, or negative by more than the slack's share of their sum. Those
/// that are negative by less become 0.
Weights checked_weights(const Call& call, std::string_view name);

}  // namespace mcsim::distributions
