// A reaction beside an sde is a jump process, with an element for each member of its family.
#pragma once

#include <optional>
#include <vector>

#include "models/lower/language/names.hpp"
#include "models/lower/reactions/family.hpp"

namespace mcsim {

/// Lists the states that stand in the equations of the model's reactions.
NameSet species_of(const Model& model);

class ReactionJumps {
 public:
  /// The family must have a member. Throws InputError.
  ReactionJumps(Lowering& lowering, Family family);

  const Reaction& reaction() const { return family_.reaction(); }
  /// This is the expression under `propensity` or `mass_action`.
  const Expr& law() const { return *(reaction().propensity ? reaction().propensity : reaction().mass_action); }
  Shape shape() const { return reaction().loops.empty() ? Shape() : Shape::vector(family_.size()); }

  /// Emits the propensity of each member. The result may be lazy.
  Tensor propensities(const Context& context) const;
  /// The member is a Whole. A count below zero fails the path.
  void fire(ir::Value member) const;

 private:
  /// Holds a whole number for each member. It is a literal wherever that is known.
  class Column {
   public:
    Column(ir::Builder& builder, const std::vector<double>& values);
    ir::Value at(ir::Value member) const;
    double most() const { return most_; }

   private:
    ir::Builder* builder_;
    std::vector<double> values_;
    double most_;
    std::optional<ir::ArrayId> array_;
  };
  struct Term {
    const Named* species;
    Place place;
    Column row, column, count;
    Column taken;  ///< Earlier terms on its side name this many of the same element.

    ir::Value read(ir::Value member) const;
    void add(ir::Value member, ir::Value change) const;
  };

  std::vector<Term> read_side(const std::vector<Reaction::Term>& side) const;
  ir::Value ways_to_pick(ir::Value member) const;

  Lowering* lowering_;
  Family family_;
  std::vector<Term> reactants_, products_;
};

/// Leaves out the families that have no member.
std::vector<ReactionJumps> read_reaction_jumps(Lowering& lowering);

}  // namespace mcsim
