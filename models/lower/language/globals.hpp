// Parameters, inputs and state are each lowered when first needed, so their order in the file does not matter.
#pragma once

#include <set>

#include "models/lower/language/context.hpp"
#include "models/lower/language/correlation.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

class Globals {
 public:
  explicit Globals(Lowering& lowering);

  Tensor parameter(int index);
  Tensor input(int index);
  const Place& state(int index);

  /// Cells number what reactions can count. A scalar state's cell is its index, and the elements of the species that
  /// are vectors come after those. This gives a state's first cell, or -1 if it has none. It follows start_path().
  int first_cell(int index) const { return state_[index].place->shape().rank == 0 ? index : state_[index].first_cell; }
  int cells() const { return cells_; }
  /// Keeps the cells in one array, so that tables can address them. Call it before start_path().
  ir::ArrayId pool_state();

  /// Lowers all the inputs and the state into init.
  void start_path(std::shared_ptr<const Clock> clock, std::vector<CorrelatedGroup> input_groups);

  /// Returns the value, and fails the path if it holds a NaN, or a count of a species that is negative or not whole.
  Tensor checked_state(int index, const Tensor& value) const;
  void set_state(int index, const Tensor& value);

 private:
  struct Slot {
    bool started = false;
    std::optional<Tensor> constant;
    std::optional<Place> place;
    int first_cell = -1;
    Tensor read() const { return constant ? *constant : place->read(); }
  };
  /// Holds the copula's variables for a group, which are normal scores or Student ones.
  struct Copula {
    CorrelatedGroup group;
    std::optional<Place> scores;
  };

  /// Runs lower() the first time only, and refuses a cycle.
  void resolve(Slot& slot, const Named& entry, const std::function<void()>& lower);
  Place place_state(int index, Shape shape);
  void lower_needs(const std::string& name);
  Tensor without_nan(const Tensor& value, const std::string& subject) const;
  /// Rounds a count that is nearly whole, and fails the path for any other.
  ir::Value checked_count(const std::string& species, ir::Value count) const;
  void check_starting_count(int index, const Tensor& value) const;
  Tensor lower_correlated(const Definition& input, Copula& copula, int member, const Context& context);
  /// Emits the input into init unless that has been done, and emits nothing where the builder stands.
  void lower_input(int index);
  void draw_scores(Copula& copula);

  Lowering& lowering_;
  std::vector<Slot> parameters_, inputs_, state_;
  std::set<std::string> species_;
  std::optional<ir::ArrayId> pool_;
  int cells_;
  std::vector<std::string> in_progress_;
  std::set<std::string> planned_;  ///< lower_needs() has come to these names.
  std::shared_ptr<const Clock> clock_;
  std::vector<Copula> copulas_;
  /// It gives each correlated input's group, and its place there.
  std::map<std::string, std::pair<int, int>> copula_members_;
};

}  // namespace mcsim
