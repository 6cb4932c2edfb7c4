#include "models/estimators/rare/weights.hpp"

#include <fmt/core.h>

#include <memory>
#include <utility>
#include <vector>

#include "models/estimators/derived.hpp"
#include "models/estimators/rare/splitting.hpp"
#include "models/estimators/rare/tilting.hpp"
#include "models/ir/copy.hpp"
#include "models/lower/learning/learnt.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

/// The weight is known only at the path's end. So the path runs once to find it, and then again to score.
class WeighingRun : public ir::Copy {
 public:
  WeighingRun(ir::Builder& builder, const ir::Program& program, int column, ir::Variable weight, bool scores)
      : Copy(builder, program), column_(column), weight_(weight), scores_(scores) {}

 private:
  Value rewrite(const ir::Statement& s, const Values& x) override {
    if (scores_) return Copy::rewrite(s, s.kind == Kind::Tally ? Values{x[0], x[1] * out.get(weight_)} : x);
    if (s.kind == Kind::Record && x[0].is(column_)) out.set(weight_, x[1]);
    return s.kind == Kind::Record || s.kind == Kind::Tally || s.kind == Kind::Trace ? Value() : Copy::rewrite(s, x);
  }

  int column_;
  ir::Variable weight_;
  bool scores_;
};

ir::Program with_weighted_tallies(const ir::Program& program, int weight_column) {
  ir::Builder out;
  const ir::Variable weight = out.variable(), steps = out.variable();
  out.in_path(out.program().finish, [&] {
    for (const bool scores : {false, true})
      out.set(steps, WeighingRun(out, program, weight_column, weight, scores).emit_as_statements());
  });
  out.program().reported_steps = static_cast<int>(steps);
  out.program().columns = program.columns;
  out.program().tally_sizes = program.tally_sizes;
  return std::move(out.program());
}

class WeightPlanner {
 public:
  WeightPlanner(const Model& model, Composition& path, Experiment& experiment)
      : model_(model), path_(path), builder_(path.builder()), experiment_(experiment) {}

  void plan(const OutputLayout& output) {
    const int first = output.first_column, count = output.columns();
    std::vector<double> centres;
    for (int column = first; column < first + count; ++column) {
      const WeightedColumn learnt = learnt_of(column);
      centres.push_back(learnt.centre);
      if (output.parts > 0 || (is_weighted(model_) && output.requests.has_tails())) plan_bins(output, column, learnt);
    }
    if (!is_weighted(model_)) return;

    const bool is_conditional = entry_of(model_, output).given.has_value();
    const ir::ArrayId table = builder_.data(std::make_shared<const std::vector<double>>(centres));
    const auto add = [&](const std::function<Value(Value weight, Value centre, Value offset)>& formula) {
      return path_.add_columns(count, output.at, [=, &path = path_, weight_of = weight_of()](Value i) {
        const Value value = path.recorded(0, whole_add(i, first)), centre = path.builder().load(table, i);
        const Value result = formula(weight_of(), centre, select(is_nan(value), 0, value - centre));
        path.builder().fail_if(!is_finite(result), "an output is too large for its weighted square to be finite");
        return is_conditional ? select(is_nan(value), value, result) : result;
      });
    };
    const int values = add([](Value weight, Value centre, Value offset) { return fma(weight, offset, centre); });
    const int squares = add([](Value weight, Value, Value offset) { return weight * offset * offset; });
    const int weights = is_conditional ? add([](Value weight, Value, Value) { return weight; }) : 0;
    for (int i = 0; i < count; ++i) {
      ColumnPlan& column = experiment_.columns[first + i];
      column.value = {values + i};
      column.weighted = {{first + i},
                         {squares + i},
                         {is_conditional ? weights + i : experiment_.model.weight_column},
                         centres[i],
                         is_conditional};
    }
  }

 private:
  WeightedColumn learnt_of(int column) const {
    const bool is_learnt = model_.learnt && column < std::ssize(model_.learnt->columns);
    WeightedColumn learnt = is_learnt ? model_.learnt->columns[column] : WeightedColumn();
    if (learnt.edges.empty()) learnt.edges = {0};
    if (learnt.contribution_edges.empty()) learnt.contribution_edges = {learnt.edges[0]};
    return learnt;
  }

