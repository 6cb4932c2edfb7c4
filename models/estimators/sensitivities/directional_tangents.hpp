// The tangents that a copy of a program carries forwards, along several directions at once.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "models/estimators/sensitivities/direction.hpp"
#include "models/estimators/sensitivities/seeds.hpp"
#include "models/ir/builder.hpp"

namespace mcsim::estimators {

class DirectionalTangents {
 public:
  using Values = std::vector<ir::Value>;
  using ArrayLike = std::function<ir::ArrayId(const ir::Array&)>;

  /// Only what the direction reaches has a tangent; that of all else is 0. The keys are the source's numbers.
  struct Along {
    ir::Value parameter, element, mirror;
    int first_column = 0;
    Values temps;
    std::map<int, ir::Variable> variables;
    std::map<int, ir::ArrayId> arrays;
  };

  /// The source has its seeds marked. `array_like` is that of the copy.
  DirectionalTangents(ir::Builder& out, const ir::Program& source, std::span<const Direction> directions,
                      ArrayLike array_like);

  /// If the three are no literals, setup decides which direction it is.
  void add_direction(ir::Value parameter, ir::Value element, ir::Value mirror);
  /// Emits the tangents of a statement that has just been copied, with these operands and this result.
  void follow(const ir::Statement& s, const Values& x, ir::Value result);

  const std::vector<Along>& directions() const { return directions_; }
  const Seeds& seeds() const { return seeds_; }

 private:
  using Kind = ir::Statement::Kind;

  ir::Value seed_of(const Along& along, const ir::Statement& s, const Values& x) const;
  ir::Value tangent(const Along& along, const ir::Statement& s, const Values& x, const Values& dx, ir::Value result);
  void emit_effect(const Along& along, const ir::Statement& s, const Values& x, const Values& dx);

  ir::Builder& out_;
  const ir::Program& source_;
  ArrayLike array_like_;
  Seeds seeds_;
  std::vector<Along> directions_;
};

}  // namespace mcsim::estimators
