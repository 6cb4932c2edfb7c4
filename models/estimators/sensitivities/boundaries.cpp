#include "models/estimators/sensitivities/boundaries.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "models/estimators/pilot.hpp"
#include "models/ir/copy.hpp"
#include "models/lower/language/branch_marks.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

constexpr double kFar = 2;
constexpr int kBoundaryPilotPaths = 4096;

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
    if (&block == &source.finish) out.record(source.columns, out.get(nearest_));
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

/// One boundary may be written in several ways, as x > 1 and log(x) > 0 are. So every comparison that is nearly as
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

/// Gives the width for one comparison, from its gaps on a pilot. It is 0 if the comparison never turns, and a NaN if
/// the gaps have no smooth density at 0.
double width_for(std::vector<double> gaps, double wanted_near) {
  constexpr double kFewGaps = 12;
  const auto count = static_cast<double>(gaps.size());
  double mean = 0, variance = 0;
  for (const double gap : gaps) mean += gap / count;
  for (const double gap : gaps) variance += (gap - mean) * (gap - mean) / count;
  const auto positive = static_cast<double>(std::ranges::count_if(gaps, [](double gap) { return gap > 0; }));
  std::ranges::sort(gaps, {}, [](double gap) { return std::abs(gap); });
  if (gaps.size() < 2 || gaps[0] == 0) return NAN;
  if (gaps.front() == gaps.back()) return 0;
  // In a tail the density changes fast, so the window holds little more than the tail itself.
  const double near = std::min(wanted_near, 1.2 * std::min(positive, count - positive));
  const double sd = std::sqrt(variance);
  const double reach = near < kFewGaps ? 0.06 * sd : std::min(std::abs(gaps[static_cast<std::size_t>(near)]), 0.5 * sd);
  std::erase_if(gaps, [&](double gap) { return std::abs(gap) > reach; });
  const auto above = std::ranges::count_if(gaps, [](double gap) { return gap > 0; }), below = std::ssize(gaps) - above;
  const bool has_edge = std::max(above, below) > 3 * std::min(above, below) + 8;
  const bool has_atom = std::ranges::adjacent_find(gaps) != gaps.end();
  return has_edge || has_atom ? NAN : reach / kFar;
}

bool can_be_turned(const ir::Program& program, const Windows& windows) {
  Composition path(with_distance(program, windows));
  const int turned = add_turned_run(path, program, windows);
  const int has_failed = path.add_columns(1, {}, [&](Value) {
    return (path.recorded(0, program.columns) < kFar) & equal(path.recorded(turned, program.columns), 0);
  });
  return std::ranges::count(counted_values(run_pilot(path.finish(), kBoundaryPilotPaths / 4), has_failed), 1) == 0;
}

}  // namespace

Comparison comparison_of(const ir::Program& program, const ir::Statement& s) {
  const Position& at = program.origins[s.origin].at;
  return {at.file ? at.file->path : "", at.line, at.column};
}

std::optional<Windows> choose_windows(const ir::Program& program, const std::set<Comparison>& comparisons) {
  constexpr double kNearOnAPath = 0.4;
  constexpr std::size_t kFewestPaths = 64;
  std::map<Comparison, std::vector<double>> gaps;
  std::vector<std::vector<double>*> gaps_of_temp(program.temps.size());
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    if (is_users_ordering(program, s) && comparisons.contains(comparison_of(program, s)))
      gaps_of_temp[s.result] = &gaps[comparison_of(program, s)];
  });
  // A path may make the very same comparison many times, which is no sign of an atom.
  std::set<std::pair<const void*, double>> on_path;
  std::size_t last_path = 0;
  const Pilot pilot = run_pilot(program, kBoundaryPilotPaths,
                                [&](std::size_t path, const ir::Statement& s, const ir::Evaluator& values) {
                                  if (gaps_of_temp[s.result] == nullptr) return;
                                  if (std::exchange(last_path, path) != path) on_path.clear();
                                  const double gap = values.value(s.operands[1]) - values.value(s.operands[0]);
                                  if (std::isfinite(gap) && on_path.emplace(gaps_of_temp[s.result], gap).second)
                                    gaps_of_temp[s.result]->push_back(gap);
                                });
  if (pilot.size() < kFewestPaths) return {};
  Windows windows;
  for (auto& [comparison, own] : gaps) {
    const double width =
        width_for(std::move(own), kNearOnAPath * static_cast<double>(pilot.size()) / static_cast<double>(gaps.size()));
    if (std::isnan(width)) return {};
    if (width > 0) windows[comparison] = width;
  }
  return can_be_turned(program, windows) ? std::optional(windows) : std::nullopt;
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
