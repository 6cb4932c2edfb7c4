#include "models/estimators/copy.hpp"

#include <utility>

namespace mcsim::estimators {

using ir::Value;

namespace {

/// Gives the place of the first one added.
template <class T>
int append_all(std::vector<T>& to, const std::vector<T>& added) {
  to.insert(to.end(), added.begin(), added.end());
  return static_cast<int>(to.size() - added.size());
}

}  // namespace

Copy::Copy(ir::Builder& out, const ir::Program& source, std::string_view note)
    : out(out),
      source(source),
      first_origin_(append_all(out.program().origins, source.origins)),
      first_probe_(append_all(out.program().probes, source.probes)),
      first_site_(append_all(out.program().sites, source.sites)),
      first_variable_(append_all(out.program().variables, source.variables)),
      temps_(source.temps.size()),
      labels_(source.labels) {
  for (ir::Origin& origin : std::span(out.program().origins).subspan(first_origin_)) {
    if (!origin.message.empty()) origin.message += note;
  }
  for (const ir::Array& array : source.arrays) arrays_.push_back(array.data ? out.data(array.data) : array_like(array));
}

ir::ArrayId Copy::array_like(const ir::Array& array) {
  const ir::ArrayId made = out.array(array.size);
  out.program().arrays.back().shared = array.shared;
  if (array.shared) to_seal_.push_back(made);
  return made;
}

void Copy::emit_setup() {
  out.in_setup([&] { emit(source.setup); });
  for (const ir::ArrayId array : to_seal_) out.seal(array);
}

void Copy::emit_as_program() {
  ir::Program& program = out.program();
  program.columns = source.columns;
  program.tally_sizes = source.tally_sizes;
  emit_setup();
  out.in_path(program.init, [&] {
    start_path();
    emit(source.init);
  });
  out.in_path(program.step, [&] { emit(source.step); });
  out.in_path(program.finish, [&] { emit(source.finish); });
  program.steps = translated(source.steps).operand();
  if (source.stopped) program.stopped = first_variable_ + *source.stopped;
  if (source.reported_steps) program.reported_steps = first_variable_ + *source.reported_steps;
}

Value Copy::emit_as_statements() {
  emit_setup();
  start_path();
  emit(source.init);
  Value steps = translated(source.steps);
  const bool is_static = steps.is(0);
  if (!is_static) {
    const ir::Variable begun = out.variable(ir::Type::Whole);
    out.set(begun, 0);
    out.loop(steps, [&](Value turn, ir::Label path) {
      if (source.stopped) {
        out.branch(out.get(variable(*source.stopped)), [&] { out.leave(path); });
        out.set(begun, whole_add(turn, 1));
      }
      step_ = turn;
      emit(source.step);
    });
    if (source.stopped) steps = out.get(begun);
  }
  emit(source.finish);
  if (source.reported_steps) return out.get(variable(*source.reported_steps));
  return is_static ? 1.0 : steps;
}

void Copy::emit(const ir::Block& block) {
  for (const ir::Statement& s : block) {
    const ir::Builder::At at(out, first_origin_ + s.origin);
    Values x;
    for (const ir::Operand& operand : s.operands) x.push_back(translated(operand));
    if (s.kind == Kind::If) {
      out.branch(
          x[0], [&] { emit(s.body); }, [&] { emit(s.otherwise); });
    } else if (s.kind == Kind::Loop) {
      out.loop(x[0], [&](Value turn, ir::Label label) {
        temps_[s.result] = turn;
        labels_[s.target] = label;
        emit(s.body);
      });
    } else if (s.kind == Kind::Break) {
      out.leave(labels_[s.target]);
    } else if (const Value result = rewrite(s, x); s.result >= 0) {
      temps_[s.result] = result;
    }
  }
}

Value Copy::rewrite(const ir::Statement& s, const Values& x) {
  ir::Statement effect{.kind = s.kind, .target = s.target};
  switch (s.kind) {
    case Kind::Compute:
      return s.op == ir::Op::Parameter ? out.parameter(x[0]) : compute(s.op, x);
    case Kind::StepIndex:
      return step_ ? *step_ : out.step_index();
    case Kind::PathIndex:
      return out.path_index();
    case Kind::Get:
      return out.get(variable(s.target));
    case Kind::Load:
      return out.load(arrays_[s.target], x[0]);
    case Kind::Search:
      return out.search(arrays_[s.target], x[0]);
    case Kind::Draw:
      return out.draw(s.law, site_of(s), x[0], x[1], std::span(x).subspan(2));
    case Kind::Set:
      effect.target += first_variable_;
      break;
    case Kind::Store:
      effect.target = static_cast<int>(arrays_[s.target]);
      break;
    case Kind::Trace:
      effect.target += first_probe_;
      break;
    default:
      break;
  }
  for (const Value& operand : x) effect.operands.push_back(operand.operand());
  return out.emit(std::move(effect));
}

}  // namespace mcsim::estimators
