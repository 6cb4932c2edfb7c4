// The equations of an sde and their noises, as functions that a scheme can evaluate anywhere.
#pragma once

#include <algorithm>

#include "models/lower/language/correlation.hpp"
#include "models/lower/language/names.hpp"
#include "models/lower/sde/forms.hpp"

namespace mcsim {

/// A Field has a value for each equation.
using Field = std::vector<Tensor>;

/// Lists the noises that the equations use.
struct NoiseNames {
  std::vector<std::string> brownian;  ///< The declared ones come first, in order, then the others by name.
  std::vector<std::string> scalar_brownian;
  std::vector<std::string> jumps;
};

NoiseNames find_noises(Lowering& lowering);

class SdeSystem {
 public:
  /// Says which terms to evaluate.
  struct Terms {
    std::vector<std::optional<Expr>> of_equation;
    bool may_draw = false;
    bool has_drift = false;

    /// Leaves out the equations whose numbers are not wanted.
    Terms only(const std::function<bool(std::size_t)>& is_wanted) const;
  };
  /// Says where to evaluate the terms. The default is the path's state, at the piece's start.
  struct Point {
    const Field* state = nullptr;
    double share = 0;                    ///< This much of the piece has passed.
    std::shared_ptr<const Clock> clock;  ///< If set, it stands in for the share.
  };

  SdeSystem(Lowering& lowering, NoiseNames names, std::vector<CorrelatedGroup> groups);

  Lowering& lowering() const { return lowering_; }
  const std::vector<int>& states() const { return states_; }
  Field state() const;
  Field zeros() const;
  void set_state(const Field& field) const;
  Field copied(const Field& field) const;
  /// Emits a + scale * b.
  Field plus(const Field& a, ir::Value scale, const Field& b) const;
  /// Returns the context with this field in place of the path's state.
  Context seeing(const Field& state, Context context) const;
  /// Emits the length of the piece.
  ir::Value dt() const;

  /// Species, and the states that have an equation, are moved. They flow if it has terms other than jumps.
  const NameSet& moved() const { return moved_; }
  const NameSet& flowing() const { return flowing_; }
  std::vector<Place> flowing_places() const;
  const EquationTraits& traits(std::size_t i) const { return traits_[i]; }
  template <class Test>
  bool all_of(const Test& test) const {
    return std::ranges::all_of(traits_, test);
  }
  bool reads_time() const;
  bool is_stratonovich() const { return !stratonovich_.empty(); }
  /// Tells whether mcsim, and not the user, chooses the steps.
  bool chooses_steps() const;

  /// A GaugeBridge has no peak of its own in this direction, where an event has stopped the path. -1 stands for none.
  ir::Value barred_direction() const;
  void bar_direction(ir::Value direction) const;

  /// Returns the context in which a step makes its draws.
  Context step_context() const;

  /// Counts the independent Brownian motions, of which there is one for each element of each increment.
  int factors() const { return factors_; }
  bool is_correlated() const { return is_correlated_; }
  /// Draws a standard normal for each factor. `prefix` tells the sites of a second set from the first's.
  Tensor draw_normals(const std::string& prefix, bool repeated = false) const;
  /// Emits the normals by which follow_coarser_grid() splits those of this step.
  Tensor splitting_normals() const;
  /// Emits the increments that these values of the factors, times `scale`, give.
  TensorMap increments(const Tensor& factors, ir::Value scale) const;
  /// Emits the increments for which factor k is `size` and the others are 0.
  TensorMap unit_increments(ir::Value k, ir::Value size = 1) const;
  /// Emits body(k) for each factor. Each body evaluates all the equations, so only a few are unrolled.
  void for_each_factor(const std::function<void(ir::Value k)>& body) const;

  const Terms& drift() const { return drift_; }
  const Terms& diffusion() const { return diffusion_; }
  const Terms& drift_and_diffusion() const { return continuous_; }
  const std::vector<std::string>& jumps() const { return names_.jumps; }
  const Terms& jump(std::size_t i) const { return jumps_[i]; }
  Shape noise_shape(const std::string& name) const { return shapes_.at(name); }

  /// Adds the terms to `base`, with these increments and all others at zero. The result is not lazy.
  Field added(const Field& base, const Terms& terms, const TensorMap& increments, const Point& where) const;
  /// Emits the derivative of G(x; increments) in x, along G(x; direction), where G is the diffusion.
  Field diffusion_derivative(const TensorMap& increments, const TensorMap& direction, const Point& where) const;
  /// Emits the derivative of the drift, as it is written, along this direction of the state.
  Field drift_derivative(const Field& direction) const;

 private:
  /// Holds increments that are correlated with each other.
  struct Block {
    Mixer mixer;
    std::vector<std::string> names;  ///< They name one vector increment, or several scalar ones.
  };

  void lay_out_noises(std::vector<CorrelatedGroup> groups);
  void split_equations();
  void find_forms();
  Field derivative(const Terms& terms, const TensorMap& increments, const Field& direction, const Point& where) const;
  Field with_stratonovich_drift(const Field& base, ir::Value dt, const Point& where) const;

  Lowering& lowering_;
  NoiseNames names_;
  std::vector<int> states_;
  std::map<std::string, Shape> shapes_;
  std::map<std::string, int> first_factor_;
  std::vector<Block> blocks_;
  int factors_ = 0;
  bool is_correlated_ = false;
  TensorMap no_increments_;
  Terms drift_, diffusion_, continuous_;
  std::vector<Terms> jumps_;
  NameSet moved_, flowing_, stratonovich_;
  std::vector<EquationTraits> traits_;
  std::optional<ir::Variable> barred_;
};

}  // namespace mcsim
