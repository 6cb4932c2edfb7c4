// This is Gillespie's direct method (1977). Propensities that depend on t are thinned (Lewis and Shedler, 1979):
// candidates come at a rate that bounds the total over a window, and each fires with the chance total / bound. Interval
// arithmetic gives the bound, so not even a brief pulse is missed.
#include <cmath>

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include "models/lower/language/branch_marks.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/reactions/methods.hpp"
#include "models/lower/reactions/propensity_sums.hpp"
#include "models/lower/reactions/propensity_tree.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Counts the selects that each two reactions cost if they stand side by side. The last row stands for no reaction.
std::vector<std::vector<int>> neighbour_costs(const Network& network, const std::vector<int>& reactions) {
  // Species whose changes are equal or opposite share their selects.
  std::set<std::vector<int>> distinct;
  for (const int species : network.species()) {
    std::vector<int> changes = network.changes_of(species, reactions);
    changes.push_back(0);
    std::vector<int> opposite(changes.size());
    std::ranges::transform(changes, opposite.begin(), std::negate());
    distinct.insert(std::max(changes, opposite));
  }
  const std::size_t count = reactions.size() + 1;
  std::vector<std::vector<int>> costs(count, std::vector<int>(count));
  for (const std::vector<int>& changes : distinct) {
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < count; ++j) costs[i][j] += changes[i] != changes[j] ? 1 : 0;
    }
  }
  return costs;
}

/// Chooses the order in which a small network's reactions are tried, by their equations alone. Each species takes one
/// select wherever its change differs between neighbours, so like reactions are best side by side.
std::vector<int> cheap_order(const Network& network) {
  const int count = network.size();
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  const std::vector<std::vector<int>> costs = neighbour_costs(network, order);
  order.push_back(count);
  // This is the cost between two places in the order. Nothing comes before the first.
  const auto cost = [&](int i, int j) { return i < 0 ? 0 : costs[order[i]][order[j]]; };
  // Reverse a stretch of the order for as long as that lowers the cost, as 2-opt does for a travelling salesman.
  for (bool improved = true; improved;) {
    improved = false;
    for (int first = 0; first < count; ++first) {
      for (int last = first + 1; last < count; ++last) {
        if (cost(first - 1, last) + cost(first, last + 1) >= cost(first - 1, first) + cost(last, last + 1)) continue;
        std::reverse(order.begin() + first, order.begin() + last + 1);
        improved = true;
      }
    }
  }
  order.pop_back();
  return order;
}

class Ssa : public ReactionMethod {
 public:
  explicit Ssa(Lowering& lowering) : ReactionMethod(lowering) {
    if (lowering.options.refinement > 1)
      throw InputError(lowering.model.at, "ssa is exact, so it has no step to halve");
    for (int j = 0; j < network_.size(); ++j) {
      const bool moves = network_.entries()[j].depends_on_time;
      if (moves) written_out_.push_back(j);
      if (moves && !window_) window_ = builder_.variable();
    }
    if (!network_.is_large()) written_out_ = cheap_order(network_);
  }

  void emit_own_start() override {
    if (network_.is_large() && !PropensitySums::suit(network_)) tree_.emplace(builder_, network_, clock_now());
    if (window_) builder_.set(*window_, builder_.parameter(time_.end().value_or(time_.start() + 1) - time_.start()));
  }

  void emit_after_events() override {
    if (tree_) tree_->recompute_all();
  }

  void emit_step() override {
    const Value now = time_.now();
    Value limit = time_.limit();
    if (network_.is_large() && !tree_)
      sums_.emplace(builder_, network_, network_.context_for(Network::Laws::All, clock_now()), now);
    Rates rates;
    Value bound;
    if (window_) {
      bound = choose_window(now, limit);
    } else {
      rates = rates_at(clock_now());
      bound = rates.total;
    }
    const Value dead = stop_if_dead(bound);
    // abs() makes the wait +infinity for a total of -0 too, which a factor such as 0 * (0 - 1) gives.
    const Value candidate = now + abs(draw("wait", ir::Law::Exponential) / bound);
    const Value arrives = is_below(candidate, limit);
    const Value next = select(arrives, candidate, select(dead, now, limit));
    if (window_) {
      rates = rates_at(time_.clock_in_step([next] { return next; }));
      builder_.fail_if(arrives & (rates.total > bound),
                       "a propensity changes with t in a way that ssa cannot bound, as across a pole of tan");
    }
    // u * total is below the total, so under a constant total some reaction fires.
    const Value point = reaction_choice(builder_, [&] { return draw("pick", ir::Law::Uniform) * bound; });
    const Value fires = window_ ? arrives & is_below(point, rates.total) : arrives;
    time_.advance(next, fires, !window_);
    fire(rates, point, fires);
  }

