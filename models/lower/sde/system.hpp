// The equations of an sde and their noises, as functions that a scheme can evaluate anywhere.
#pragma once

#include "models/lower/language/correlation.hpp"
#include "models/lower/language/names.hpp"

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
  };
  /// Says where to evaluate the terms. The default is the path's state, at the step's start.
  struct Point {
    const Field* state = nullptr;
    bool at_step_end = false;
  };

  SdeSystem(Lowering& lowering, NoiseNames names, std::vector<CorrelatedGroup> groups);

  Lowering& lowering() const { return lowering_; }
  const std::vector<int>& states() const { return states_; }
  Field state() const;
  Field zeros() const;
  void set_state(const Field& field) const;
  ir::Value dt() const;
  /// Returns the context in which a step makes its draws.
  Context step_context() const;

  /// Counts the independent Brownian motions, of which there is one for each element of each increment.
  int factors() const { return factors_; }
  /// Draws a standard normal for each factor. `prefix` tells the sites of a second set from the first's.
  Tensor draw_normals(const std::string& prefix) const;
  /// Emits the increments that these values of the factors, times `scale`, give.
  TensorMap increments(const Tensor& factors, ir::Value scale) const;
  /// Emits the increments for which factor k is 1 and the others are 0.
  TensorMap unit_increments(ir::Value k) const;
  /// Emits body(k) for each factor. Each body evaluates all the equations, so only a few are unrolled.
  void for_each_factor(const std::function<void(ir::Value k)>& body) const;

  const Terms& drift() const { return drift_; }
  const Terms& diffusion() const { return diffusion_; }
  const Terms& drift_and_diffusion() const { return continuous_; }
  const std::vector<std::string>& jumps() const { return names_.jumps; }
  const Terms& jump(std::size_t i) const { return jumps_[i]; }
  Shape noise_shape(const std::string& name) const { return shapes_.at(name); }

  /// Adds the terms to `base`, with these increments and all others at zero. The result is not lazy.
  Field added(const Field& base, const Terms& terms, const TensorMap& increments, Point where) const;

 private:
  /// Holds increments that are correlated with each other.
  struct Block {
    Mixer mixer;
    std::vector<std::string> names;  ///< They name one vector increment, or several scalar ones.
  };

  void lay_out_noises(std::vector<CorrelatedGroup> groups);
  void split_equations();

  Lowering& lowering_;
  NoiseNames names_;
  std::vector<int> states_;
  std::map<std::string, Shape> shapes_;
  std::map<std::string, int> first_factor_;
  std::vector<Block> blocks_;
  int factors_ = 0;
  TensorMap no_increments_;
  Terms drift_, diffusion_, continuous_;
  std::vector<Terms> jumps_;
};

}  // namespace mcsim