  std::function<Value()> weight_of() const {
    return [&path = path_, column = experiment_.model.weight_column] {
      return column < 0 ? Value(1) : path.recorded(0, column);
    };
  }

  int add_tally(std::size_t bins) {
    std::vector<int>& sizes = path_.run(0).tally_sizes;
    sizes.push_back(static_cast<int>(bins));
    return static_cast<int>(sizes.size()) - 1;
  }

  void plan_bins(const OutputLayout& output, int column, const WeightedColumn& learnt) {
    const int tally = add_tally(2 * (learnt.edges.size() + 1));
    const int of_parts = output.parts > 0 ? add_tally(learnt.contribution_edges.size() * output.parts) : -1;
    experiment_.columns[column].bins = {std::make_shared<const WeightedColumn>(learnt), tally, output.parts};
    const ir::ArrayId edges = builder_.data(std::make_shared<const std::vector<double>>(learnt.edges));
    const ir::ArrayId few_edges = builder_.data(std::make_shared<const std::vector<double>>(learnt.contribution_edges));
    path_.fill_columns(output.at, [=, &path = path_, weight_of = weight_of()] {
      ir::Builder& builder = path.builder();
      const Value value = path.recorded(0, column);
      builder.branch(!is_nan(value), [&] {
        const Value weight = weight_of(), bin = builder.search(edges, value);
        const Value below = builder.load(edges, select(bin > 0, whole_subtract(bin, 1), 0));
        builder.tally(tally, whole_multiply(bin, 2), weight);
        builder.tally(tally, whole_add(whole_multiply(bin, 2), 1), weight * (value - below));
        if (of_parts >= 0) score_parts(path, output, of_parts, builder.search(few_edges, value), weight);
      });
    });
  }

  /// Nothing below the first edge is in a tail.
  static void score_parts(Composition& path, const OutputLayout& output, int tally, Value edges_passed, Value weight) {
    ir::Builder& builder = path.builder();
    const auto part = [&](Value i) { return path.recorded(0, whole_add(i, output.first_part)); };
    const Value value = path.recorded(0, output.first_column);
    const Value sum = fold(builder, output.parts, false, 0.0, [&](Value so_far, Value i) { return so_far + part(i); });
    const Value size =
        fold(builder, output.parts, false, 0.0, [&](Value so_far, Value i) { return so_far + abs(part(i)); });
    builder.fail_if(abs(sum - value) > 1e-9 * size + 1e-12,
                    fmt::format("the contributions to '{}' do not sum to its value", output.name),
                    {{"sum", sum}, {"value", value}});
    builder.branch(edges_passed > 0, [&] {
      const Value row = whole_multiply(whole_subtract(edges_passed, 1), output.parts);
      repeat(builder, output.parts, [&](Value i) {
        builder.branch(not_equal(part(i), 0), [&] { builder.tally(tally, whole_add(row, i), weight * part(i)); });
      });
    });
  }

  const Model& model_;
  Composition& path_;
  ir::Builder& builder_;
  Experiment& experiment_;
};

}  // namespace

void plan_weights(const Model& model, Composition& path, Experiment& experiment) {
  WeightPlanner planner(model, path, experiment);
  for (const OutputLayout& output : experiment.model.outputs) planner.plan(output);
}

ir::Program steered(const Model& model, const LoweredModel& lowered) {
  if (!model.rare) {
    return lowered.program.tally_sizes.empty() ? lowered.program
                                               : with_weighted_tallies(lowered.program, lowered.weight_column);
  }
  const Steering steering = model.learnt ? model.learnt->steering : Steering();
  if (steering.method == RareMethod::Splitting) return split(lowered, rare_target(model, lowered.outputs), steering);
  return tilted({.program = with_draws_by_quantile(lowered.program), .weight_column = lowered.weight_column}, steering);
}

}  // namespace mcsim::estimators
