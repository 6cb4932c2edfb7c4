#include "models/estimators/trials/machine.hpp"

#include <cfloat>
#include <utility>

#include "models/estimators/antithetic.hpp"
#include "models/ir/evaluator.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// What nothing reads would only lengthen the state.
ir::Program without_dead_code(ir::Program program) {
  program.reported_steps.reset();
  ir::remove_dead_code(program);
  return program;
}

Value from_column(Value x, ir::Type type) {
  return type == ir::Type::Real ? select(equal(abs(x), DBL_MAX), 2 * x, x) : as_type(x, type);
}

/// A column cannot hold an infinity, so the largest double stands for one.
Value as_column(Value x) {
  return x.type() == ir::Type::Real ? select(equal(abs(x), __builtin_inf()), compute(ir::Op::Sign, {x}) * DBL_MAX, x)
                                    : x;
}

}  // namespace

Subject::Subject(const Model& model, int subject, int level)
    : Subject(lower(model, {.refinement = 1 << level, .subject = subject})) {}

Subject::Subject(LoweredModel lowered)
    : program(without_dead_code(std::move(lowered.program))),
      occasions(*lowered.occasions),
      state(program),
      are_totals(state.size) {
  if (occasions.sites[0].choice >= 0 && !occasions.always_stop()) are_totals = find_totals(program, state, occasions);
}

TrialMachine::TrialMachine(ir::Builder& builder, const Subject& trained, const Options& options)
    : Copy(builder, trained.program), subject(trained), options_(options) {
  // A bound on the step's number lets the optimiser make tables of what depends on it alone.
  ir::Evaluator setup(source);
  setup.run_setup();
  step_bound_ = setup.value(source.steps);
}

ir::Program TrialMachine::make() {
  emit_as_program();
  ir::Program& program = out.program();
  program.steps = {.number = ir::kMaxCount};
  program.stopped = static_cast<int>(is_done_);
  program.columns = columns_;
  program.tally_sizes.clear();
  for (ir::Site& site : program.sites) site.consecutive = false;
  return std::move(program);
}

void TrialMachine::emit_scope(const ir::Block& block) {
  if (&block == &source.init) return emit_start();
  if (&block == &source.step) return emit_turn();
  if (&block != &source.finish) return emit(block);
  columns_ = end();
}

void TrialMachine::emit_start() {
  now_.variables = {out.variable(ir::Type::Whole)};
  for (const int id : subject.state.variables) now_.variables.push_back(variable(id));
  int place = 0;
  for (const ir::Variable own : now_.variables) {
    const ir::Type type = out.program().variables[static_cast<int>(own)];
    const Value value = from_column(start_at(place++), type);
    out.set(own, value);
    kept_.variables.push_back(out.started_at(value, type));
  }
  for (const int id : subject.state.arrays) {
    const int size = source.arrays[id].size;
    now_.arrays.push_back(array_of({.target = id}));
    kept_.arrays.push_back(out.array(size));
    out.loop(size, [&](Value i, ir::Label) {
      const Value value = from_column(start_at(whole_add(i, place)), ir::Type::Real);
      out.store(now_.arrays.back(), i, value);
      out.store(kept_.arrays.back(), i, value);
    });
    place += size;
  }
  for (ir::Variable* flag : {&has_ended, &is_done_}) *flag = out.started_at(0, ir::Type::Flag);
  for (ir::Variable* number : {&dates, &outcome, &outlook, &control}) *number = out.started_at(0);
  share_ = out.started_at(options_.is_first_date_given ? 0 : -0.5);
  has_outlook_ = out.variable(ir::Type::Flag);
  begin();
}

void TrialMachine::emit_turn() {
  const ir::Variable step = now_.variables[0];
  out.set(has_outlook_, 0);
  out.branch(
      out.get(step) < 0, [&] { emit(source.init); }, [&] { emit(source.step); });
  const Value next = whole_add(out.get(step), 1);
  out.set(step, next);
  const Value is_over = next >= translated(source.steps);
  const Value ends = source.stopped ? is_over | out.get(variable(*source.stopped)) : is_over;
  out.set(has_ended, ends);
  out.branch(ends, [&] {
    emit(source.finish);
    note_outlook(out.get(outcome));
  });
  out.branch(out.get(has_outlook_), [&] { pass_date(); });
}

