#include "models/lower/language/reductions.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "models/lower/language/expression.hpp"

namespace mcsim {

using ir::Value;

namespace {

Tensor index_of_extreme(ir::Builder& builder, Reduction reduction, const Tensor& vector) {
  const Tensor values = vector.stored(builder);
  const Value extreme = reduce(builder, reduction, values);
  builder.fail_if(is_nan(extreme), "a comparison met a value that is not a number", {{"", extreme}});
  const int size = values.shape().columns;
  return fold(builder, size, values.is_uniform(), 0.0, [&](Value found, Value turn) {
    const Value i = whole_subtract(size - 1, turn);
    return select(equal(values[i], extreme), i, found);
  });
}

/// This is Shell's sort, with gaps that shrink by 9/4 (Tokuda, 1992). It needs no stack, and few moves.
void shell_sort(ir::Builder& builder, const Place& values, const std::function<Value(Value, Value)>& comes_after) {
  const int size = values.shape().columns;
  std::vector<double> gaps{1};
  for (double gap = 3.25; gap < size; gap = 2.25 * gap + 1) gaps.insert(gaps.begin(), std::ceil(gap));
  const ir::ArrayId table = builder.data(std::make_shared<const std::vector<double>>(gaps));
  const ir::Variable hole = builder.variable(ir::Type::Whole);
  builder.loop(static_cast<double>(gaps.size()), [&](Value pass, ir::Label) {
    const Value gap = safe_index(builder.load(table, pass), size);
    builder.loop(whole_subtract(size, gap), [&](Value i, ir::Label) {
      builder.set(hole, whole_add(i, gap));
      const Value moving = values.at(0.0, builder.get(hole));
      builder.loop(size, [&](Value, ir::Label sinking) {
        const Value below = whole_subtract(builder.get(hole), gap);
        builder.branch(below < 0, [&] { builder.leave(sinking); });
        const Value neighbour = values.at(0.0, below);
        builder.branch(!comes_after(neighbour, moving), [&] { builder.leave(sinking); });
        values.set(0.0, builder.get(hole), neighbour);
        builder.set(hole, below);
      });
      values.set(0.0, builder.get(hole), moving);
    });
  });
}

Tensor running(ir::Builder& builder, Reduction reduction, const Tensor& vector) {
  return built_where_possible(builder, vector.is_uniform(), [&] {
    const Place results(builder, vector.shape());
    fold(builder, vector.shape().columns, false, identity_of(reduction), [&](Value so_far, Value i) {
      const Value next = combine(builder, reduction, so_far, vector[i]);
      results.set(0.0, i, next);
      return next;
    });
    return results.read();
  });
}

}  // namespace

double identity_of(Reduction reduction) {
  if (reduction == Reduction::Min) return std::numeric_limits<double>::infinity();
  if (reduction == Reduction::Max) return -std::numeric_limits<double>::infinity();
  return reduction == Reduction::Product || reduction == Reduction::All ? 1 : 0;
}

Value combine(ir::Builder& builder, Reduction reduction, Value so_far, Value next) {
  switch (reduction) {
    case Reduction::Product:
      return so_far * next;
    case Reduction::Min:
      return min(so_far, next);
    case Reduction::Max:
      return max(so_far, next);
    case Reduction::Any:
      return not_equal(so_far, 0) | truth(builder, next);
    case Reduction::All:
      return not_equal(so_far, 0) & truth(builder, next);
    default:
      return so_far + next;
  }
}

Value reduce(ir::Builder& builder, Reduction reduction, const Tensor& values) {
  const Shape shape = values.shape();
  const bool logical = reduction == Reduction::Any || reduction == Reduction::All;
  const Value total =
      fold(builder, shape.rows, values.is_uniform(), identity_of(reduction), [&](Value rows_so_far, Value row) {
        // Inside a loop over the rows, the inner loop depends on the row, so it cannot move to the top level of setup.
        const bool uniform = values.is_uniform() && row.is_literal();
        return fold(builder, shape.columns, uniform, rows_so_far, [&](Value so_far, Value column) {
          const Value next = values.at(row, column);
          return row.is(0) && column.is(0) && !logical ? next : combine(builder, reduction, so_far, next);
        });
      });
  return reduction == Reduction::Mean ? total / shape.size() : total;
}

Tensor index_of_least(ir::Builder& builder, const Tensor& vector) {
  return index_of_extreme(builder, Reduction::Min, vector);
}

Tensor index_of_greatest(ir::Builder& builder, const Tensor& vector) {
  return index_of_extreme(builder, Reduction::Max, vector);
}

Tensor running_sums(ir::Builder& builder, const Tensor& vector) { return running(builder, Reduction::Sum, vector); }

Tensor running_products(ir::Builder& builder, const Tensor& vector) {
  return running(builder, Reduction::Product, vector);
}

Tensor differences(ir::Builder& builder, const Tensor& vector) {
  if (vector.shape().size() < 2) throw InputError(builder.position(), "diff() takes two values or more");
  const Tensor values = vector.stored(builder);
  const auto element = [&](Value, Value i) { return values[whole_add(i, 1)] - values[i]; };
  return Tensor::generate(builder, Shape::vector(values.shape().size() - 1), values.is_uniform(), element)
      .stored(builder);
}

Tensor sample_sd(ir::Builder& builder, const Tensor& values) {
  if (values.shape().size() < 2) {
    throw InputError(builder.position(), "sd() takes two values or more",
                     "every output's sd is in the result, and 'derived' can use it");
  }
  const Tensor squares = elementwise(builder, {values, reduce(builder, Reduction::Mean, values)}, [](const auto& x) {
    const Value deviation = x[0] - x[1];
    return deviation * deviation;
  });
  return sqrt(reduce(builder, Reduction::Sum, squares) / (values.shape().size() - 1));
}

Tensor sorting_order(ir::Builder& builder, const Tensor& vector) {
  const Tensor values = vector.stored(builder);
  const int size = values.shape().columns;
  const Value greatest = reduce(builder, Reduction::Max, values);
  builder.fail_if(is_nan(greatest), "argsort() met a value that is not a number", {{"", greatest}});
  return built_where_possible(builder, values.is_uniform(), [&] {
    const Place order(builder, values.shape());
    repeat(builder, size, [&](Value i) { order.set(0.0, i, i); });
    shell_sort(builder, order, [&](Value i, Value j) {
      const Value a = values[safe_index(i, size)], b = values[safe_index(j, size)];
      return (a > b) | (equal(a, b) & (i > j));
    });
    return order.read();
  });
}

Tensor sorted(ir::Builder& builder, const Tensor& vector) {
  const Tensor values = vector.stored(builder);
  const int size = values.shape().columns;
  const Value greatest = reduce(builder, Reduction::Max, values);
  builder.fail_if(is_nan(greatest), "sort() met a value that is not a number", {{"", greatest}});
  if (size <= kShort) {
    std::vector<Value> items;
    for (int i = 0; i < size; ++i) {
      items.push_back(values[i]);
      for (int j = i; j > 0; --j) {
        const Value low = min(items[j - 1], items[j]);
        items[j] = max(items[j], items[j - 1]);
        items[j - 1] = low;
      }
    }
    return {values.shape(), items};
  }
  if (values.is_uniform()) {
    std::vector<double> numbers = values.values(builder);
    if (!std::isnan(builder.value_of(greatest))) std::ranges::stable_sort(numbers);
    return host_tensor(builder, values.shape(), std::move(numbers));
  }
  const Place place(builder, values.shape());
  place.write(values);
  shell_sort(builder, place, std::greater<>());
  return place.read();
}

}  // namespace mcsim
