#include "models/estimators/sensitivities/rerun.hpp"

#include <algorithm>
#include <utility>

#include "models/ir/cost.hpp"
#include "models/ir/loops/effects.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

Value whole_quotient(Value x, int divisor) { return compute(ir::Op::WholePart, {x / divisor}); }
Value whole_min(Value a, Value b) { return select(a < b, a, b); }
Value counted_down(Value count, Value turn) { return whole_subtract(whole_subtract(count, 1), turn); }

}  // namespace

bool Rerun::may_leave(const ir::Statement& s, std::set<int> own_loops) {
  if (s.kind == ir::Statement::Kind::Break) return !own_loops.contains(s.target);
  if (s.kind == ir::Statement::Kind::Loop) own_loops.insert(s.target);
  const auto leaves = [&](const ir::Statement& inner) { return may_leave(inner, own_loops); };
  return std::ranges::any_of(s.body, leaves) || std::ranges::any_of(s.otherwise, leaves);
}

bool Rerun::is_true_loop(const ir::Statement& s) {
  return s.kind == Kind::Loop && !(s.operands[0].is_literal() && s.operands[0].number == 1);
}

ir::Variable Rerun::frame_variable(ir::Type type) { return frame_->variables.emplace_back(out.variable(type)); }

ir::Variable Rerun::variable_in(const Storage& storage, int id) {
  return storage.variables.contains(id) ? storage.variables.at(id) : variable(id);
}

ir::ArrayId Rerun::array_in(const Storage& storage, int id) {
  return storage.arrays.contains(id) ? storage.arrays.at(id) : array_of({.target = id});
}

// A core works out such a value once for all its lanes, and cannot see that in a variable that a branch has set.
void Rerun::find_counted_values() {
  constexpr int kMostCost = 24;
  std::map<int, int> costs;
  ir::for_each_path_statement(source, [&](const ir::Statement& s) {
    if (s.kind == Kind::Loop) costs[s.result] = 0;
    if (s.kind != Kind::Compute && !(s.kind == Kind::Load && source.arrays[s.target].shared)) return;
    int cost = ir::size_of(s) < ir::kLongSize ? 1 : kMostCost + 1;
    for (const ir::Operand x : s.operands) {
      if (!ir::is_uniform(source, x)) cost += costs.contains(x.temp) ? costs[x.temp] : kMostCost;
    }
    if (cost > kMostCost) return;
    costs[s.result] = cost;
    counted_values_[s.result] = &s;
  });
}

Value Rerun::value_of(ir::Operand x) {
  const auto kept = frame_->values.find(x.temp);
  if (kept == frame_->values.end()) return translated(x);
  const auto counted = counted_values_.find(x.temp);
  if (counted == counted_values_.end()) return out.get(kept->second);
  Values operands;
  for (const ir::Operand operand : counted->second->operands) operands.push_back(value_of(operand));
  return Copy::rewrite(*counted->second, operands);
}

bool Rerun::may_end_early(const ir::Statement& loop) {
  return std::ranges::any_of(loop.body, [](const ir::Statement& s) { return may_leave(s); });
}

Value Rerun::turns_of(const ir::Statement& loop) {
  return may_end_early(loop) ? out.get(frame_->tapes.at(&loop).turns) : value_of(loop.operands[0]);
}

// All lanes count down from one limit where there is one, so that they are at the same turn at the same time.
void Rerun::count_down(Value count, std::optional<Value> limit, const std::function<void(Value)>& body) {
  out.loop(limit.value_or(count), [&](Value later, ir::Label) {
    const Value turn = counted_down(limit.value_or(count), later);
    out.branch(limit ? turn < count : 1.0, [&] { body(turn); });
  });
}

std::optional<Value> Rerun::went_on_after(const ir::Statement& s) {
  const auto flag = frame_->went_on.find(&s);
  return flag != frame_->went_on.end() ? std::optional(out.get(flag->second)) : std::nullopt;
}

void Rerun::run_frame(const ir::Statement* loop, const std::function<void()>& forwards,
                      const std::function<void()>& afterwards) {
  Frame frame{loop};
  Frame* const outer = std::exchange(frame_, &frame);
  ir::Block block = out.capture(forwards);
  for (const ir::Variable kept : frame.variables) out.set(kept, 0);
  out.append(std::move(block));
  afterwards();
  frame_ = outer;
}

void Rerun::clear_variables_of(const ir::Block& block) {
  for (const int id : ir::Effects({.kind = Kind::If, .body = block}).set_variables) out.set(variable(id), 0);
}

void Rerun::run_and_keep(const std::function<void()>& forwards, const std::function<void()>& afterwards) {
  mode_ = {.has_effects = true, .keeps_values = true};
  run_frame(nullptr, forwards, afterwards);
  mode_ = {};
}

