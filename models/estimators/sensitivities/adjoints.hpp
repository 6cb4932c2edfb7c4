// An adjoint is the derivative of one result by some value. A sweep passes adjoints from each result to its operands,
// until they reach the values that setup left. Those values' slopes then give the derivative along each direction.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "models/estimators/sensitivities/differentiate.hpp"
#include "models/estimators/sensitivities/rerun.hpp"
#include "models/estimators/sensitivities/seeds.hpp"

namespace mcsim::estimators {

/// It emits sweeps backwards through statements that have just been run.
class Adjoints : public Rerun {
 public:
  /// The source comes from as_one_block(), and `slopes` has an entry for each direction.
  Adjoints(ir::Builder& out, const ir::Program& source, std::span<const SetupSlopes> slopes);

 protected:
  using Derivative = std::function<void(ir::Value direction, ir::Value derivative)>;

  const Activity& activity() const { return active_; }
  bool is_wanted(const ir::Statement& s) const override;

  /// Sets all adjoints to 0. `slopes` must have each value of setup that the swept statements read, and `outer_temps`
  /// each other active temporary that they read and do not define.
  void begin_sweep(std::span<const SetupSlopes> slopes, const std::set<int>& outer_temps = {});
  /// A record of `column` has the adjoint 1.
  void sweep(std::span<const ir::Statement> block, ir::Value column = -1);
  /// Emits, for each direction, the part of the derivative that comes by way of setup's values.
  void end_sweep(const Derivative& use);

  ir::Variable adjoint_of_variable(int id) const { return of_variables_.at(id); }
  std::optional<ir::Value> adjoint_of(int temp);

 private:
  /// The adjoints of setup's values that move lie in one array. It gives each its place there.
  struct SourcePlaces {
    SourcePlaces(const ir::Program& program, std::span<const SetupSlopes> slopes);
    int of(SetupValue x) const { return x.temp >= 0 ? of_temps.at(x.temp) : of_arrays.at(x.array) + x.element; }

    std::set<int> temps, arrays;
    std::map<int, int> of_temps, of_arrays;
    int size = 0;
  };
  /// A temporary's adjoint is a plain value as far as it comes from its own block. The rest gathers in a variable.
  struct Adjoint {
    const void* block = nullptr;
    std::vector<ir::Variable>* starts_at_zero = nullptr;
    std::optional<ir::Value> own;
    std::optional<ir::Variable> rest;
    bool may_be_infinite = false;
  };

  ir::ArrayId zeros(int size);
  void reverse_frame(std::span<const ir::Statement> block);
  void reverse(std::span<const ir::Statement> block);
  void reverse(const ir::Statement& s);
  ir::Value has_adjoint_to_pass(const ir::Statement& loop);
  void reverse_load(const ir::Statement& load, ir::Value adjoint);
  void reverse_operation(const ir::Statement& s, ir::Value adjoint);
  bool is_surely_finite(ir::Operand x) const;
  void pass_on(ir::Operand to, ir::Value part);

  std::span<const SetupSlopes> slopes_;
  SourcePlaces sources_;
  Activity active_;
  std::vector<Adjoint> adjoints_;
  std::set<int> draws_;
  std::map<int, ir::Variable> of_variables_;
  std::map<int, ir::ArrayId> of_arrays_;
  ir::ArrayId of_sources_{};  // Its last element stays 0.
  ir::Value column_;
  const void* block_ = nullptr;
  std::vector<ir::Variable>* starts_at_zero_ = nullptr;
};

}  // namespace mcsim::estimators
