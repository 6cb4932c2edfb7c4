#include "models/estimators/sensitivities/boundaries.hpp"

#include <optional>
#include <utility>

#include "models/ir/copy.hpp"
#include "models/lower/language/branch_marks.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// It visits the comparisons that have a window.
class AtBoundaries : public ir::Copy {
 public:
  AtBoundaries(ir::Builder& out, const ir::Program& source, const Windows& windows)
      : Copy(out, source), windows_(windows) {}

 protected:
  std::optional<Value> distance_of(const ir::Statement& s, const Values& x) {
    if (!is_users_ordering(source, s)) return {};
    const auto window = windows_.find(comparison_of(source, s));
    if (window == windows_.end()) return {};
    return abs(x[1] - x[0]) * out.parameter(1 / window->second);
  }

 private:
  const Windows& windows_;
};

class WithDistance : public AtBoundaries {
 public:
  using AtBoundaries::AtBoundaries;

 private:
  void start_path() override { out.set(nearest_ = out.variable(), kFar); }

  void emit_scope(const ir::Block& block) override {
    emit(block);
    if (&block != &source.finish) return;
    // The choice changes no value. It gives a far path no adjoint, so that a sweep backwards passes it over.
    const Value nearest = out.get(nearest_);
    out.record(source.columns, select(nearest < kFar, nearest, kFar));
  }

  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (const std::optional<Value> distance = distance_of(s, x)) {
      const Value so_far = out.get(nearest_);
      out.set(nearest_, select(*distance < so_far, *distance, so_far));
    }
    return Copy::rewrite(s, x);
  }

  ir::Variable nearest_{};
};

/// One boundary may be tested in several places, with windows of their own. So every comparison that is nearly as
/// close as the nearest is turned with it. The weights make up for those that are only close by chance.
class Turned : public AtBoundaries {
 public:
  Turned(ir::Builder& out, const ir::Program& source, const Windows& windows, Value nearest, ir::Label way_out)
      : AtBoundaries(out, source, windows), most_turned_(2 * nearest), way_out_(way_out) {}

 private:
  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (s.kind == Kind::Tally || s.kind == Kind::Trace) return {};
    if (s.kind == Kind::Fail && !out.is_in_setup()) {
      out.branch(x[0], [&] { out.leave(way_out_); });
      return {};
    }
    const Value result = Copy::rewrite(s, x);
    const std::optional<Value> distance = distance_of(s, x);
    return distance ? not_equal(result, *distance <= most_turned_) : result;
  }

  Value most_turned_;
  ir::Label way_out_;
};

}  // namespace

Comparison comparison_of(const ir::Program& program, const ir::Statement& s) {
  const Position& at = program.origins[s.origin].at;
  return {at.file ? at.file->path : "", at.line, at.column};
}

ir::Program with_distance(const ir::Program& program, const Windows& windows) {
  ir::Program result = ir::rewritten<WithDistance>(program, windows);
  ++result.columns;
  return result;
}

int add_turned_run(Composition& path, const ir::Program& program, const Windows& windows) {
  ir::Builder out;
  const ir::Variable steps = out.variable();
  out.in_path(out.program().finish, [&] {
    const Value nearest = Composition::input(out);
    const ir::Variable has_ended = out.variable(ir::Type::Flag);
    out.set(steps, 0);
    out.set(has_ended, 0);
    out.once([&](ir::Label way_out) {
      out.branch(!(nearest < kFar), [&] { out.leave(way_out); });
      out.set(steps, Turned(out, program, windows, nearest, way_out).emit_as_statements());
      out.set(has_ended, 1);
    });
    out.record(program.columns, out.get(has_ended));
  });
  out.program().reported_steps = static_cast<int>(steps);
  out.program().columns = program.columns + 1;
  return path.add_run(std::move(out.program()), {}, program.columns);
}

// Other boundaries hide the nearest, or are turned with it, in proportion to the distance d. The kernel 2 - 3d has no
// first moment, so that leaves no bias of the first order. One twice as wide has four times its bias of the second.
BoundaryWeights weights_at(Value distance) {
  const auto kernel = [&](double width) { return select(distance < width, (2 - 3 * distance / width) / width, 0); };
  const Value narrow = kernel(1), correction = (narrow - kernel(kFar)) / 3;
  return {narrow + correction, correction};
}

}  // namespace mcsim::estimators
