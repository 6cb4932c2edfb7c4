// A number, a vector or a matrix during lowering. Its shape is known; its elements are values of the IR.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/ir/builder.hpp"

namespace mcsim {

namespace ir {
class Tangents;
}

/// Tensors of up to this many elements are lists of scalars, and loops over them are unrolled. Longer ones are arrays
/// and loops, so that code does not grow with data.
inline constexpr int kShort = 16;
inline constexpr int kMaxPathVector = 10'000;
inline constexpr int kMaxSharedValues = 100'000'000;

/// A number is 1 x 1 and a vector 1 x n.
struct Shape {
  int rank = 0;
  int rows = 1;
  int columns = 1;

  static Shape vector(int length) { return {1, 1, length}; }
  static Shape matrix(int rows, int columns) { return {2, rows, columns}; }
  int size() const { return rows * columns; }
  /// What len() gives.
  int length() const { return rank == 2 ? rows : columns; }
  std::vector<int> extents() const;
  bool operator==(const Shape&) const = default;
};

/// "a number", "a vector of 3", "a 2 x 3 matrix".
std::string describe(Shape shape);

/// The shape of an elementwise operation: a number goes with anything, a vector with each row of a matrix.
/// Throws InputError at the builder's position.
Shape broadcast(ir::Builder& builder, Shape a, Shape b);

class Tensor {
 public:
  /// Emits the element at a row and a column, both Whole and in range.
  using Element = std::function<ir::Value(ir::Value row, ir::Value column)>;

  Tensor(ir::Value scalar = 0.0) : items_{scalar} {}
  Tensor(Shape shape, std::vector<ir::Value> items) : shape_(shape), items_(std::move(items)) {}
  /// A view of an array, from the Whole `offset` on.
  static Tensor in_array(ir::Builder& builder, Shape shape, ir::ArrayId array, ir::Value offset = 0.0);
  /// A short tensor is emitted now, and a long `uniform` one (whose elements depend on uniform values alone) in setup.
  /// Any other is lazy: each element is emitted inside the loop that uses it, so it must be used once, at once, and in
  /// order, or else be stored().
  static Tensor generate(ir::Builder& builder, Shape shape, bool uniform, Element element);

  Shape shape() const { return shape_; }
  bool is_scalar() const { return shape_.rank == 0; }
  bool is_uniform() const;
  bool is_lazy() const { return static_cast<bool>(lazy_); }
  /// Of a number.
  ir::Value scalar() const { return items_.front(); }

  /// An element. An axis of length 1 ignores its index, which is how shapes broadcast. If a short tensor is indexed
  /// by computed values, that is a chain of selects.
  ir::Value at(ir::Value row, ir::Value column) const;
  ir::Value operator[](ir::Value index) const { return at(0.0, index); }
  /// Of a stored matrix.
  Tensor row(ir::Builder& builder, ir::Value index) const;
  /// The same values, free to be read in any order and as often as wanted.
  Tensor stored(ir::Builder& builder) const;
  /// The same values, in storage that nothing else can change.
  Tensor copied(ir::Builder& builder) const;
  /// A sealed array that holds exactly the elements of a uniform tensor.
  ir::ArrayId shared_array(ir::Builder& builder) const;
  /// The elements of a uniform tensor, now.
  std::vector<double> values(ir::Builder& builder) const;

 private:
  static Tensor filled(ir::Builder& builder, Shape shape, bool uniform, const Element& element);

  Shape shape_;
  std::vector<ir::Value> items_;  // of a short tensor
  Element lazy_;
  ir::Builder* builder_ = nullptr;  // of a view
  std::optional<ir::ArrayId> array_;
  ir::Value offset_;
};

/// Numbers that the host worked out, as uniform values that the code does not depend on.
Tensor host_tensor(ir::Builder& builder, Shape shape, std::vector<double> values);
Tensor host_tensor(ir::Builder& builder, Shape shape, std::shared_ptr<const std::vector<double>> values);

/// The vector of these numbers, or the matrix of these stored rows. There is at least one.
Tensor stack(ir::Builder& builder, const std::vector<Tensor>& items);
Shape stacked_shape(ir::Builder& builder, int count, Shape item);
/// Throws InputError for lengths that are not whole, not positive or past the limit.
Shape checked_shape(ir::Builder& builder, int rank, double rows, double columns);

/// build(), which runs in setup and gives a uniform tensor if all that it reads is `uniform`.
Tensor built_where_possible(ir::Builder& builder, bool uniform, const std::function<Tensor()>& build);

/// `then` if the flag is 1, else `otherwise`, broadcast to one shape. The side not taken cannot draw or fail.
Tensor choose(ir::Builder& builder, ir::Value flag, const std::function<Tensor()>& then,
              const std::function<Tensor()>& otherwise);

/// body(i) for i in 0..count-1: unrolled if that is short, else a loop.
void repeat(ir::Builder& builder, int count, const std::function<void(ir::Value i)>& body);

/// body(row, column) for each element, by rows: unrolled if the shape is short, else loops.
void for_each_element(ir::Builder& builder, Shape shape, const std::function<void(ir::Value, ir::Value)>& body);

/// f applied elementwise, after broadcasting. f must be free of draws; for those use Tensor::generate.
Tensor elementwise(ir::Builder& builder, const std::vector<Tensor>& operands,
                   const std::function<ir::Value(const std::vector<ir::Value>&)>& f);

/// next(next(start, 0), 1) ... up to count - 1, in setup if all that it reads is `uniform`.
ir::Value fold(ir::Builder& builder, int count, bool uniform, ir::Value start,
               const std::function<ir::Value(ir::Value so_far, ir::Value i)>& next);

/// Shows each element to whoever replays the path. The probe is given the tensor's shape.
void trace_elements(ir::Builder& builder, ir::Probe probe, const Tensor& values);

/// A tensor that can be assigned to: variables if it is short, else an array.
class Place {
 public:
  Place() = default;
  Place(ir::Builder& builder, Shape shape);
  /// A vector of variables, however long: for at() and set() with literal indices.
  static Place unrolled(ir::Builder& builder, int length);
  /// The element of a long vector, as a number of its own.
  Place element(int index) const;

  Shape shape() const { return shape_; }
  /// For a long one, a view that later writes change.
  Tensor read() const;
  /// `value` is broadcast to the shape. It may read this place only at the element that it gives.
  void write(const Tensor& value) const;
  ir::Value at(ir::Value row, ir::Value column) const;
  void set(ir::Value row, ir::Value column, ir::Value value) const;
  /// An element of a vector, or a row of a matrix.
  void set_item(ir::Value index, const Tensor& item) const;
  /// Says that `tangent`, of the same shape, holds this place's derivative.
  void pair_with(const Place& tangent, ir::Tangents& tangents) const;

 private:
  ir::Builder* builder_ = nullptr;
  Shape shape_;
  std::vector<ir::Variable> variables_;
  std::optional<ir::ArrayId> array_;
  int offset_ = 0;
};

}  // namespace mcsim
