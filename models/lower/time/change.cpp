#include "models/lower/time/change.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "models/lower/language/expression.hpp"

namespace mcsim {

using ir::Value;

std::function<Tensor(const Context&)> watch_change(const Watcher& watch) {
  constexpr double kMostKept = 1e6;
  Lowering& lowering = watch.lowering();
  ir::Builder& builder = lowering.builder;
  const Expr& length = watch.call.args[1];
  const Tensor given = lower_expression(length, watch.context.without_draws("a period"));
  const double period = given.is_scalar() && given.is_uniform() ? builder.value_of(given.scalar()) : 0;
  if (!(period > 0))
    throw InputError(length.at, "the period in change() is a number above 0 that depends on parameters alone");
  const std::vector<double>* series = watch.context.observers->series_times;
  const Timeline& timeline = *lowering.timeline;
  if (series == nullptr && (!timeline.end() || can_stop(lowering.model) || watch.context.observers->is_nested)) {
    throw InputError(watch.call.at, "change() looks back from times that are known before the run",
                     "use it in an output with 'at', and outside any other path function");
  }
  // Each time gets the row of its earlier point. Several times share the row of the start.
  std::vector<double> points;
  for (const double time : series != nullptr ? *series : std::vector{*timeline.end()})
    points.push_back(lowering.timeline->mark(std::max(time - period, timeline.start()), length.at));
  std::vector<double> distinct = points;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (double& point : points)
    point = static_cast<double>(std::ranges::lower_bound(distinct, point) - distinct.begin());
  const int count = static_cast<int>(distinct.size());
  distinct.push_back(HUGE_VAL);
  const ir::ArrayId due = builder.data(std::make_shared<const std::vector<double>>(std::move(distinct)));
  const ir::ArrayId rows = builder.data(std::make_shared<const std::vector<double>>(std::move(points)));

  const ir::Variable taken = builder.variable(ir::Type::Whole);
  ir::ArrayId kept{};
  watch.throughout(Looks::AtPoints, [&](const Context& now, bool first) {
    if (first) builder.set(taken, 0);
    const Value row = builder.get(taken);
    const Value next = builder.load(due, row);
    builder.branch(equal(next, now.clock->position()), [&] {
      const Tensor x = watch.argument(now.guarded());
      const Shape shape = x.shape();
      if (first && static_cast<double>(count) * shape.size() > kMostKept) {
        throw InputError(watch.call.at, fmt::format("change() would keep over {:.0f} values for each path", kMostKept));
      }
      if (first) kept = builder.array(count * shape.size());
      for_each_element(builder, shape, [&](Value i, Value j) {
        const Value place =
            whole_add(whole_multiply(row, shape.size()), whole_add(whole_multiply(i, shape.columns), j));
        builder.store(kept, place, x.at(i, j));
      });
      builder.set(taken, whole_add(row, 1));
    });
  });
  // A path that has stopped keeps its last state, so from a later time it has not changed.
  return [=, &builder](const Context& reader) {
    Tensor now = watch.argument(watch.at(reader.clock)).stored(builder);
    const Value row = safe_index(builder.load(rows, reader.observers->series_place), count);
    const Tensor before = choose(
        builder, row < builder.get(taken),
        [&] { return Tensor::in_array(builder, now.shape(), kept, whole_multiply(row, now.shape().size())); },
        [&] { return now; });
    return apply_operator(builder, Operator::Subtract, now, before);
  };
}

}  // namespace mcsim
