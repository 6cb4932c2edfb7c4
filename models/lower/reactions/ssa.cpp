// This is Gillespie's direct method (1977). Propensities that depend on t are thinned: candidates come at a rate that
// bounds the total over a window, and each fires with the chance total / bound. A step also ends where something that
// is pending falls due.
#include <algorithm>
#include <cmath>
#include <utility>

#include "models/lower/language/branch_marks.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/reactions/delays.hpp"
#include "models/lower/reactions/methods.hpp"
#include "models/lower/reactions/propensity_sums.hpp"
#include "models/lower/reactions/propensity_tree.hpp"
#include "models/lower/reactions/trial_order.hpp"

namespace mcsim {

using ir::Value;

namespace {

class Ssa : public ReactionMethod {
 public:
  explicit Ssa(Lowering& lowering) : ReactionMethod(lowering) {
    if (lowering.options.refinement > 1)
      throw InputError(lowering.model.at, "ssa is exact, so it has no step to halve");
  }

  void emit_own_start() override {
    sort_reactions();
    if (network_.has(Network::Bounded)) ceilings_.emplace(builder_, network_, time_);
    if (network_.is_large() && !PropensitySums::suit(network_))
      tree_.emplace(builder_, network_, clock_now(), ceilings_ ? &*ceilings_ : nullptr);
    if (network_.has(Network::Summed)) window_.emplace(builder_, time_, 2);
    if (!timed_.empty())
      delays_.emplace(lowering_, network_, [this](const auto& steps) { return time_.clock_at(steps); });
  }

  void emit_after_events() override {
    if (delays_) delays_->emit_after_events([&](Value reaction) { fire_timed(reaction); });
    if (tree_) tree_->recompute_all();
  }

  void emit_step() override {
    const Value now = time_.now();
    Value limit = time_.limit();
    // At the start, a wait of 0 is due at once, and takes a step of no length.
    if (delays_) limit = min(limit, delays_->next_time());
    if (ceilings_) limit = min(limit, ceilings_->emit_renewal(tree_->total(), [&] { tree_->recompute_all(); }));
    if (network_.is_large() && !tree_)
      sums_.emplace(builder_, network_, network_.scope_of(Network::Steady, clock_now()), now);
    Rates rates;
    Value bound;
    if (window_) {
      bound = window_->choose(limit, [&](const auto& clock) { return rates_at(clock, false).total; });
    } else {
      rates = rates_at(clock_now(), true);
      bound = rates.total;
    }
    const Value dead = stop_if_dead(delays_ ? select(delays_->is_due(now), 1, bound) : bound);
    // abs() makes the wait +infinity for a total of -0 too, which a factor such as 0 * (0 - 1) gives.
    const Value candidate = now + abs(draw("wait", ir::Law::Exponential) / bound);
    const Value arrives = is_below(candidate, limit);
    const Value next = select(arrives, candidate, select(dead, now, limit));
    if (window_) {
      rates = rates_at(time_.clock_in_step([next] { return next; }), true);
      builder_.fail_if(arrives & (rates.total > bound), TimeWindow::kUnbounded);
    }
    // u * total is below the total, so under a constant total some reaction fires.
    const Value point = reaction_choice(builder_, [&] { return draw("pick", ir::Law::Uniform) * bound; });
    Value fires = window_ ? arrives & is_below(point, rates.total) : arrives;
    if (!ceilings_) advance(next, fires);
    const Choice choice = choose(rates, point, fires);
    if (ceilings_) advance(next, fires = accepts(choice.reaction, next, fires));
    trace(rates, choice.reaction, fires);
    fire(choice, fires);
  }

 private:
  struct Rates {
    std::vector<Value> each, running;  ///< These cover only the reactions that are written out.
    ir::ArrayId looped_running{};      ///< These sums go on from those.
    Value before_held = 0;             ///< It is the sum of both kinds.
    Value total;
  };
  struct Choice {
    Value reaction;
    std::vector<Value> reached;  ///< A Flag says that this reaction fires, or one that is written out before it.
  };

  void sort_reactions() {
    for (int j = 0; j < network_.size(); ++j) {
      const Network::Entry& entry = network_.entries()[j];
      const RateLaw& law = network_.laws()[entry.law];
      if (entry.is_timed) {
        timed_.push_back(j);
      } else if (!network_.is_large() || entry.pace == Network::Summed) {
        (network_.is_large() && law.size() > kShort ? looped_ : written_out_).push_back(j);
      }
    }
    if (!network_.is_large()) written_out_ = cheap_order(network_, written_out_);
  }

  Value is_below(Value a, Value b) const {
    return reaction_choice(builder_, [&] { return a < b; });
  }

