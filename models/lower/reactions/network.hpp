// Emits code that walks a reaction network, in which each member of a family is a reaction. A small one is written
// out, with its counts in registers. A large one becomes sparse tables and loops, so that its code does not grow with
// it.
#pragma once

#include "models/lower/language/names.hpp"
#include "models/lower/reactions/mass_action_table.hpp"
#include "models/lower/reactions/propensity_table.hpp"
#include "models/lower/reactions/rate_law.hpp"
#include "models/lower/reactions/sparse_rows.hpp"

namespace mcsim {

class Network {
 public:
  struct Change {
    int species = 0;  ///< This is its cell, as Globals::first_cell() has it.
    int by = 0;
  };
  /// These are sets of laws. One that depends on t is Bounded if it belongs to a very large family, and
  /// reads only a few counts. Any other that depends on t is Summed.
  enum Laws { Steady = 1, Summed = 2, Bounded = 4, Moving = Summed | Bounded, All = Steady | Moving };
  /// A timed reaction has a propensity of 0, and fires when something that is pending falls due. It is one with
  /// `after`, or the second half of one with `delay`. Those halves come after all other reactions.
  struct Entry {
    int law = 0, member = 0;
    std::vector<Change> changes;  ///< These are net changes, and none is zero.
    std::vector<Change> picks;    ///< Mass action takes so many of each of these species.
    std::vector<int> reads;       ///< The propensity depends on these cells, apart from its common reads.
    std::vector<int> common_reads;
    Laws pace = Steady;
    /// Mass action with a constant, valid rate is safe: its propensity is never negative, and is zero if a reactant is
    /// short.
    bool is_safe = false;
    bool has_own_propensity = false;
    bool is_timed = false;
    int second_half = -1;  ///< With `delay`, this reaction brings the products.
    int leaves = -1;       ///< With `after`, an individual leaves this species.
  };
  /// Some laws share what has been computed here. It serves them until a count changes.
  struct Scope {
    Context context;
    Laws laws;
  };

  /// Call it before the state is lowered.
  explicit Network(Lowering& lowering);
  /// Reads the reactions, builds the tables, and checks the constant rates. It goes in init, after the state, and
  /// before any other member.
  void emit_start();

  bool is_large() const { return pool_.has_value(); }
  /// Tells whether a large network has only mass action at constant rates, with few reactants.
  bool has_only_simple_laws() const { return !plain_laws_ && !law_of_ && mass_action_->is_of_low_order(); }
  int size() const { return static_cast<int>(entries_.size()); }
  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<RateLaw>& laws() const { return laws_; }
  bool has(Laws laws) const;
  /// Lists the reactions whose laws are among these.
  std::vector<int> reactions_of(Laws laws) const;
  std::string name_of(const Entry& entry) const { return laws_[entry.law].family().name(entry.member); }
  /// Lists the cells that some reaction changes.
  const std::vector<int>& species() const { return species_; }
  /// Lists them without the counts of firings, which must not sway how a path is drawn.
  std::vector<int> true_species() const;
  /// Gives the state that holds a cell.
  int state_of(int species) const { return homes_[species].state; }
  /// Returns the change that each of these reactions makes to the species.
  std::vector<int> changes_of(int species, const std::vector<int>& reactions) const;

  /// Many propensities may read one whole vector, or in a large network one let, which is then computed before them
  /// all. This lists the cells behind each such common read.
  const std::vector<std::vector<int>>& common_reads() const { return common_reads_; }

  // A reaction or a species is a Whole, which for a small network must be a literal.

  void for_each_reaction(const std::function<void(ir::Value reaction)>& body) const;
  void for_each_species(const std::function<void(ir::Value species)>& body) const;
  /// Goes through the species that a firing lessens.
  void for_each_loss(ir::Value reaction, const std::function<void(ir::Value species, ir::Value lost)>& body) const;
  /// `terms` gives `count` terms for a reaction that changes a species `by` so much. Each is summed for each species.
  std::vector<Place> sum_over_changes(
      int count, const std::function<std::vector<ir::Value>(ir::Value reaction, ir::Value by)>& terms) const;
  Place for_reactions() const;
  Place for_species() const;