Value Rerun::rewrite(const ir::Statement& s, const Values& x) {
  if (frame_ == nullptr) return Copy::rewrite(s, x);
  if (!mode_.keeps_values) return emit_plainly(s, x);
  Value result;
  if (is_true_loop(s)) {
    emit_taped_loop(s, x[0]);
  } else {
    result = emit_plainly(s, x);
  }
  if (s.result >= 0 && s.kind != Kind::Loop)
    out.set(frame_->values[s.result] = frame_variable(source.temps[s.result].type), result);
  if (may_leave(s)) out.set(frame_->went_on[&s] = frame_variable(ir::Type::Flag), 1);
  return result;
}

Value Rerun::emit_plainly(const ir::Statement& s, const Values& x) {
  switch (s.kind) {
    case Kind::Get:
      return out.get(variable_in(mode_.storage, s.target));
    case Kind::Set:
      out.set(variable_in(mode_.storage, s.target), x[0]);
      return {};
    case Kind::Load:
      return out.load(array_in(mode_.storage, s.target), x[0]);
    case Kind::Store:
      out.store(array_in(mode_.storage, s.target), x[0], x[1]);
      return {};
    case Kind::Draw: {
      if (mode_.has_effects) break;
      // Out of order, a draw cannot take the spare word of the one before.
      ir::Site site = source.sites[s.target];
      site.consecutive = false;
      if (!sites_again_.contains(s.target)) sites_again_[s.target] = out.site(std::move(site));
      return out.draw(s.law, sites_again_[s.target], x[0], x[1], std::span(x).subspan(2));
    }
    case Kind::Loop:
      out.loop(x[0], [&](Value turn, ir::Label label) {
        enter_loop(s, is_true_loop(s) ? turn : 0.0, label);
        mode_.open_loops.insert(s.target);
        emit(s.body);
      });
      return {};
    case Kind::Break:
      if (!mode_.way_out || mode_.open_loops.contains(s.target)) break;
      out.leave(*mode_.way_out);
      return {};
    case Kind::Fail:
    case Kind::Record:
    case Kind::Tally:
    case Kind::Trace:
      if (!mode_.has_effects) return {};
      break;
    default:
      break;
  }
  return Copy::rewrite(s, x);
}

void Rerun::emit_taped_loop(const ir::Statement& loop, Value count) {
  Tape* tape = nullptr;
  if (is_wanted(loop)) {
    tape = &(frame_->tapes[&loop] = {states_.of(loop, frame_->loop), frame_variable(ir::Type::Whole)});
    for (const int id : tape->state.at_entry.variables) {
      out.set(tape->at_entry.variables[id] = frame_variable(source.variables[id]),
              out.get(variable_in(mode_.storage, id)));
    }
    for (const int id : tape->state.at_entry.arrays) {
      const int size = source.arrays[id].size;
      copy(array_in(mode_.storage, id), 0, tape->at_entry.arrays[id] = out.array(size), 0, size);
    }
    tape->slots = make_slots(tape->state.carried, tape->state.slots);
  }
  mode_.keeps_values = false;
  out.loop(count, [&](Value turn, ir::Label label) {
    enter_loop(loop, turn, label);
    mode_.open_loops.insert(loop.target);
    if (tape != nullptr) {
      const LoopState& state = tape->state;
      out.set(tape->turns, whole_add(turn, 1));
      if (state.stride == 1) {
        save(mode_.storage, tape->slots, turn);
      } else {
        const Value slot = whole_quotient(turn, state.stride);
        out.branch(equal(whole_multiply(slot, state.stride), turn) & (slot < state.slots),
                   [&] { save(mode_.storage, tape->slots, slot); });
      }
    }
    emit(loop.body);
  });
  mode_.keeps_values = true;
}

void Rerun::emit_turn(const ir::Statement& loop, Value turn, Mode mode) {
  const Mode outer = std::exchange(mode_, std::move(mode));
  const auto body = [&] {
    bind(loop.result, turn);
    emit(loop.body);
  };
  if (may_end_early(loop)) {
    out.once([&](ir::Label way_out) {
      mode_.way_out = way_out;
      body();
    });
  } else {
    body();
  }
  mode_ = outer;
}

Rerun::Storage Rerun::fresh_storage(const Tape& tape) {
  Storage storage = mode_.storage;
  for (const auto& [id, kept] : tape.at_entry.variables) storage.variables[id] = kept;
  for (const auto& [id, kept] : tape.at_entry.arrays) storage.arrays[id] = kept;
  for (const int id : tape.state.written.variables)
    out.set(storage.variables[id] = out.variable(source.variables[id]), 0);
  for (const int id : tape.state.written.arrays) {
    const int size = source.arrays[id].size;
    storage.arrays[id] = out.array(size);
    if (tape.at_entry.arrays.contains(id)) copy(tape.at_entry.arrays.at(id), 0, storage.arrays[id], 0, size);
  }
  return storage;
}

