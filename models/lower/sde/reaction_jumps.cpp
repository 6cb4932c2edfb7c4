#include "models/lower/sde/reaction_jumps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

NameSet species_of(const Model& model) {
  NameSet species;
  const auto add = [&](const Reaction::Term& term) {
    const std::string& name = term.species.name;
    if (!species.insert(name).second || std::ranges::count(model.sde, name, &Named::name) == 0) return;
    throw InputError(term.species.at, fmt::format("'{}' has an equation under sde, so it cannot be a species", name),
                     "a propensity may read it; to move it at random times, add a noise with a rate to its equation");
  };
  for (const Reaction& reaction : model.reactions) {
    std::ranges::for_each(reaction.reactants, add);
    std::ranges::for_each(reaction.products, add);
  }
  return species;
}

void ReactionJumps::emit_start() {
  network_.emit_start();
  if (std::ranges::none_of(network_.entries(), &Network::Entry::is_timed)) return;
  delays_.emplace(lowering_, network_, [this](const auto& steps) { return lowering_.piece->clock_after(steps); });
}

std::vector<Tensor> ReactionJumps::propensities(const std::shared_ptr<const Clock>& clock) const {
  const Network::Scope scope = network_.scope_of(Network::All, clock);
  std::vector<Tensor> all;
  for (const RateLaw& law : laws()) {
    const Place own(lowering_.builder, Shape::vector(law.size()));
    const auto evaluate = [&](Value member) { own.set(0.0, member, network_.propensity(law, member, scope)); };
    if (network_.is_large()) repeat(lowering_.builder, law.size(), evaluate);
    for (int member = 0; !network_.is_large() && member < law.size(); ++member) evaluate(member);
    all.push_back(own.read());
  }
  return all;
}

// Where firings are frequent they end the pieces, and halving the grid's steps would show none of their error. So a
// piece lasts no longer than `a` mean waits for a firing. An error of order 1 then goes as 2 - 2a / (e^a - 1), which
// each level must halve. It is r to within 0.5% if a = r + r^2 / (6 - 2r), for r up to 1.
Value ReactionJumps::longest_accurate_piece() const {
  if (!lowering_.model.run.refines() || lowering_.step_order == 0) return HUGE_VAL;
  const TimeGrid& grid = lowering_.grid.value();
  const Value total = abs(network_.total(Network::All, lowering_.piece->clock(0)));
  const Value r = 1 / grid.refinement();
  return max((r + r * r / (6 - 2 * r)) / total, grid.hair());
}

void ReactionJumps::begin_piece() const {
  const TimeGrid& grid = lowering_.grid.value();
  const Piece& piece = lowering_.piece.value();
  const auto end_within = [&](Value wait, Value margin) {
    piece.set_length(select(wait < piece.length() - margin, wait, piece.length()));
  };
  if (delays_) delays_->emit_after_events([this](Value reaction) { fire(reaction); });
  end_within(longest_accurate_piece(), 2 * grid.hair());
  if (delays_) end_within(pos(delays_->next_time() - piece.start()), grid.slack());
}

void ReactionJumps::fire(Value reaction) const {
  if (network_.is_large()) return network_.fire(reaction, false);
  const std::vector<int> all = network_.reactions_of(Network::All);
  std::vector<Value> reached;
  reached.reserve(all.size());
  for (const int j : all) reached.push_back(reaction <= j);
  network_.fire_first(all, reached);
}

void ReactionJumps::end_piece(Value reaction, Value fires) const {
  const Value j = safe_index(pos(reaction), network_.size());
  if (delays_) delays_->emit_begin(j, fires);
  lowering_.builder.branch(fires, [&] { fire(j); });
  if (delays_) delays_->emit_after_firing(j, fires, [this](Value due) { fire(due); });
}

}  // namespace mcsim
