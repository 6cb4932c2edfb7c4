#include "models/lower/outputs/outputs.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <set>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "models/lower/outputs/expectations.hpp"
#include "models/lower/outputs/requests.hpp"
#include "models/lower/time/schedule.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kMaxColumns = 1e6;
constexpr int kMaxSketchedColumns = 10'000;

/// An output's columns are by element, and then by time. Those of each control follow, in the same order.
class OutputLowering {
 public:
  OutputLowering(Lowering& lowering, const Output& output)
      : lowering_(lowering), builder_(lowering.builder), output_(output), first_column_(builder_.program().columns) {}

  /// All outputs that are no series share the context `at_end`.
  void lower(const std::shared_ptr<const Clock>& end, const Context& at_end) {
    const ir::Builder::At at(builder_, output_.value.at);
    if (output_.times) return lower_series(end);
    builder_.in_path(builder_.program().finish, [&] { record(at_end, 0.0); });
  }

  void append_layouts(std::vector<OutputLayout>& layouts) const {
    const std::vector<Expected> expected =
        lower_expectation(lowering_, output_, *shape_, static_cast<int>(times_.size()));
    const Requests requests = lower_requests(lowering_, output_);
    const int times = static_cast<int>(times_.size());
    std::vector<std::vector<double>> control_means;
    control_means.reserve(output_.controls.size());
    for (const Control& control : output_.controls) {
      control_means.push_back(for_each_column(lowering_, control.mean, *shape_, times, -HUGE_VAL));
    }
    for (int i = 0; i < shape_->size(); ++i) {
      const std::string name = element_name(output_.name, *shape_, i);
      const int first = i * columns_each();
      OutputLayout& layout = layouts.emplace_back(OutputLayout{name, output_.at, first_column_ + first, times_});
      layout.requests = requests;
      layout.first_part = first_control_column(controls());
      layout.parts = parts_;
      layout.controls.resize(control_means.size());
      for (int column = first; column < first + columns_each(); ++column) {
        if (!expected.empty()) layout.expected.push_back(expected[column]);
        for (int k = 0; k < controls(); ++k)
          layout.controls[k].push_back({first_control_column(k) + column, control_means[k][column]});
      }
    }
  }

 private:
  int columns_each() const { return std::max(1, static_cast<int>(times_.size())); }

  int controls() const { return static_cast<int>(output_.controls.size()); }
  int first_control_column(int control) const {
    return first_column_ + (control + 1) * shape_->size() * columns_each();
  }

