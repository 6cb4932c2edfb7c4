// A model's `fit` section, checked and written out as a goal over a list of values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/stats/estimate.hpp"
#include "engine/study/fit/log_scale.hpp"
#include "engine/study/fit/optimiser/goal.hpp"
#include "engine/study/fit/unknowns.hpp"
#include "models/estimators/experiment.hpp"

namespace mcsim::fitting {

/// A fit's paths fall into so many batches, whose spread gives the errors.
inline constexpr std::size_t kFitBatches = 32;

/// It says where one of the goal's values comes from.
struct Source {
  enum class Kind { Mean, Derived, Constant };
  Kind kind = Kind::Mean;
  std::string name;  ///< It is that of an output's element or a derived value's, as a result has it.
  double time = kMissing;
  /// These are the output and the column of a mean, or the expression and the element of a constant.
  std::size_t entry = 0, element = 0;
  std::optional<LogScale> scale;  ///< The goal sees the value on this scale.
};

struct ConstraintText {
  std::string text;
  bool is_reversed = false;  ///< The greater side stands on the left.
};

class Problem {
 public:
  /// `plain` is lower(model). Both must outlive this. Throws InputError.
  Problem(const Model& model, const LoweredModel& plain);

  const std::vector<Unknown>& unknowns() const { return unknowns_.all(); }
  Vector start() const { return unknowns_.start(); }
  const Goal& goal() const { return goal_; }
  const std::vector<Source>& sources() const { return sources_; }
  /// Each of the goal's constraints has one.
  const std::vector<ConstraintText>& constraint_texts() const { return constraint_texts_; }

  /// Gives the model for the search, which estimates no more than the goal needs.
  Model search_model_at(const Vector& x) const { return unknowns_.placed_in(search_model_, x); }
  /// Gives the model as it was written, with more derived values for the expressions of the fit.
  Model closing_model_at(const Vector& x) const;
  bool is_added_derived(const std::string& name) const;
  /// Gives the goal's values as far as they are constants, and 0 for the others. Throws InputError.
  Vector constants_at(const Vector& x) const;

  /// With fewer paths than these, a chance that a constraint bounds or a tail would rest on a handful.
  std::uint64_t least_paths() const;
  bool has_levels() const { return has_levels_; }
  bool has_noise() const { return !plain_.program.sites.empty(); }
  /// It is 0 unless there is a step error to remove.
  double step_order() const { return measures_step_error(model_, plain_) ? plain_.step_order : 0; }

 private:
  /// These are the places of an expression's values, and its shape.
  struct Subject {
    std::vector<std::size_t> places;
    std::vector<int> shape;
  };

  Subject add_subject(const Expr& expr);
  Subject add_means(const std::string& output);
  Subject add_derived(const std::string& name);
  Subject add_constant(const Expr& expr);
  std::size_t add_source(Source source);
  void add_target(const Fit::Target& target);
  void add_objective(const Expr& expr, double sign);
  void add_constraint(const Expr& expr);
  std::set<std::string> names_behind(const Expr& expr) const;
  void keep_derived_of(const Expr& expr);
  void note_rare_events();

  const Model& model_;
  const LoweredModel& plain_;
  const Unknowns unknowns_;
  Model search_model_;
  std::vector<Derived> added_derived_;
  std::vector<Expr> constants_;
  std::vector<Source> sources_;
  Goal goal_;
  std::vector<ConstraintText> constraint_texts_;
  double least_chance_ = 1;
  bool has_levels_ = false;
};

}  // namespace mcsim::fitting
