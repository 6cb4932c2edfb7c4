// The bare scheme of `method: langevin`.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "models/lower/reactions/leaping_method.hpp"

namespace mcsim {
namespace {

/// Solves the chemical Langevin equation (Gillespie, 2000) by Euler's scheme.
class Langevin : public LeapingMethod {
 public:
  explicit Langevin(Lowering& lowering) : LeapingMethod(lowering) {
    if (!time_.step()) refuse_without_step("langevin takes steps of a fixed length");
  }

  /// Checks the propensities at the start. Later, counts that are not whole may make a sound rate law negative, but at
  /// the start a negative value is an error in the law.
  void emit_own_start() override {
    const std::vector<Network::Entry>& entries = network_.entries();
    if (!std::ranges::any_of(entries, &Network::Entry::has_own_propensity)) return;
    const Network::Scope scope = network_.scope_of(Network::All, clock_now());
    for (const RateLaw& law : network_.laws()) {
      if (!law.reaction().propensity || (network_.is_large() && !law.has_loops())) continue;
      const auto check = [&](Value member) { network_.propensity(law, member, scope); };
      if (network_.is_large()) repeat(builder_, law.size(), check);
      for (int member = 0; !network_.is_large() && member < law.size(); ++member) check(member);
    }
  }

  void emit_step() override {
    const Place rates = network_.for_reactions();
    const Value total = compute_rates(rates, true);
    const Value dead = stop_if_dead(total);
    const Value now = time_.now();
    const Value next = select(dead, now, step_end(now, builder_.parameter(*time_.step()), time_.limit()));
    const Place firings = network_.for_reactions();
    network_.for_each_reaction([&](Value j) {
      const Value mean = rates.at(0, j) * (next - now);
      firings.set(0, j, fma(sqrt(mean), draw("noise", ir::Law::Normal, true), mean));
    });
    time_.advance(next, !dead);
    network_.trace([&](Value j) { return std::pair{firings.at(0, j), rates.at(0, j)}; });
    const std::vector<Place> sums = network_.sum_over_changes(2, [&](Value j, Value by) {
      return std::vector{by * firings.at(0, j), by * rates.at(0, j)};
    });
    const Place &change = sums[0], &drift = sums[1];
    const std::optional<Tensor> is_of_firings = flags_of_firings();
    network_.for_each_species([&](Value i) {
      // A count of firings may dip below zero, since holding it at 0 would bias it.
      const Value is_floored = is_of_firings ? equal((*is_of_firings)[i], 0) : 1.0;
      // Noise may take a small count below zero. But if the mean change does so, setting the count to 0 would create
      // matter.
      const Value expected = fma(drift.at(0, i), next - now, network_.count(i));
      builder_.fail_if(is_floored & (expected < -0.5),
                       "the mean change in one step takes a count below zero: dt is too long for langevin, or a "
                       "propensity does not vanish with its reactant",
                       {{"count", expected}});
      const Value moved = network_.count(i) + change.at(0, i), count = select(is_floored, pos(moved), moved);
      builder_.fail_if(!(count < HUGE_VAL), "a count is not finite", {{"count", count}});
      network_.set_count(i, count);
    });
  }

 private:
  /// Gives a flag for each cell, unless no cell counts firings.
  std::optional<Tensor> flags_of_firings() const {
    const std::vector<int> true_species = network_.true_species();
    if (true_species.size() == network_.species().size()) return {};
    std::vector<double> flags(lowering_.globals.cells(), 1);
    for (const int species : true_species) flags[species] = 0;
    return host_tensor(builder_, Shape::vector(lowering_.globals.cells()), std::move(flags));
  }
};

}  // namespace

std::unique_ptr<ReactionMethod> make_langevin(Lowering& lowering) { return std::make_unique<Langevin>(lowering); }

}  // namespace mcsim