  void lower_series(const std::shared_ptr<const Clock>& end) {
    const Position& at = output_.times->at;
    if (lowering_.timeline == nullptr) throw InputError(at, "a model with no dynamics has no times to record at");
    times_ = constant_list(*output_.times, lowering_, "a time");
    if (times_.empty()) throw InputError(at, "this list of times is empty");
    require_room(1);
    const Schedule schedule(lowering_, times_, at);
    for (PathPart* stage : {&lowering_.parts.start_records, &lowering_.parts.step_records}) {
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

  void record_each(const Tensor& values, int first, Value time, const std::function<void(Value)>& check) {
    for_each_element(builder_, *shape_, [&](Value row, Value column) {
      const Value value = values.at(row, column);
      check(value);
      const Value element = whole_add(whole_multiply(row, shape_->columns), column);
      builder_.record(whole_add(whole_add(whole_multiply(element, columns_each()), time), first), value);
    });
  }

  void record_value(const Context& context, Value time) {
    const Tensor values = lower_expression(output_.value, context);
    shape_ = values.shape();
    const int parts = 1 + controls();
    require_room(parts * shape_->size());
    builder_.program().columns = first_column_ + parts * shape_->size() * columns_each();
    record_each(values, first_column_, time, require_finite("output"));
    for (int k = 0; k < controls(); ++k) record_control(k, context, time);
    if (output_.contributions) record_parts(context);
  }

  void record_parts(Context context) {
    context.entry = "contributions." + output_.name;
    const Tensor parts = lower_expression(*output_.contributions, context).stored(builder_);
    if (shape_->rank != 0 || parts.shape().rank != 1) {
      throw InputError(
          output_.contributions->at,
          fmt::format("'contributions' is a vector that sums to one number; here it is {}, and the value {}",
                      describe(parts.shape()), describe(*shape_)));
    }
    parts_ = parts.shape().size();
    builder_.program().columns += parts_;
    repeat(builder_, parts_, [&](Value i) {
      require_finite("a contribution to")(parts[i]);
      builder_.record(whole_add(i, first_control_column(controls())), parts[i]);
    });
  }

  void record_control(int index, const Context& context, Value time) {
    // The control has sites of its own, so that adding one moves none of the value's draws.
    Context own = context;
    own.entry = (index == 0 ? "controls." : fmt::format("controls {}.", index)) + output_.name;
    const Expr& expr = output_.controls[index].value;
    const Tensor control = lower_expression(expr, own).stored(builder_);
    if (!control.is_scalar() && control.shape() != *shape_) {
      throw InputError(
          expr.at,
          fmt::format("this control is {}, and its output is {}", describe(control.shape()), describe(*shape_)),
          "several controls are a list: [{value: a, mean: 0}, {value: b, mean: 1}]");
    }
    record_each(control, first_control_column(index), time, require_finite("the control of"));
  }

  std::function<void(Value)> require_finite(const char* what) {
    return [this, what](Value value) {
      if (value.type() != ir::Type::Real) return;
      builder_.fail_if(!is_finite(value), fmt::format("{} '{}' is not finite", what, output_.name), {{"value", value}});
    };
  }

  void record_nothing(Value time) {
    const Value not_counted = std::numeric_limits<double>::quiet_NaN();
    record_each(not_counted, first_column_, time, [](Value) {});
    for (int k = 0; k < controls(); ++k) record_each(not_counted, first_control_column(k), time, [](Value) {});
    repeat(builder_, parts_,
           [&](Value i) { builder_.record(whole_add(i, first_control_column(controls())), not_counted); });
  }

  /// `time` is the place in the list of times.
  void record(const std::shared_ptr<const Clock>& clock, Value time) {
    record(lowering_.on_path("", never_constant(builder_, clock)), time);
  }

  void record(Context context, Value time) {
    context.entry = "outputs." + output_.name;
    context.observers = std::make_shared<ObserverCursor>(ObserverCursor{&lowering_.observers_of_outputs[output_.name]});
    if (output_.times) context.observers->series_times = &times_;
    context.observers->series_place = time;
    context.every_step = context.repeated = output_.times.has_value();
    if (!output_.given) return record_value(context, time);
    builder_.branch(
        lower_condition(*output_.given, context), [&] { record_value(context.guarded(), time); },
        [&] { record_nothing(time); });
  }

  Lowering& lowering_;
  ir::Builder& builder_;
  const Output& output_;
  int first_column_;
  std::vector<double> times_;
  std::optional<Shape> shape_;
  int parts_ = 0;
};

void record_weight(Lowering& lowering, Context at_end) {
  ir::Builder& builder = lowering.builder;
  lowering.weight_column = builder.program().columns++;
  builder.in_path(builder.program().finish, [&] {
    const std::optional<Expr>& own = lowering.model.weight;
    if (!own) return builder.record(lowering.weight_column, 1);
    const ir::Builder::At at(builder, own->at);
    at_end.entry = "weight";
    // No output has an empty name.
    at_end.observers = std::make_shared<ObserverCursor>(ObserverCursor{&lowering.observers_of_outputs[""]});
    const Value weight = lower_number(*own, at_end, "a path's weight");
    builder.fail_if(!(is_finite(weight) & (weight >= 0)), "a path's weight must be finite and not below 0",
                    {{"weight", weight}});
    builder.record(lowering.weight_column, weight);
  });
}

}  // namespace

std::string element_name(std::string name, Shape shape, int element) {
  if (shape.rank == 2) name += fmt::format("[{}]", element / shape.columns);
  return shape.rank > 0 ? name + fmt::format("[{}]", element % shape.columns) : name;
}

std::vector<OutputLayout> lower_outputs(Lowering& lowering, const std::shared_ptr<const Clock>& end) {
  LetReaders readers;
  for (const Output& output : lowering.model.outputs) {
    if (!output.times) readers.certain.push_back(output.given ? &*output.given : &output.value);
    if (!output.times && output.given) readers.possible.push_back(&output.value);
  }
  ir::Builder& builder = lowering.builder;
  Context at_end = lowering.on_path("", never_constant(builder, end));
  builder.in_path(builder.program().finish, [&] { at_end = lowering.lets.shared_by(readers, at_end); });

  std::vector<OutputLayout> layouts;
  for (const Output& output : lowering.model.outputs) {
    OutputLowering one(lowering, output);
    one.lower(end, at_end);
    one.append_layouts(layouts);
  }
  if (is_weighted(lowering.model)) record_weight(lowering, at_end);
  std::set<std::string_view> names;
  int sketched = 0;
  for (const OutputLayout& layout : layouts) {
    if (layout.requests.has_tails()) sketched += layout.columns();
    if (sketched > kMaxSketchedColumns) {
      throw InputError(
          layout.at,
          fmt::format("with this, {} outputs x times have quantiles, tail means or a histogram; the limit is {}",
                      sketched, kMaxSketchedColumns));
    }
    if (!names.insert(layout.name).second)
      throw InputError(layout.at, fmt::format("two outputs are named '{}'", layout.name));
  }
  return layouts;
}

std::vector<std::pair<std::string, int>> record_inputs(Lowering& lowering) {
  ir::Builder& builder = lowering.builder;
  std::vector<std::pair<std::string, int>> columns;
  builder.in_path(builder.program().finish, [&] {
    for (std::size_t i = 0; i < lowering.model.inputs.size(); ++i) {
      const Tensor values = lowering.globals.input(static_cast<int>(i));
      const Shape shape = values.shape();
      const int first = builder.program().columns;
      builder.program().columns += shape.size();
      for (int k = 0; k < shape.size(); ++k)
        columns.emplace_back(element_name(lowering.model.inputs[i].name, shape, k), first + k);
      for_each_element(builder, shape, [&](Value row, Value column) {
        // An input may be infinite, which a column cannot hold, so it is then recorded as not counted.
        const Value value = values.at(row, column);
        builder.record(whole_add(whole_add(whole_multiply(row, shape.columns), column), first),
                       select(is_finite(value), value, std::numeric_limits<double>::quiet_NaN()));
      });
    }
  });
  return columns;
}

}  // namespace mcsim
