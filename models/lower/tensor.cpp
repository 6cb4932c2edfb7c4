#include "models/lower/tensor.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcsim {

using ir::Value;

namespace {

bool is_short(Shape shape) { return shape.size() <= kShort; }

Value flat_index(Shape shape, Value row, Value column) {
  return whole_add(shape.rows == 1 ? 0.0 : whole_multiply(row, shape.columns), shape.columns == 1 ? 0.0 : column);
}

ir::ArrayId new_array(ir::Builder& builder, Shape shape) {
  if (!builder.is_in_setup() && shape.size() > kMaxPathVector) {
    throw InputError(
        builder.position(),
        fmt::format("this vector has {} elements for each path; the limit is {}", shape.size(), kMaxPathVector),
        "parameters may be longer, and sum(... for i in range(n)) keeps no vector");
  }
  std::int64_t shared = builder.is_in_setup() ? shape.size() : 0;
  for (const ir::Array& array : builder.program().arrays) shared += array.shared && !array.data ? array.size : 0;
  if (shared > kMaxSharedValues) {
    throw InputError(
        builder.position(),
        fmt::format("the vectors computed from parameters hold {} values; the limit is {}", shared, kMaxSharedValues));
  }
  return builder.array(shape.size());
}

}  // namespace

std::vector<int> Shape::extents() const {
  if (rank == 0) return {};
  return rank == 1 ? std::vector{columns} : std::vector{rows, columns};
}

std::string describe(Shape shape) {
  if (shape.rank == 0) return "a number";
  if (shape.rank == 1) return fmt::format("a vector of {}", shape.columns);
  return fmt::format("a {} x {} matrix", shape.rows, shape.columns);
}

Shape broadcast(ir::Builder& builder, Shape a, Shape b) {
  if (a.rank < b.rank) std::swap(a, b);
  if (b.rank == 0 || a == b || (b.rank < a.rank && a.columns == b.columns)) return a;
  throw InputError(builder.position(), fmt::format("the sizes differ: {} and {}", describe(a), describe(b)));
}

Tensor Tensor::in_array(ir::Builder& builder, Shape shape, ir::ArrayId array, Value offset) {
  Tensor view(shape, {});
  view.builder_ = &builder;
  view.array_ = array;
  view.offset_ = offset;
  if (!is_short(shape)) return view;
  return generate(builder, shape, false, [&](Value row, Value column) { return view.at(row, column); });
}

Tensor Tensor::filled(ir::Builder& builder, Shape shape, bool uniform, const Element& element) {
  ir::ArrayId array{};
  const auto fill = [&] {
    array = new_array(builder, shape);
    for_each_element(builder, shape, [&](Value row, Value column) {
      const Value value = element(row, column);
      builder.store(array, flat_index(shape, row, column), value);
    });
  };
  if (uniform) {
    builder.in_setup(fill);
    builder.seal(array);
  } else {
    fill();
  }
  Tensor view(shape, {});
  view.builder_ = &builder;
  view.array_ = array;
  return view;
}

Tensor Tensor::generate(ir::Builder& builder, Shape shape, bool uniform, Element element) {
  Tensor result(shape, {});
  if (is_short(shape)) {
    for_each_element(builder, shape, [&](Value row, Value column) { result.items_.push_back(element(row, column)); });
  } else if (uniform) {
    result = filled(builder, shape, true, element);
  } else {
    // The element is emitted later, from elsewhere, but belongs to this place in the source.
    result.lazy_ = [&builder, at = builder.position(), element = std::move(element)](Value row, Value column) {
      const ir::Builder::At here(builder, at);
      return element(row, column);
    };
  }
  return result;
}

bool Tensor::is_uniform() const {
  if (array_) return builder_->is_sealed(*array_) && offset_.is_uniform();
  return !lazy_ && std::ranges::all_of(items_, &Value::is_uniform);
}

Value Tensor::at(Value row, Value column) const {
  if (lazy_) return lazy_(shape_.rows == 1 ? 0.0 : row, shape_.columns == 1 ? 0.0 : column);
  const Value index = flat_index(shape_, row, column);
  if (array_) return builder_->load(*array_, whole_add(offset_, index));
  if (index.is_literal()) return items_[static_cast<std::size_t>(index.operand().number)];
  constexpr std::size_t kCheaperThanALoad = 3;
  if (items_.size() > kCheaperThanALoad && is_uniform()) {
    return index.builder()->load(shared_array(*index.builder()), index);
  }
  Value chosen = items_.front();
  for (std::size_t i = 1; i < items_.size(); ++i) {
    chosen = select(equal(index, static_cast<double>(i)), items_[i], chosen);
  }
  return chosen;
}

Tensor Tensor::row(ir::Builder& builder, Value index) const {
  const Shape shape = Shape::vector(shape_.columns);
  if (array_) return in_array(builder, shape, *array_, whole_add(offset_, flat_index(shape_, index, 0.0)));
  return generate(builder, shape, false, [&](Value, Value column) { return at(index, column); });
}

Tensor Tensor::stored(ir::Builder& builder) const { return lazy_ ? filled(builder, shape_, false, lazy_) : *this; }