/// The first outlook of a step stands for its date, since that has allowed for the choices which follow.
void TrialMachine::note_outlook(Value value) {
  const Value is_first = !out.get(has_outlook_);
  out.set(has_outlook_, 1);
  out.set(outlook, select(is_first, value, out.get(outlook)));
  if (options_.has_control)
    out.set(control, select(is_first, fma(out.get(share_), value, out.get(control)), out.get(control)));
}

void TrialMachine::pass_date() {
  const Value is_date = is_real();
  const Value passed = out.get(dates) + is_date;
  out.set(dates, passed);
  out.set(is_done_,
          is_date & (options_.horizon ? out.get(has_ended) | (passed >= *options_.horizon) : out.get(has_ended)));
  if (options_.has_control) out.set(share_, select(is_date, -0.5, 0.5));
  if (options_.has_control || options_.keeps_state) keep_or_restore(!is_date);
}

void TrialMachine::keep_or_restore(Value restores) {
  for (std::size_t i = 0; i < now_.variables.size(); ++i) {
    const Value value = select(restores, out.get(kept_.variables[i]), out.get(now_.variables[i]));
    out.set(now_.variables[i], value);
    out.set(kept_.variables[i], value);
  }
  for (std::size_t i = 0; i < now_.arrays.size(); ++i) {
    out.loop(source.arrays[subject.state.arrays[i]].size, [&](Value k, ir::Label) {
      const Value value = select(restores, out.load(kept_.arrays[i], k), out.load(now_.arrays[i], k));
      out.store(now_.arrays[i], k, value);
      out.store(kept_.arrays[i], k, value);
    });
  }
}

void TrialMachine::for_each_number(bool is_kept, const std::function<void(Value, Value)>& visit) {
  const Kept& numbers = is_kept ? kept_ : now_;
  int place = 0;
  for (const ir::Variable own : numbers.variables) visit(place++, as_column(out.get(own)));
  for (std::size_t i = 0; i < numbers.arrays.size(); ++i) {
    const int size = source.arrays[subject.state.arrays[i]].size;
    out.loop(size, [&](Value k, ir::Label) { visit(whole_add(k, place), as_column(out.load(numbers.arrays[i], k))); });
    place += size;
  }
}

Value TrialMachine::emit_standing() {
  may_fail_ = false;
  emit(source.finish);
  may_fail_ = true;
  const Value standing = out.get(outcome);
  return select(is_finite(standing), standing, __builtin_nan(""));
}

Value TrialMachine::rewrite(const ir::Statement& s, const Values& x) {
  switch (s.kind) {
    case Kind::StepIndex:
      return safe_index(out.get(now_.variables[0]), step_bound_);
    case Kind::Draw:
      return draw(s, x);
    case Kind::Record:
      if (x[0].is(0)) out.set(outcome, subject.occasions.sign < 0 ? -x[1] : x[1]);
      return {};
    case Kind::Tally:
      return {};
    case Kind::Fail:
      return may_fail_ ? Copy::rewrite(s, x) : Value();
    case Kind::Trace: {
      const int site = source.probes[s.target].shape[0];
      note_outlook(select(is_finite(x[kOutlook]), x[kOutlook], 0));
      const Value acts = choose(site, x);
      if (const int choice = subject.occasions.sites[site].choice; choice >= 0) out.set(variable(choice), acts);
      return {};
    }
    default:
      return Copy::rewrite(s, x);
  }
}

int TrialMachine::partner_site(const ir::Statement& s) {
  if (!partner_sites_.contains(s.target))
    partner_sites_[s.target] = out.site({source.sites[s.target].name + "/partner", source.sites[s.target].pairing});
  return partner_sites_[s.target];
}

/// A sampler that rejects has no mirror image, so an independent draw takes its place.
Value TrialMachine::draw(const ir::Statement& s, const Values& x) {
  if (!options_.has_control) return Copy::rewrite(s, x);
  if (ir::takes_one_word(s.law)) {
    const Value drawn = Copy::rewrite(s, x);
    return out.choose(
        is_real(), [&] { return drawn; }, [&] { return mirror_image(s.law, drawn); });
  }
  const int partner = partner_site(s);
  return out.choose(
      is_real(), [&] { return Copy::rewrite(s, x); },
      [&] { return out.draw(s.law, partner, x[0], x[1], std::span(x).subspan(2)); });
}

}  // namespace mcsim::estimators
