// Emits code that walks a reaction network. A small one is written out, with its counts in registers. A large one
// becomes sparse tables and loops, so that its code does not grow with it.
#pragma once

#include "models/lower/language/names.hpp"
#include "models/lower/reactions/mass_action_table.hpp"
#include "models/lower/reactions/propensity_table.hpp"
#include "models/lower/reactions/sparse_rows.hpp"

namespace mcsim {

class Network {
 public:
  struct Change {
    int species = 0;  ///< This is its index in the state.
    int by = 0;
  };
  struct Entry {
    Expr propensity;
    std::vector<Change> changes;  ///< These are net changes, and none is zero.
    std::vector<int> reads;       ///< The propensity depends on these state variables, apart from through a common let.
    std::vector<int> common_lets;  ///< It reads the common lets of these numbers.
    bool depends_on_time = false;
    /// Mass action with a constant, valid rate is safe: its propensity is never negative, and is zero if a reactant is
    /// short.
    bool is_safe = false;
  };

  /// Call it before the state is lowered.
  explicit Network(Lowering& lowering);

  bool is_large() const { return pool_.has_value(); }
  /// Tells whether a large network has just a MassActionTable.
  bool has_only_simple_laws() const { return !other_laws_; }
  int size() const { return static_cast<int>(entries_.size()); }
  const std::vector<Entry>& entries() const { return entries_; }
  /// Lists the state variables that some reaction changes.
  const std::vector<int>& species() const { return species_; }
  /// Returns the change that each of these reactions makes to the species.
  std::vector<int> changes_of(int species, const std::vector<int>& reactions) const;

  /// A large network computes a let that many propensities read before them all. This lists the states that
  /// each such common let reads.
  const std::vector<std::vector<int>>& common_reads() const { return common_reads_; }

  /// Builds the tables, and checks the constant rates. It goes in init, after the state.
  void emit_start();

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

  enum class Laws { All, Moving };  ///< A law moves if it depends on t.
  /// Emits the lets that these propensities share. The context serves them until a count changes.
  Context context_for(Laws laws, const std::shared_ptr<const Clock>& clock) const;
  ir::Value unchecked_propensity(ir::Value reaction, const Context& context) const;
  /// A negative propensity fails the path, unless it is to be `floored` at 0.
  ir::Value propensity(ir::Value reaction, const Context& context, bool floored = false) const;
  /// Emits the propensity as two factors, so that a sum can fuse their product.
  std::pair<ir::Value, ir::Value> propensity_factors(int reaction, const Context& context) const;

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
  Place place(int size) const;
  void make_law_tables();
  void fire_few_changes(ir::Value reaction, std::size_t most_changes) const;

  Lowering& lowering_;
  std::vector<Entry> entries_;
  std::vector<int> species_;
  std::vector<int> first_change_;  ///< Each reaction's changes start here in the list of all changes.
  std::shared_ptr<const std::vector<ir::Origin>> bad_propensity_, bad_count_;

  std::vector<Expr> common_lets_;
  NameSet common_names_;
  std::vector<std::vector<int>> common_reads_;
  std::optional<Place> pool_;
  std::optional<MassActionTable> simple_laws_;
  std::optional<PropensityTable> other_laws_;
  std::optional<Tensor> is_simple_;  ///< If there are both kinds of law, it has a flag for each reaction.
  SparseRows changed_species_, species_list_;
  ir::ArrayId change_sizes_{};
};

}  // namespace mcsim