void Rerun::for_each_turn_backwards(const ir::Statement& loop, const std::function<Value()>& is_needed,
                                    const std::function<void()>& afterwards) {
  const Tape& tape = frame_->tapes.at(&loop);
  for (const int temp : tape.state.outer_temps) bind(temp, value_of({temp}));
  const Storage storage = fresh_storage(tape);
  const auto reverse_turn = [&](const Slots& slots, Value slot, Value turn) {
    out.branch(is_needed(), [&] {
      restore(storage, slots, slot);
      const Mode outer = std::exchange(mode_, {storage});
      run_frame(
          &loop, [&] { emit_turn(loop, turn, {.storage = storage, .keeps_values = true}); }, afterwards);
      mode_ = outer;
    });
  };
  if (tape.state.stride > 1) return run_segments_backwards(loop, tape, fresh_storage(tape), reverse_turn);
  const bool has_limit = may_end_early(loop) && tape.state.has_known_turns;
  count_down(turns_of(loop), has_limit ? std::optional<Value>(tape.state.slots) : std::nullopt,
             [&](Value turn) { reverse_turn(tape.slots, turn, turn); });
}

/// Each segment of `stride` turns is first run forwards, to save the state at each of its turns.
void Rerun::run_segments_backwards(const ir::Statement& loop, const Tape& tape, const Storage& storage,
                                   const std::function<void(const Slots&, Value, Value)>& reverse_turn) {
  const int stride = tape.state.stride;
  const Slots of_segment = make_slots(tape.state.carried, stride);
  const Value turns = turns_of(loop), segments = whole_quotient(turns + (stride - 1), stride);
  const auto limit = [&](int most) {
    return may_end_early(loop) && tape.state.has_known_turns ? std::optional<Value>(most) : std::nullopt;
  };
  count_down(segments, limit(tape.state.slots), [&](Value segment) {
    const Value slot = whole_min(segment, tape.state.slots - 1);
    const Value first = whole_multiply(segment, stride), first_saved = whole_multiply(slot, stride);
    restore(storage, tape.slots, slot);
    if (!tape.state.has_known_turns) {
      out.loop(whole_subtract(first, first_saved),
               [&](Value i, ir::Label) { emit_turn(loop, whole_add(first_saved, i), {storage}); });
    }
    const Value count = whole_min(whole_subtract(turns, first), stride);
    out.loop(count, [&](Value i, ir::Label) {
      save(storage, of_segment, i);
      out.branch(whole_add(i, 1) < count, [&] { emit_turn(loop, whole_add(first, i), {storage}); });
    });
    count_down(count, limit(stride), [&](Value i) { reverse_turn(of_segment, i, whole_add(first, i)); });
  });
}

void Rerun::copy(ir::ArrayId from, Value from_first, ir::ArrayId to, Value to_first, int size) {
  out.loop(size, [&](Value i, ir::Label) {
    out.store(to, whole_add(to_first, i), out.load(from, whole_add(from_first, i)));
  });
}

Rerun::Slots Rerun::make_slots(const StorageSet& carried, int count) {
  Slots slots;
  for (const int id : carried.variables) slots.of_variables[id] = out.array(count);
  for (const int id : carried.arrays) slots.of_arrays[id] = out.array(count * source.arrays[id].size);
  return slots;
}

void Rerun::save(const Storage& storage, const Slots& slots, Value slot) {
  for (const auto& [id, saved] : slots.of_variables) out.store(saved, slot, out.get(variable_in(storage, id)));
  for (const auto& [id, saved] : slots.of_arrays) {
    const int size = source.arrays[id].size;
    copy(array_in(storage, id), 0, saved, whole_multiply(slot, size), size);
  }
}

void Rerun::restore(const Storage& storage, const Slots& slots, Value slot) {
  for (const auto& [id, saved] : slots.of_variables) {
    const Value x = out.load(saved, slot);
    const ir::Type type = source.variables[id];
    const auto whole = [&] { return whole_subtract(safe_index(x, ir::kMaxCount), safe_index(-x, ir::kMaxCount)); };
    out.set(variable_in(storage, id), type == ir::Type::Real ? x : type == ir::Type::Flag ? not_equal(x, 0) : whole());
  }
  for (const auto& [id, saved] : slots.of_arrays) {
    const int size = source.arrays[id].size;
    copy(saved, whole_multiply(slot, size), array_in(storage, id), 0, size);
  }
}

}  // namespace mcsim::estimators
