#include "models/estimators/rare/steered_path.hpp"

#include <utility>

#include "models/lower/rare/progress.hpp"

namespace mcsim::estimators {

using ir::Value;

SteeredPath::SteeredPath(ir::Builder& builder, const ir::Program& program, double negligible)
    : Copy(builder, program), negligible_(negligible) {}

void SteeredPath::begin_steering() {
  (records = Place(out, Shape::vector(source.columns))).write(Value(0));
  out.set(progress = out.variable(), -kFullProgress);
  out.set(is_dropped = out.variable(ir::Type::Flag), 0);
}

void SteeredPath::guarded(const ir::Builder::Emit& emit) {
  out.once([&](ir::Label label) {
    way_out_ = label;
    emit();
  });
}

void SteeredPath::record_all(const Place& kept, int weight_column, Value factor) {
  repeat(out, source.columns, [&](Value i) {
    const Value value = kept.at(0.0, i), is_weight = equal(i, weight_column);
    out.record(i,
               select(factor > 0, select(is_weight, value * factor, value), select(is_weight, 0, __builtin_nan(""))));
  });
}

ir::Program SteeredPath::take_program() {
  for (ir::Site& site : out.program().sites) site.consecutive = false;
  return std::move(out.program());
}

Value SteeredPath::rewrite(const ir::Statement& s, const Values& x) {
  if (s.kind == Kind::Draw) return draw(s, x);
  if (s.kind == Kind::Record) {
    records.set(0.0, x[0], x[1]);
  } else if (s.kind == Kind::Tally) {
    out.tally(s.target, x[0], x[1] * weight());
  } else if (s.kind == Kind::Trace && source.probes[s.target].kind == ir::Probe::Kind::Progress) {
    out.set(progress, x[0]);
  } else if (s.kind == Kind::Fail && !out.is_in_setup()) {
    out.branch(x[0], [&] {
      Values failure = x;
      failure[0] = weight() > out.parameter(negligible_);
      Copy::rewrite(s, failure);
      out.set(is_dropped, 1);
      out.leave(way_out_.value());
    });
  } else {
    return Copy::rewrite(s, x);
  }
  return {};
}

void remove_progress(const ir::Program& program, ir::Block& block) {
  std::erase_if(block, [&](const ir::Statement& s) {
    return s.kind == ir::Statement::Kind::Trace && program.probes[s.target].kind == ir::Probe::Kind::Progress;
  });
}

}  // namespace mcsim::estimators