  ir::Value count(ir::Value species) const;
  void set_count(ir::Value species, ir::Value count) const;

  /// Emits the lets and the other parts that these laws share.
  Scope scope_of(Laws laws, const std::shared_ptr<const Clock>& clock) const;
  ir::Value unchecked_propensity(ir::Value reaction, const Scope& scope) const;
  /// A negative propensity fails the path, unless it is to be `floored` at 0.
  ir::Value propensity(ir::Value reaction, const Scope& scope, bool floored = false) const;
  /// Gives that of a member, with code for this law alone.
  ir::Value propensity(const RateLaw& law, ir::Value member, const Scope& scope) const;
  /// Emits the propensity as two factors, so that a sum can fuse their product.
  std::pair<ir::Value, ir::Value> propensity_factors(int reaction, const Scope& scope) const;
  /// Emits the sum of these propensities.
  ir::Value total(Laws laws, const std::shared_ptr<const Clock>& clock) const;

  /// Changes the counts of a large network by one firing. A count below zero fails the path. If the changes are to
  /// `keep_apart`, a GPU shares them among a team of lanes.
  void fire(ir::Value reaction, bool keep_apart) const;
  /// Changes the counts of a small network by one firing of the first of these reactions whose Flag is 1, if any. All
  /// the Flags after that one must be 1 too.
  void fire_first(const std::vector<int>& reactions, const std::vector<ir::Value>& flags) const;

  /// Fails the path at the reaction that is about to fire and has too few of a reactant.
  void fail_overdraft(const std::function<ir::Value(ir::Value reaction)>& fires) const;

  /// For each reaction, shows how often it fires and its propensity to whoever replays the path.
  void trace(const std::function<std::pair<ir::Value, ir::Value>(ir::Value reaction)>& firings_and_propensity) const;

 private:
  struct Home {
    int state = 0, element = 0;
  };

  // These are in read_network.cpp.
  void read_reactions();
  void find_cells();
  void add_entries(const RateLaw& law, std::vector<Entry>& second_halves);
  std::vector<int> common_reads_of(const RateLaw& law);
  void list_failures();

  // These are in propensities.cpp.
  void start_laws();
  void check_constant_rates(const RateLaw& law) const;
  ir::Value rate(const RateLaw& law, ir::Value member, const Context& context) const;
  /// Gives the rate over the orderings of the reactants, and then the counts that multiply it.
  std::vector<ir::Value> factors(const Entry& entry, const Context& context) const;
  ir::Value checked(ir::Value reaction, ir::Value propensity) const;

  Place place(int size) const;
  void fire_few_changes(ir::Value reaction, std::size_t most_changes) const;

  Lowering& lowering_;
  std::vector<Family> families_;  ///< They wait here until the state is known, and then move into the laws.
  std::vector<RateLaw> laws_;
  std::vector<Entry> entries_;
  std::vector<Home> homes_;  ///< There is one for each cell.
  std::vector<int> species_;
  std::vector<int> first_change_;  ///< Each reaction's changes start here in the list of all changes.
  std::shared_ptr<const std::vector<ir::Origin>> bad_propensity_, bad_count_;

  std::vector<Expr> common_lets_;
  NameSet common_names_;
  std::vector<std::vector<int>> common_reads_;
  std::map<std::string, int> common_read_numbers_;

  std::optional<ir::ArrayId> pool_;
  std::optional<MassActionTable> mass_action_;
  std::optional<ir::ArrayId> constant_rates_;  ///< Each has been divided by the orderings of its reactants.
  std::optional<PropensityTable> plain_laws_;  ///< It has the laws that are neither constant nor of a family.
  std::optional<Tensor> law_of_;  ///< Unless all laws are constant or all are plain, it says which code serves each.
  SparseRows changed_species_, species_list_;
  ir::ArrayId change_sizes_{};
};

}  // namespace mcsim
