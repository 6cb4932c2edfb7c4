#include "models/ir/copy.hpp"

#include <utility>

namespace mcsim::ir {

namespace {

/// Gives the place of the first one added.
template <class T>
int append_all(std::vector<T>& to, const std::vector<T>& added) {
  to.insert(to.end(), added.begin(), added.end());
  return static_cast<int>(to.size() - added.size());
}

}  // namespace

Copy::Copy(Builder& out, const Program& source, std::string_view note)
    : out(out),
      source(source),
      first_origin_(append_all(out.program().origins, source.origins)),
      first_probe_(append_all(out.program().probes, source.probes)),
      temps_(source.temps.size()),
      labels_(source.labels),
      variables_(source.variables.size()),
      arrays_(source.arrays.size()),
      sites_(source.sites.size()) {
  for (Origin& origin : std::span(out.program().origins).subspan(first_origin_)) {
    if (!origin.message.empty()) origin.message += note;
  }
}

Variable Copy::variable(int id) {
  std::optional<Variable>& made = variables_[id];
  return made ? *made : made.emplace(out.variable(source.variables[id]));
}

int Copy::site_of(const Statement& draw) {
  std::optional<int>& made = sites_[draw.target];
  return made ? *made : made.emplace(out.site(source.sites[draw.target]));
}

ArrayId Copy::array_of(const Statement& s) {
  const Array& array = source.arrays[s.target];
  std::optional<ArrayId>& made = arrays_[s.target];
  return made ? *made : made.emplace(array.data ? out.data(array.data) : array_like(array));
}

ArrayId Copy::array_like(const Array& array) {
  const ArrayId made = out.array(array.size);
  out.program().arrays.back().shared = array.shared;
  if (array.shared) to_seal_.push_back(made);
  return made;
}

void Copy::emit_setup() {
  out.in_setup([&] { emit_scope(source.setup); });
  for (const ArrayId array : to_seal_) out.seal(array);
}

void Copy::emit_as_program() {
  Program& program = out.program();
  program.columns = source.columns;
  program.tally_sizes = source.tally_sizes;
  emit_setup();
  out.in_path(program.init, [&] {
    start_path();
    emit_scope(source.init);
  });
  out.in_path(program.step, [&] { emit_scope(source.step); });
  out.in_path(program.finish, [&] { emit_scope(source.finish); });
  program.steps = translated(source.steps).operand();
  if (source.stopped) program.stopped = static_cast<int>(variable(*source.stopped));
  if (source.reported_steps) program.reported_steps = static_cast<int>(variable(*source.reported_steps));
}

Value Copy::emit_as_statements() {
  emit_setup();
  start_path();
  emit_scope(source.init);
  Value steps = translated(source.steps);
  const bool is_static = steps.is(0);
  if (!is_static) {
    const Variable begun = out.variable(Type::Whole);
    out.set(begun, 0);
    out.loop(steps, [&](Value turn, Label path) {
      if (source.stopped) {
        out.branch(out.get(variable(*source.stopped)), [&] { out.leave(path); });
        out.set(begun, whole_add(turn, 1));
      }
      step_ = turn;
      emit_scope(source.step);
    });
    if (source.stopped) steps = out.get(begun);
  }
  emit_scope(source.finish);
  if (source.reported_steps) return out.get(variable(*source.reported_steps));
  return is_static ? 1.0 : steps;
}

void Copy::emit(const Block& block) {
  for (const Statement& s : block) {
    const Builder::At at(out, first_origin_ + s.origin);
    Values x;
    x.reserve(s.operands.size());
    for (const Operand& operand : s.operands) x.push_back(translated(operand));
    if (const Value result = rewrite(s, x); s.result >= 0) temps_[s.result] = result;
  }
}

void Copy::enter_loop(const Statement& loop, Value turn, Label label) {
  temps_[loop.result] = turn;
  labels_[loop.target] = label;
}

Value Copy::rewrite(const Statement& s, const Values& x) {
  Statement effect{.kind = s.kind, .op = s.op, .target = s.target};
  switch (s.kind) {
    case Kind::Compute:
      return s.op == Op::Parameter ? out.parameter(x[0]) : compute(s.op, x);
    case Kind::StepIndex:
      return step_ ? *step_ : out.step_index();
    case Kind::PathIndex:
      return out.path_index();
    case Kind::Get:
      return out.get(variable(s.target));
    case Kind::Load:
      return out.load(array_of(s), x[0]);
    case Kind::Search:
      return out.search(array_of(s), x[0]);
    case Kind::Draw:
      return out.draw(s.law, site_of(s), x[0], x[1], std::span(x).subspan(2));
    case Kind::If:
      out.branch(
          x[0], [&] { emit_scope(s.body); }, [&] { emit_scope(s.otherwise); });
      return {};
    case Kind::Loop:
      out.loop(x[0], [&](Value turn, Label label) {
        enter_loop(s, turn, label);
        emit_scope(s.body);
      });
      return {};
    case Kind::Break:
      effect.target = static_cast<int>(labels_[s.target]);
      break;
    case Kind::Set:
      effect.target = static_cast<int>(variable(s.target));
      break;
    case Kind::Store:
    case Kind::Tabulate:
      effect.target = static_cast<int>(array_of(s));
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

}  // namespace mcsim::ir