 private:
  struct Rates {
    std::vector<Value> each, running;  ///< These cover only the reactions that are written out.
    Value total;
  };

  Value is_below(Value a, Value b) const {
    return reaction_choice(builder_, [&] { return a < b; });
  }

  Rates rates_at(const std::shared_ptr<const Clock>& clock) const {
    const Context context =
        network_.context_for(network_.is_large() ? Network::Laws::Moving : Network::Laws::All, clock);
    Rates rates;
    for (const int j : written_out_) {
      const auto [a, b] = network_.propensity_factors(j, context);
      const Value rate = rates.each.emplace_back(a * b);
      rates.total = rates.running.emplace_back(rates.running.empty() ? rate : fma(a, b, rates.total));
    }
    if (!network_.is_large()) return rates;
    const Value others = tree_ ? tree_->total() : sums_->total();
    rates.total = rates.running.empty() ? others : rates.total + others;
    return rates;
  }

  /// Brings `limit` in to the end of a window over which few candidates are wasted, and gives the bound there.
  Value choose_window(Value now, Value& limit) const {
    constexpr int kMostHalvings = 1200;
    constexpr double kCandidatesInWindow = 16;
    const ir::Variable width = builder_.variable();
    const ir::Variable bound = builder_.variable();
    // A window is never narrower than this. If even that has no bound, as at the pole of 1/sqrt(t), it is passed over.
    const Value least = max(abs(now) * 0x1p-48, 0x1p-100);
    const Value room = limit - now;
    builder_.set(width, min(max(builder_.get(*window_), least), room));
    builder_.set(bound, 0);
    builder_.loop(kMostHalvings, [&](Value, ir::Label search) {
      const Value tried = builder_.get(width);
      const ir::Bounds total = bounds_over(now, now + tried, [&](const auto& clock) { return rates_at(clock).total; });
      const Value known = total.high < HUGE_VAL;
      builder_.set(bound, select(known, pos(total.high) * (1 + 1e-9), 0));
      const Value tight = known & ((total.high <= 2 * total.low) | (total.high * tried <= 2));
      builder_.branch(tight | (tried <= least), [&] { builder_.leave(search); });
      builder_.set(width, tried / 2);
    });
    const Value chosen = builder_.get(width);
    const Value result = builder_.get(bound);
    builder_.set(*window_,
                 min(select(chosen < room, 2 * chosen, builder_.get(*window_)), kCandidatesInWindow / abs(result)));
    limit = select(chosen < room, min(now + chosen, limit), limit);
    return result;
  }

  void fire(const Rates& rates, Value point, Value fires) const {
    std::vector<Value> reached;
    reached.reserve(rates.running.size());
    for (const Value& sum : rates.running) reached.push_back(fires & is_below(point, sum));
    if (!network_.is_large()) reached.back() = fires;
    const auto beyond = [&] { return point - (rates.running.empty() ? 0.0 : rates.running.back()); };
    Value reaction = tree_ ? tree_->find(beyond()) : sums_ ? sums_->find(beyond()) : 0.0;
    for (std::size_t i = reached.size(); i-- > 0;) reaction = select(reached[i], written_out_[i], reaction);

    network_.trace([&](Value j) {
      Value rate = tree_ ? tree_->leaf(j) : sums_ ? sums_->propensity(j) : 0.0;
      for (std::size_t i = 0; i < written_out_.size(); ++i)
        rate = select(equal(j, written_out_[i]), rates.each[i], rate);
      return std::pair{fires & equal(j, reaction), rate};
    });
    if (!network_.is_large()) return network_.fire_first(written_out_, reached);
    builder_.branch(fires, [&] {
      network_.fire(reaction, tree_.has_value());
      if (tree_) tree_->recompute_after(reaction);
    });
  }

  std::vector<int> written_out_;        ///< These reactions are not in the sums or the tree.
  std::optional<PropensitySums> sums_;  ///< A large network has these or else the tree.
  std::optional<PropensityTree> tree_;
  std::optional<ir::Variable> window_;  ///< If a propensity depends on t, this holds the width to try next.
};

}  // namespace

std::unique_ptr<ReactionMethod> make_ssa(Lowering& lowering) { return std::make_unique<Ssa>(lowering); }

}  // namespace mcsim
