// A tensor is a number, a vector or a matrix during lowering. Its shape is known, and its elements are values of the
// IR.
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
  /// This is what len() gives in a model.
  int length() const { return rank == 2 ? rows : columns; }
  std::vector<int> extents() const;
  bool operator==(const Shape&) const = default;
};

/// Returns words such as "a number", "a vector of 3" or "a 2 x 3 matrix".
std::string describe(Shape shape);

/// Returns the shape of an elementwise operation: a number goes with anything, and a vector with each row of a matrix.
/// Throws InputError at the builder's position.
Shape broadcast(ir::Builder& builder, Shape a, Shape b);

class Tensor {
 public:
  /// Emits the element at a row and a column, both Whole and in range.
  using Element = std::function<ir::Value(ir::Value row, ir::Value column)>;

  Tensor(ir::Value scalar = 0.0) : items_{scalar} {}
  Tensor(Shape shape, std::vector<ir::Value> items) : shape_(shape), items_(std::move(items)) {}
  /// Makes a view of an array, from the Whole `offset` on.
  static Tensor in_array(ir::Builder& builder, Shape shape, ir::ArrayId array, ir::Value offset = 0.0);
  /// A short tensor is emitted now, and a long `uniform` one (whose elements depend on uniform values alone) in setup.
  /// Any other is lazy: each element is emitted inside the loop that uses it, so it must be used once, at once, and in
  /// order, or else be stored().
  static Tensor generate(ir::Builder& builder, Shape shape, bool uniform, Element element);

  Shape shape() const { return shape_; }
  bool is_scalar() const { return shape_.rank == 0; }
  bool is_uniform() const;
  bool is_lazy() const { return lazy_ != nullptr; }
  /// The tensor must be a number.
  ir::Value scalar() const { return items_.front(); }

  /// Emits an element. An axis of length 1 ignores its index, which is how shapes broadcast. Indexing a short tensor by
  /// computed values emits a chain of selects.
  ir::Value at(ir::Value row, ir::Value column) const;
  ir::Value operator[](ir::Value index) const { return at(0.0, index); }
  /// The tensor must be a matrix that is not lazy.
  Tensor row(ir::Builder& builder, ir::Value index) const;
  /// Returns the same values in a tensor that is not lazy, and so can be read in any order and as often as wanted.
  Tensor stored(ir::Builder& builder) const;
  /// Returns the same values in storage that nothing else can change.
  Tensor copied(ir::Builder& builder) const;
  /// Returns a sealed array that holds exactly the elements of this tensor, which must be uniform.
  ir::ArrayId shared_array(ir::Builder& builder) const;
  /// Runs setup so far, and returns the elements of this tensor, which must be uniform.
  std::vector<double> values(ir::Builder& builder) const;

 private:
  static Tensor filled(ir::Builder& builder, Shape shape, bool uniform, const Element& element);

  Shape shape_;
  std::vector<ir::Value> items_;  // Only a short tensor has these.
  Element lazy_;
  ir::Builder* builder_ = nullptr;  // Only a view of an array has this and the next two.
  std::optional<ir::ArrayId> array_;
  ir::Value offset_;
};

/// Turns numbers that the host worked out into uniform values, so that the code of the paths does not depend on them.
Tensor host_tensor(ir::Builder& builder, Shape shape, std::vector<double> values);
Tensor host_tensor(ir::Builder& builder, Shape shape, std::shared_ptr<const std::vector<double>> values);

/// Makes a vector of these numbers, or a matrix of these stored rows. There must be at least one item.
Tensor stack(ir::Builder& builder, const std::vector<Tensor>& items);
Shape stacked_shape(ir::Builder& builder, int count, Shape item);
/// Throws InputError for lengths that are not whole, not positive or past the limit.
Shape checked_shape(ir::Builder& builder, int rank, double rows, double columns);

/// Calls build(). If all that it reads is `uniform`, its code goes to setup and the result is uniform too.
Tensor built_where_possible(ir::Builder& builder, bool uniform, const std::function<Tensor()>& build);

/// Emits `then` if the flag is 1, else `otherwise`, broadcast to one shape. The side not taken cannot draw or fail.
Tensor choose(ir::Builder& builder, ir::Value flag, const std::function<Tensor()>& then,
              const std::function<Tensor()>& otherwise);

/// Emits body(i) for i from 0 to count - 1: unrolled if the count is short, else as a loop.
void repeat(ir::Builder& builder, int count, const std::function<void(ir::Value i)>& body);

/// Emits body(row, column) for each element, by rows: unrolled if the shape is short, else as loops.
void for_each_element(ir::Builder& builder, Shape shape, const std::function<void(ir::Value, ir::Value)>& body);

/// Broadcasts the operands and applies f to each element. f must not draw; for draws use Tensor::generate.
Tensor elementwise(ir::Builder& builder, const std::vector<Tensor>& operands,
                   const std::function<ir::Value(const std::vector<ir::Value>&)>& f);

/// Emits next(... next(next(start, 0), 1) ..., count - 1), in setup if all that it reads is `uniform`.
ir::Value fold(ir::Builder& builder, int count, bool uniform, ir::Value start,
               const std::function<ir::Value(ir::Value so_far, ir::Value i)>& next);

/// Shows each element to whoever replays the path. The probe is given the tensor's shape.
void trace_elements(ir::Builder& builder, ir::Probe probe, const Tensor& values);

/// Holds a tensor that can be assigned to, in variables if it is short and else in an array.
class Place {
 public:
  Place() = default;
  Place(ir::Builder& builder, Shape shape);
  /// Makes a vector of variables, however long it is. Use at() and set() on it only with literal indices.
  static Place unrolled(ir::Builder& builder, int length);
  /// Makes a view of an array, from `offset` on.
  static Place in_array(ir::Builder& builder, Shape shape, ir::ArrayId array, int offset = 0);

  Shape shape() const { return shape_; }
  /// For a long place the result is a view, which later writes change.
  Tensor read() const;
  /// `value` is broadcast to the shape. Each of its elements may read only the same element of this place.
  void write(const Tensor& value) const;
  ir::Value at(ir::Value row, ir::Value column) const;
  void set(ir::Value row, ir::Value column, ir::Value value) const;
  /// Sets an element of a long vector by Builder::store_apart().
  void set_apart(ir::Value index, ir::Value value) const;
  /// Sets an element of a vector, or a row of a matrix.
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
