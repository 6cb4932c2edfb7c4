// Which names can influence which, going by the model's text. That tells what a regression should look at, and what
// must be learnt before it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/lower/language/names.hpp"

namespace mcsim {

/// Gives the output that the decisions improve. Throws InputError unless all name the same one, and it suits them.
const Output& objective_of(const Model& model);

bool always_stops(const Statements& body);

/// It is what a `using` keeps from a decision or a conditional mean.
struct Hidden {
  std::vector<Expr> expressions;
  bool tells_payoff = false;  ///< The gain or the standing may give some of it away.
};

/// A subject is kRule, or a place among the conditional means.
class Influences {
 public:
  explicit Influences(const Model& model);

  /// Lists the subjects, each after those that it depends on. Throws InputError if one depends on itself.
  std::vector<int> order();
  /// Gives what a subject sees unless `using` says otherwise: the state and the inputs that can influence it, and the
  /// path functions in its output or its `of`.
  std::vector<Expr> visible_to(int subject);
  /// Gives the part of that which `listed` leaves out. `action` is a decision's `do`.
  Hidden hidden_from(int subject, const std::vector<Expr>& listed, const std::optional<Expr>& discount,
                     const Statements& action = {});
  /// Tells whether the subject depends on the name, or is that name's conditional mean.
  bool depends_on(int subject, const std::string& name);

 private:
  std::string name_of(int subject) const;
  const Expr& target_of(int subject) const;
  void add(NameSet& names, const Expr& expr);
  void add(NameSet& names, const std::optional<Expr>& expr);
  void follow(const Statements& body, const NameSet& conditions);
  void follow_dynamics();
  NameSet behind(int subject);
  bool is_steady(const std::string& name) const;

  const Model& model_;
  Names names_;
  std::map<std::string, NameSet> causes_;
};

}  // namespace mcsim