  /// A bound needs only the total, and does not `keep` the sums of the looped reactions.
  Rates rates_at(const std::shared_ptr<const Clock>& clock, bool keep) const {
    const Network::Scope scope = network_.scope_of(network_.is_large() ? Network::Summed : Network::All, clock);
    Rates rates;
    for (const int j : written_out_) {
      const auto [a, b] = network_.propensity_factors(j, scope);
      const Value rate = rates.each.emplace_back(a * b);
      rates.total = rates.running.emplace_back(rates.running.empty() ? rate : fma(a, b, rates.total));
    }
    if (!network_.is_large()) return rates;
    const auto looped = static_cast<int>(looped_.size());
    if (keep && looped > 0) rates.looped_running = builder_.array(looped);
    for (int first = 0; first < looped;) {
      const RateLaw& law = network_.laws()[network_.entries()[looped_[first]].law];
      rates.total = fold(builder_, law.size(), false, rates.total, [&](Value before, Value member) {
        const Value sum = before + network_.propensity(law, member, scope);
        if (keep) builder_.store(rates.looped_running, whole_add(member, first), sum);
        return sum;
      });
      first += law.size();
    }
    rates.before_held = rates.total;
    const Value held = tree_ ? tree_->total() : sums_->total();
    rates.total = window_ ? rates.total + held : held;
    return rates;
  }

  Choice choose(const Rates& rates, Value point, Value fires) const {
    Choice choice;
    for (const Value& sum : rates.running) choice.reached.push_back(fires & is_below(point, sum));
    if (!network_.is_large() && !written_out_.empty()) choice.reached.back() = fires;
    const auto beyond = [&] { return point - rates.before_held; };
    choice.reaction = tree_ ? tree_->find(beyond()) : sums_ ? sums_->find(beyond()) : 0.0;
    if (const auto looped = static_cast<int>(looped_.size()); looped > 0) {
      const Value passed = fold(builder_, looped, false, 0, [&](Value count, Value i) {
        return count + !is_below(point, builder_.load(rates.looped_running, i));
      });
      const Value own =
          builder_.load(padded_data(builder_, {looped_.begin(), looped_.end()}), safe_index(passed, looped));
      choice.reaction = select(passed < looped, safe_index(own, network_.size()), choice.reaction);
    }
    for (std::size_t i = written_out_.size(); i-- > 0;)
      choice.reaction = select(choice.reached[i], written_out_[i], choice.reaction);
    return choice;
  }

  Value accepts(Value reaction, Value time, Value is_picked) const {
    const Value uniform = draw("accept", ir::Law::Uniform);
    return builder_.choose(
        is_picked & ceilings_->covers(reaction),
        [&] { return ceilings_->accepts(reaction, tree_->leaf(reaction), time, uniform); }, [&] { return is_picked; });
  }

  void advance(Value next, Value fires) {
    time_.advance(next, delays_ ? fires | delays_->is_due(next) : fires, !window_ && !ceilings_);
  }

  /// The time has moved on, and the counts have not.
  void trace(const Rates& rates, Value reaction, Value fires) const {
    if (!lowering_.options.trace) return;
    std::optional<Network::Scope> scope;
    if (network_.is_large()) scope = network_.scope_of(Network::All, clock_now());
    std::vector<double> is_steady;
    for (const Network::Entry& entry : network_.entries()) is_steady.push_back(entry.pace == Network::Steady ? 1 : 0);
    const ir::ArrayId is_in_tree = padded_data(builder_, std::move(is_steady));
    network_.trace([&](Value j) {
      Value rate = scope ? network_.unchecked_propensity(j, *scope) : 0.0;
      // Whoever checks the path should see the leaf that was really used.
      if (tree_) rate = select(builder_.load(is_in_tree, j) > 0, tree_->leaf(j), rate);
      for (std::size_t i = 0; !scope && i < written_out_.size(); ++i)
        rate = select(equal(j, written_out_[i]), rates.each[i], rate);
      return std::pair{fires & equal(j, reaction), rate};
    });
  }

  void fire(const Choice& choice, Value fires) const {
    const auto refresh = [&](Value reaction) {
      if (tree_) tree_->recompute_after(reaction);
    };
    if (delays_) delays_->emit_begin(choice.reaction, fires);
    if (network_.is_large()) {
      builder_.branch(fires, [&] {
        network_.fire(choice.reaction, tree_.has_value());
        refresh(choice.reaction);
      });
    } else {
      network_.fire_first(written_out_, choice.reached);
    }
    if (!delays_) return;
    delays_->emit_after_firing(choice.reaction, fires, [&](Value reaction) {
      fire_timed(reaction);
      refresh(reaction);
    });
  }

  void fire_timed(Value reaction) const {
    if (network_.is_large()) return network_.fire(reaction, tree_.has_value());
    std::vector<Value> reached;
    reached.reserve(timed_.size());
    for (const int j : timed_) reached.push_back(reaction <= j);
    network_.fire_first(timed_, reached);
  }

  /// The sums or the tree hold all reactions but the first two kinds. A looped one is a Summed member of a large
  /// family.
  std::vector<int> written_out_, looped_, timed_;
  std::optional<PropensitySums> sums_;  ///< A large network has these or else the tree.
  std::optional<PropensityTree> tree_;
  std::optional<TimeWindow> window_;  ///< It serves the Summed laws.
  std::optional<Ceilings> ceilings_;
  std::optional<Delays> delays_;
};

}  // namespace

std::unique_ptr<ReactionMethod> make_ssa(Lowering& lowering) { return std::make_unique<Ssa>(lowering); }

}  // namespace mcsim
