#include "models/lower/outputs.hpp"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "models/lower/expectations.hpp"
#include "models/lower/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/schedule.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kMaxColumns = 1e6;

/// An output's columns are by element, and then by time.
class OutputLowering {
 public:
  OutputLowering(Lowering& lowering, const Output& output)
      : lowering_(lowering), builder_(lowering.builder), output_(output), first_column_(builder_.program().columns) {}

  void lower(const std::shared_ptr<const Clock>& end) {
    const ir::Builder::At at(builder_, output_.value.at);
    if (output_.times) return lower_series(end);
    builder_.in_path(builder_.program().finish, [&] { record(end, 0.0); });
  }

  void append_layouts(std::vector<OutputLayout>& layouts) const {
    const std::vector<Expected> expected =
        lower_expectation(lowering_, output_, *shape_, static_cast<int>(times_.size()));
    for (int i = 0; i < shape_->size(); ++i) {
      std::string name = output_.name;
      if (shape_->rank == 2) name += fmt::format("[{}]", i / shape_->columns);
      if (shape_->rank > 0) name += fmt::format("[{}]", i % shape_->columns);
      const int first = i * columns_each();
      OutputLayout& layout = layouts.emplace_back(OutputLayout{name, output_.at, first_column_ + first, times_});
      if (!expected.empty())
        layout.expected.assign(expected.begin() + first, expected.begin() + first + columns_each());
    }
  }

 private:
  int columns_each() const { return std::max(1, static_cast<int>(times_.size())); }

  void lower_series(const std::shared_ptr<const Clock>& end) {
    const Position& at = output_.times->at;
    if (!lowering_.grid) throw InputError(at, "a model with no sde or step has no times to record at");
    times_ = constant_list(*output_.times, lowering_, "a time");
    if (times_.empty()) throw InputError(at, "this list of times is empty");
    require_room(1);
    const Schedule schedule(lowering_, times_, at);
    for (Stage* stage : {&lowering_.stages.start_records, &lowering_.stages.step_records}) {
      builder_.in_path(stage->block, [&] {
        builder_.branch(schedule.is_due(*stage->clock), [&] { record(stage->clock, schedule.take()); });
      });
    }
    if (!lowering_.stopped) return;
    builder_.in_path(builder_.program().finish, [&] {
      builder_.loop(columns_each(), [&](Value, ir::Label rest) {
        builder_.branch(schedule.is_over(), [&] { builder_.leave(rest); });
        record(end, schedule.take());
      });
    });
  }

  void require_room(int elements) const {
    const double columns = first_column_ + static_cast<double>(elements) * columns_each();
    if (columns <= kMaxColumns) return;
    throw InputError(output_.at, fmt::format("with this, outputs x times come to {:.0f}; the limit is {:.0f}", columns,
                                             kMaxColumns));
  }

  void record_each(const Tensor& values, Value time, const std::function<void(Value)>& check) {
    for_each_element(builder_, *shape_, [&](Value row, Value column) {
      const Value value = values.at(row, column);
      check(value);
      const Value element = whole_add(whole_multiply(row, shape_->columns), column);
      builder_.record(whole_add(whole_add(whole_multiply(element, columns_each()), time), first_column_), value);
    });
  }

  void record_value(const Context& context, Value time) {
    const Tensor values = lower_expression(output_.value, context);
    shape_ = values.shape();
    require_room(shape_->size());
    builder_.program().columns = first_column_ + shape_->size() * columns_each();
    record_each(values, time, [&](Value value) {
      if (value.type() != ir::Type::Real) return;
      builder_.fail_if(!is_finite(value), fmt::format("output '{}' is not finite", output_.name), {{"value", value}});
    });
  }

  /// `time` is the place in the list of times.
  void record(const std::shared_ptr<const Clock>& clock, Value time) {
    Context context = lowering_.on_path("outputs." + output_.name, clock);
    context.observers = std::make_shared<ObserverCursor>(ObserverCursor{&observers_});
    context.every_step = context.repeated = output_.times.has_value();
    if (!output_.given) return record_value(context, time);
    builder_.branch(
        lower_condition(*output_.given, context), [&] { record_value(context.guarded(), time); },
        [&] { record_each(Value(std::numeric_limits<double>::quiet_NaN()), time, [](Value) {}); });
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  const Output& output_;
  int first_column_;
  std::vector<double> times_;
  std::optional<Shape> shape_;
  ObserverList observers_;
};

}  // namespace

std::vector<OutputLayout> lower_outputs(Lowering& lowering, const std::shared_ptr<const Clock>& end) {
  std::vector<OutputLayout> layouts;
  for (const Output& output : lowering.model.outputs) {
    OutputLowering one(lowering, output);
    one.lower(end);
    one.append_layouts(layouts);
  }
  std::set<std::string_view> names;
  for (const OutputLayout& layout : layouts) {
    if (!names.insert(layout.name).second)
      throw InputError(layout.at, fmt::format("two outputs are named '{}'", layout.name));
  }
  return layouts;
}

}  // namespace mcsim
