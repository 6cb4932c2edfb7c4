// The system y' = f(t, y) that the solver sees: the rate equations of the reactions, and the drifts of the sde.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/lower/language/names.hpp"
#include "models/lower/ode/cells.hpp"
#include "models/lower/reactions/family.hpp"
#include "models/lower/time/switches.hpp"

namespace mcsim {

class RateEquations {
 public:
  /// The elements of a state that moves are the unknowns from `first` on.
  struct Part {
    int state = 0, first = 0;
    Shape shape;
    bool is_clock = true;  ///< Its rate reads no state that moves.

    ir::Value index(ir::Value row, ir::Value column) const {
      return whole_add(whole_add(whole_multiply(row, shape.columns), column), first);
    }
  };

  /// It follows Globals::start_path().
  explicit RateEquations(Lowering& lowering);

  int size() const { return size_; }
  const std::vector<Part>& parts() const { return parts_; }
  const Part* part_of(int state) const;
  const NameSet& moved() const { return moved_; }
  /// If so, each rate has code of its own. If not, long vectors and families are loops.
  bool is_written_out() const { return is_written_out_; }
  bool reads_time() const;
  int most_unknowns_in_variables() const;
  /// Makes a vector with a cell for each unknown.
  Cells vector() const;

  /// These copy between the path's state and the unknowns.
  void read_state(const Cells& y) const;
  void write_state(const std::function<ir::Value(ir::Value index)>& y) const;
  Tensor tensor_of(const Part& part, const std::function<ir::Value(ir::Value index)>& y) const;

  /// Emits f(t, y) for a system that is written out.
  std::vector<ir::Value> rates(const std::vector<ir::Value>& y, ir::Value t) const;
  void emit_rates(const Cells& y, ir::Value t, const Cells& f) const;

  /// Emits the time until a rate next switches in t, or in a state that is a clock. `y` and `f` hold at the time
  /// `from`.
  NextSwitch next_switch_after(ir::Value from, const Cells& y, const Cells& f) const;

 private:
  /// Each member of a family changes one unknown by `by` times its rate, or else by the coefficient times that.
  struct Change {
    std::vector<double> unknowns;
    double by = 0;
    const Expr* coefficient = nullptr;
  };
  struct Law {
    Family family;
    const Expr* rate = nullptr;
    std::vector<Change> changes;
    /// Under mass action the rate is multiplied by these unknowns, and by the share for each member.
    std::vector<std::vector<double>> factors;
    std::vector<double> shares;
  };
  using Read = std::function<ir::Value(ir::Value index)>;
  using Add = std::function<void(ir::Value index, ir::Value factor, ir::Value rate)>;

  Part& add_part(const std::string& name);
  void add_law(const Reaction& reaction);
  void add_mass_action(Law& law);
  std::vector<double> unknowns_of(const Family& family, const Reaction::Term& term);
  void find_clocks();
  /// Calls visit() for each expression that the user wrote, with its family if it has one.
  void for_each_expression(const std::function<void(const Expr&, const Family*)>& visit) const;
  Context context_at(std::shared_ptr<const Clock> clock) const;
  std::shared_ptr<Clock> clock_at(ir::Value t) const;
  void emit_terms(const Read& y, std::shared_ptr<const TensorMap> state, ir::Value t, const Add& add) const;
  void emit_member(const Law& law, ir::Value member, const Read& y, const Context& shared, const Add& add) const;

  Lowering& lowering_;
  ir::Builder& builder_;
  std::vector<Part> parts_;
  std::vector<int> part_by_state_;
  std::vector<Law> laws_;
  NameSet moved_;
  int size_ = 0;
  bool is_written_out_ = true;
};

}  // namespace mcsim