Tensor Tensor::copied(ir::Builder& builder) const {
  if (!array_ || builder.is_sealed(*array_)) return stored(builder);
  return filled(builder, shape_, false, [&](Value row, Value column) { return at(row, column); });
}

ir::ArrayId Tensor::shared_array(ir::Builder& builder) const {
  if (array_ && offset_.is(0) && builder.program().arrays[static_cast<int>(*array_)].size == shape_.size()) {
    return *array_;
  }
  return *filled(builder, shape_, true, [&](Value row, Value column) { return at(row, column); }).array_;
}

std::vector<double> Tensor::values(ir::Builder& builder) const {
  if (array_) {
    const auto offset = static_cast<std::size_t>(builder.value_of(offset_));
    const auto part = builder.values_of(*array_).subspan(offset, shape_.size());
    return {part.begin(), part.end()};
  }
  std::vector<double> numbers;
  numbers.reserve(items_.size());
  for (const Value& item : items_) numbers.push_back(builder.value_of(item));
  return numbers;
}

Tensor host_tensor(ir::Builder& builder, Shape shape, std::shared_ptr<const std::vector<double>> values) {
  return Tensor::in_array(builder, shape, builder.data(std::move(values)));
}

Tensor host_tensor(ir::Builder& builder, Shape shape, std::vector<double> values) {
  return host_tensor(builder, shape, std::make_shared<const std::vector<double>>(std::move(values)));
}

void repeat(ir::Builder& builder, int count, const std::function<void(Value i)>& body) {
  for_each_element(builder, Shape::vector(count), [&](Value, Value i) { body(i); });
}

void for_each_element(ir::Builder& builder, Shape shape, const std::function<void(Value, Value)>& body) {
  const auto along = [&](int count, const std::function<void(Value)>& each) {
    if (!is_short(shape) && count != 1) return builder.loop(count, [&](Value i, ir::Label) { each(i); });
    for (int i = 0; i < count; ++i) each(i);
  };
  along(shape.rows, [&](Value row) { along(shape.columns, [&](Value column) { body(row, column); }); });
}

Tensor elementwise(ir::Builder& builder, const std::vector<Tensor>& operands,
                   const std::function<Value(const std::vector<Value>&)>& f) {
  Shape shape;
  for (const Tensor& operand : operands) shape = broadcast(builder, shape, operand.shape());
  std::vector<Tensor> sources;
  sources.reserve(operands.size());
  for (const Tensor& operand : operands)
    sources.push_back(operand.shape() == shape ? operand : operand.stored(builder));
  const bool uniform = std::ranges::all_of(sources, &Tensor::is_uniform);
  return Tensor::generate(builder, shape, uniform, [sources = std::move(sources), f](Value row, Value column) {
    std::vector<Value> elements;
    elements.reserve(sources.size());
    for (const Tensor& source : sources) elements.push_back(source.at(row, column));
    return f(elements);
  });
}

Value fold(ir::Builder& builder, int count, bool uniform, Value start,
           const std::function<Value(Value so_far, Value i)>& next) {
  Value result = start;
  if (count <= kShort) {
    for (int i = 0; i < count; ++i) result = next(result, i);
    return result;
  }
  const auto emit = [&] {
    const ir::Variable so_far = builder.variable();
    builder.set(so_far, start);
    builder.loop(count, [&](Value i, ir::Label) { builder.set(so_far, next(builder.get(so_far), i)); });
    result = builder.get(so_far);
  };
  uniform ? builder.in_setup(emit) : emit();
  return result;
}

Place::Place(ir::Builder& builder, Shape shape) : builder_(&builder), shape_(shape) {
  if (!is_short(shape)) {
    array_ = new_array(builder, shape);
    return;
  }
  for (int i = 0; i < shape.size(); ++i) variables_.push_back(builder.variable());
}

Tensor Place::read() const {
  if (array_) return Tensor::in_array(*builder_, shape_, *array_);
  return Tensor::generate(*builder_, shape_, false, [&](Value row, Value column) { return at(row, column); });
}

void Place::write(const Tensor& value) const {
  const Tensor source = value.shape() == shape_ ? value : value.copied(*builder_);
  for_each_element(*builder_, shape_, [&](Value row, Value column) { set(row, column, source.at(row, column)); });
}

Value Place::at(Value row, Value column) const {
  const Value index = flat_index(shape_, row, column);
  if (array_) return builder_->load(*array_, index);
  if (index.is_literal()) return builder_->get(variables_[static_cast<std::size_t>(index.operand().number)]);
  return read().at(row, column);
}

void Place::set(Value row, Value column, Value value) const {
  const Value index = flat_index(shape_, row, column);
  if (array_) return builder_->store(*array_, index, value);
  if (index.is_literal()) return builder_->set(variables_[static_cast<std::size_t>(index.operand().number)], value);
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const Value old = builder_->get(variables_[i]);
    builder_->set(variables_[i], select(equal(index, static_cast<double>(i)), value, old));
  }
}

}  // namespace mcsim
