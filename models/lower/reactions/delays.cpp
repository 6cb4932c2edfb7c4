#include "models/lower/reactions/delays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/reactions/pending_room.hpp"

namespace mcsim {

using ir::Value;

namespace {

/// Draws are numbered along the path, so that the nth wait has the same draw whatever else has fired.
Context context_of_waits(Lowering& lowering, const std::string& entry, std::shared_ptr<const Clock> clock) {
  Context context = lowering.on_path(entry, std::move(clock)).guarded();
  context.repeated = true;
  return context;
}

}  // namespace

Delays::Delays(Lowering& lowering, const Network& network, const ClockAt& clock_at)
    : lowering_(lowering), builder_(lowering.builder), network_(network), clock_(clock_at([] { return Value(0); })) {
  std::vector<ir::Origin> bad_wait;
  for (const Network::Entry& entry : network.entries()) {
    const Reaction& reaction = network.laws()[entry.law].reaction();
    const std::optional<Expr>& wait = reaction.after ? reaction.after : reaction.delay;
    bad_wait.emplace_back();
    if (!wait) continue;
    bad_wait.back() = {wait->at, fmt::format("the wait of '{}' is negative or not a number", network.name_of(entry))};
  }
  bad_wait_ = std::make_shared<const std::vector<ir::Origin>>(std::move(bad_wait));
  find_stages();

  const int room = room_for_pending(lowering, network);
  PendingQueue::OnMove note_place;
  if (are_individuals_taken()) {
    slots_.emplace(
        Slots{{builder_, static_cast<int>(stages_.size()), room}, builder_.array(room + 1), builder_.array(room + 1)});
    for (const ir::ArrayId array : {slots_->places, slots_->reactions}) builder_.store(array, 0, 0);
    note_place = [this, room](Value tag, Value place) {
      builder_.store(slots_->places, safe_index(pos(-tag), room + 1), place);
    };
  }
  queue_.emplace(builder_, room, note_place);
  lowering.timeline->wait_for([this] { return next_time(); });
  match_counts(network.size() + 1);
  clock_ = clock_at([this] { return whole_add(builder_.step_index(), 1); });
}

void Delays::find_stages() {
  std::map<int, int> stage_of;
  std::vector<std::vector<double>> exits, touched;
  std::vector<double> left;
  for (int j = 0; const Network::Entry& entry : network_.entries()) {
    if (entry.leaves >= 0 && stage_of.try_emplace(entry.leaves, stages_.size()).second) {
      stages_.push_back(entry.leaves);
      exits.emplace_back();
    }
    left.push_back(entry.leaves < 0 ? -1 : stage_of[entry.leaves]);
    if (entry.leaves >= 0) exits[stage_of[entry.leaves]].push_back(j);
    ++j;
  }
  if (stages_.empty()) return;
  for (const Network::Entry& entry : network_.entries()) {
    std::map<int, int> gains;
    if (entry.leaves >= 0) gains[entry.leaves] = 1;
    for (const auto& [species, by] : entry.changes) gains[species] += by;
    touched.emplace_back();
    for (const auto& [species, gain] : gains) {
      if (gain != 0 && stage_of.contains(species)) touched.back().push_back(stage_of[species]);
    }
  }
  touched.resize(touched.size() + 2);
  for (const auto& [species, stage] : stage_of) touched.back().push_back(stage);
  touched_ = SparseRows(builder_, touched);
  exits_ = SparseRows(builder_, exits);
  stage_left_ = padded_data(builder_, std::move(left));
  const auto count = static_cast<int>(stages_.size());
  individuals_ = builder_.array(count);
  builder_.loop(count, [&](Value stage, ir::Label) { builder_.store(individuals_, stage, 0); });
}

bool Delays::are_individuals_taken() const {
  const std::set<int> stages(stages_.begin(), stages_.end());
  std::set<int> states;
  for (const int species : stages) states.insert(network_.state_of(species));
  const auto takes = [&](const Network::Entry& entry) {
    return !entry.is_timed && std::ranges::any_of(entry.changes, [&](const Network::Change& change) {
      return change.by < 0 && stages.contains(change.species);
    });
  };
  const Model& model = lowering_.model;
  return std::ranges::any_of(network_.entries(), takes) ||
         std::ranges::any_of(states, [&](int state) { return is_assigned(model.state[state].name, model); });
}

/// A time that is later only by rounding, as 0.1 + 0.2 is than 0.3, is due too.
Value Delays::is_due(Value time) const { return next_time() - time <= 1e-12 * abs(time); }

Value Delays::draw_wait(Value reaction, std::optional<Expr> Reaction::*key) const {
  Value wait = 0;
  for (const RateLaw& law : network_.laws()) {
    const std::optional<Expr>& written = law.reaction().*key;
    if (!written) continue;
    const auto own = [&] {
      const Value member = law.size() == 1 ? 0.0 : safe_index(whole_subtract(reaction, law.first()), law.size());
      const Context context = context_of_waits(lowering_, "waits." + law.reaction().name, clock_);
      return lower_number(*written, law.family().bound(member, context), "a wait");
    };
    wait =
        builder_.choose((reaction >= law.first()) & (reaction < law.first() + law.size()), own, [&] { return wait; });
  }
  builder_.fail_if(!(wait >= 0), bad_wait_, reaction, {{key == &Reaction::after ? "after" : "delay", wait}});
  return wait;
}

void Delays::require_room(Value entries) const {
  builder_.fail_if(queue_->size() + entries > queue_->capacity(),
                   fmt::format("more than {} delayed reactions and individuals are pending; raise run.max_pending",
                               queue_->capacity()));
}

void Delays::emit_begin(Value reaction, Value fires) const {
  std::vector<double> halves;
  for (const Network::Entry& entry : network_.entries()) halves.push_back(entry.second_half);
  if (std::ranges::max(halves) < 0) return;
  const Value half = builder_.load(padded_data(builder_, std::move(halves)), reaction);
  builder_.branch(fires & (half >= 0), [&] {
    require_room(1);
    queue_->add(clock_->t() + draw_wait(reaction, &Reaction::delay), half);
  });
}

Value Delays::count_of(Value stage) const {
  if (network_.is_large()) {
    const ir::ArrayId cells = padded_data(builder_, {stages_.begin(), stages_.end()});
    return network_.count(safe_index(builder_.load(cells, stage), lowering_.globals.cells()));
  }
  Value count = network_.count(stages_.front());
  for (int i = 1; i < std::ssize(stages_); ++i) count = select(equal(stage, i), network_.count(stages_[i]), count);
  return count;
}

void Delays::match_counts(Value row) const {
  if (stages_.empty()) return;
  const double most = queue_->capacity() + 1;
  touched_.for_each(row, [&](Value stage, Value) {
    const Value had = builder_.load(individuals_, stage), count = count_of(stage);
    builder_.store(individuals_, stage, count);
    require_room(count - had);
    builder_.loop(safe_index(pos(count - had), most), [&](Value, ir::Label) { add_individual(stage); });
    if (!slots_) return;
    builder_.loop(safe_index(pos(had - count), most), [&](Value taken, ir::Label) {
      const Context context = context_of_waits(lowering_, "waits", clock_);
      const Value uniform = lowering_.sites.named("waits.taken", context)->draw({}, ir::Law::Uniform, {});
      const Value slot = slots_->rosters.slot_at(stage, floor(uniform * (had - taken)));
      queue_->remove(safe_index(builder_.load(slots_->places, slot), most));
      free_slot(stage, slot);
    });
  });
}

void Delays::add_individual(Value stage) const {
  const ir::Variable least = builder_.variable(), winner = builder_.variable();
  builder_.set(least, HUGE_VAL);
  builder_.set(winner, -1);
  exits_.for_each(stage, [&](Value reaction, Value) {
    const Value wait = draw_wait(reaction, &Reaction::after);
    const Value wins = (builder_.get(winner) < 0) | (wait < builder_.get(least));
    builder_.set(winner, select(wins, reaction, builder_.get(winner)));
    builder_.set(least, select(wins, wait, builder_.get(least)));
  });
  Value tag = builder_.get(winner);
  if (slots_) {
    const Value slot = slots_->rosters.grow(stage);
    builder_.store(slots_->reactions, slot, tag);
    tag = -slot;
  }
  queue_->add(clock_->t() + builder_.get(least), tag);
}

/// The individual in the stage's last slot moves into this one.
void Delays::free_slot(Value stage, Value slot) const {
  const Value last = slots_->rosters.shrink(stage);
  builder_.branch(not_equal(last, slot), [&] {
    builder_.store(slots_->reactions, slot, builder_.load(slots_->reactions, last));
    queue_->set_tag(safe_index(builder_.load(slots_->places, last), queue_->capacity()), -slot);
  });
}

Value Delays::take_first() const {
  const Value tag = queue_->tag_at(0), slot = safe_index(pos(-tag), queue_->capacity() + 1);
  queue_->remove(0);
  const auto of_slot = [&] { return builder_.load(slots_->reactions, slot); };
  const Value reaction =
      safe_index(slots_ ? builder_.choose(tag < 0, of_slot, [&] { return tag; }) : tag, network_.size());
  if (stages_.empty()) return reaction;
  const Value left = builder_.load(stage_left_, reaction);
  builder_.branch(left >= 0, [&] {
    const Value stage = safe_index(left, static_cast<double>(stages_.size()));
    builder_.store(individuals_, stage, builder_.load(individuals_, stage) - 1);
    if (slots_) free_slot(stage, slot);
  });
  return reaction;
}

void Delays::settle(Value row, const Fire& fire) const {
  const ir::Variable changed = builder_.variable(ir::Type::Whole);
  builder_.set(changed, row);
  builder_.loop(ir::kMaxCount, [&](Value turn, ir::Label due) {
    match_counts(builder_.get(changed));
    builder_.branch(!is_due(clock_->t()), [&] { builder_.leave(due); });
    // Waits of 0 can go round a cycle for ever. The step has paid for the first turn.
    builder_.branch(turn > 0, [&] { lowering_.work.charge(1, context_of_waits(lowering_, "waits", clock_)); });
    const Value reaction = take_first();
    fire(reaction);
    builder_.set(changed, reaction);
  });
}

void Delays::emit_after_firing(Value reaction, Value fires, const Fire& fire) const {
  settle(select(fires, reaction, network_.size()), fire);
}

void Delays::emit_after_events(const Fire& fire) const {
  if (!stages_.empty()) settle(network_.size() + 1, fire);
}

}  // namespace mcsim
