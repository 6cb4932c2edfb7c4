#include "models/ir/tensor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/ir/tangents.hpp"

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

Tensor stack(ir::Builder& builder, const std::vector<Tensor>& items) {
  const Shape shape = stacked_shape(builder, static_cast<int>(items.size()), items.front().shape());
  const bool uniform = std::ranges::all_of(items, &Tensor::is_uniform);
  std::vector<Value> elements;
  for (const Tensor& item : items) {
    if (item.shape() != items.front().shape()) {
      throw InputError(builder.position(), fmt::format("the items of this list differ: {} and {}",
                                                       describe(items.front().shape()), describe(item.shape())));
    }
    if (!is_short(item.shape())) continue;
    for_each_element(builder, item.shape(), [&](Value row, Value column) { elements.push_back(item.at(row, column)); });
  }
  if (is_short(shape)) return {shape, elements};
  if (!elements.empty() && std::ranges::all_of(elements, &Value::is_literal)) {
    std::vector<double> numbers;
    numbers.reserve(elements.size());
    for (const Value& element : elements) numbers.push_back(element.operand().number);
    return host_tensor(builder, shape, std::move(numbers));
  }
  return built_where_possible(builder, uniform, [&] {
    const Place place(builder, shape);
    for (std::size_t i = 0; i < items.size(); ++i) place.set_item(static_cast<double>(i), items[i]);
    return place.read();
  });
}

Shape stacked_shape(ir::Builder& builder, int count, Shape item) {
  if (item.rank == 2) throw InputError(builder.position(), "a list of matrices has three dimensions; two is the most");
  return checked_shape(builder, item.rank + 1, item.rank == 0 ? 1 : count, item.rank == 0 ? count : item.columns);
}

Shape checked_shape(ir::Builder& builder, int rank, double rows, double columns) {
  for (const double length : {rows, columns}) {
    if (length >= 1 && std::floor(length) == length) continue;
    throw InputError(builder.position(),
                     fmt::format("a vector's length must be a whole number above 0, not {}", length));
  }
  if (rows * columns > kMaxSharedValues) {
    throw InputError(
        builder.position(),
        fmt::format("this vector has {:.0f} elements; the limit is {} for each path, and {} for parameters",
                    rows * columns, kMaxPathVector, kMaxSharedValues));
  }
  return {rank, static_cast<int>(rows), static_cast<int>(columns)};
}

Tensor built_where_possible(ir::Builder& builder, bool uniform, const std::function<Tensor()>& build) {
  if (!uniform) return build();
  Tensor result;
  builder.in_setup([&] {
    const Tensor built = build().stored(builder);
    result = built.is_uniform() ? built : Tensor::generate(builder, built.shape(), true, [&](Value row, Value column) {
      return built.at(row, column);
    });
  });
  return result;
}

Tensor choose(ir::Builder& builder, Value flag, const std::function<Tensor()>& then,
              const std::function<Tensor()>& otherwise) {
  Tensor a;
  Tensor b;
  ir::Block first = builder.capture([&] { a = then(); });
  ir::Block second = builder.capture([&] { b = otherwise(); });
  const Shape shape = broadcast(builder, a.shape(), b.shape());
  if (is_short(shape)) {
    const auto side = [&](ir::Block& block, const Tensor& value) {
      builder.append(std::move(block));
      std::vector<Value> items;
      for_each_element(builder, shape, [&](Value row, Value column) { items.push_back(value.at(row, column)); });
      return items;
    };
    return {shape, builder.choose_all(
                       flag, [&] { return side(first, a); }, [&] { return side(second, b); })};
  }
  if (first.empty() && second.empty() && a.is_uniform() && b.is_uniform()) {
    return elementwise(builder, {flag, a, b}, [](const std::vector<Value>& x) { return select(x[0], x[1], x[2]); });
  }
  const Place chosen(builder, shape);
  const auto side = [&](ir::Block& block, const Tensor& value) {
    builder.append(std::move(block));
    chosen.write(value);
  };
  builder.branch(
      flag, [&] { side(first, a); }, [&] { side(second, b); });
  return chosen.read();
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
    sources.push_back(operand.shape() == shape ? operand : operand.copied(builder));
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

void trace_elements(ir::Builder& builder, ir::Probe probe, const Tensor& values) {
  probe.shape = values.shape().extents();
  const int id = builder.probe(std::move(probe));
  for_each_element(builder, values.shape(), [&](Value row, Value column) {
    const Value element = values.at(row, column);
    builder.trace(id, {&element, 1});
  });
}

Place::Place(ir::Builder& builder, Shape shape) : builder_(&builder), shape_(shape) {
  if (!is_short(shape)) {
    array_ = new_array(builder, shape);
    return;
  }
  for (int i = 0; i < shape.size(); ++i) variables_.push_back(builder.variable());
}

Place Place::unrolled(ir::Builder& builder, int length) {
  Place place;
  place.builder_ = &builder;
  place.shape_ = Shape::vector(length);
  for (int i = 0; i < length; ++i) place.variables_.push_back(builder.variable());
  return place;
}

Place Place::in_array(ir::Builder& builder, Shape shape, ir::ArrayId array, int offset) {
  Place place;
  place.builder_ = &builder;
  place.shape_ = shape;
  place.array_ = array;
  place.offset_ = offset;
  return place;
}

Tensor Place::read() const {
  if (array_) return Tensor::in_array(*builder_, shape_, *array_, offset_);
  return Tensor::generate(*builder_, shape_, false, [&](Value row, Value column) { return at(row, column); });
}

void Place::write(const Tensor& value) const {
  const Tensor source = value.shape() == shape_ ? value : value.copied(*builder_);
  for_each_element(*builder_, shape_, [&](Value row, Value column) { set(row, column, source.at(row, column)); });
}

void Place::set_apart(Value index, Value value) const {
  array_ ? builder_->store_apart(*array_, whole_add(index, offset_), value) : set(0.0, index, value);
}

void Place::set_item(Value index, const Tensor& item) const {
  if (shape_.rank == 1) return set(0.0, index, item.scalar());
  repeat(*builder_, shape_.columns, [&](Value column) { set(index, column, item[column]); });
}

void Place::pair_with(const Place& tangent, ir::Tangents& tangents) const {
  if (array_) tangents.pair(*array_, *tangent.array_);
  for (std::size_t i = 0; i < variables_.size(); ++i) tangents.pair(variables_[i], tangent.variables_[i]);
}

Value Place::at(Value row, Value column) const {
  const Value index = flat_index(shape_, row, column);
  if (array_) return builder_->load(*array_, whole_add(index, offset_));
  if (index.is_literal()) return builder_->get(variables_[static_cast<std::size_t>(index.operand().number)]);
  return read().at(row, column);
}

void Place::set(Value row, Value column, Value value) const {
  const Value index = flat_index(shape_, row, column);
  if (array_) return builder_->store(*array_, whole_add(index, offset_), value);
  if (index.is_literal()) return builder_->set(variables_[static_cast<std::size_t>(index.operand().number)], value);
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const Value old = builder_->get(variables_[i]);
    builder_->set(variables_[i], select(equal(index, static_cast<double>(i)), value, old));
  }
}

}  // namespace mcsim
