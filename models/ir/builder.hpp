// Emits a Program, statement by statement.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/ir/evaluator.hpp"
#include "models/ir/value.hpp"

namespace mcsim::ir {

inline constexpr int kMaxStatements = 1'000'000;
[[noreturn]] void throw_too_large(const Position& at);

enum class Variable : int {};
enum class ArrayId : int {};
enum class Label : int {};

/// A value to show, as "label = value", when a path fails. With no label it only leads to the cause of a NaN.
struct Witness {
  std::string label;
  Value value;
};

class Builder {
 public:
  using Emit = std::function<void()>;

  /// Starts in setup.
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Program& program() { return program_; }

  /// Gives a position to the statements that are emitted while it lives.
  class At {
   public:
    At(Builder& builder, const Position& at);
    At(Builder& builder, int origin);
    At(const At&) = delete;
    At& operator=(const At&) = delete;
    ~At() { builder_.origin_ = outer_; }

   private:
    Builder& builder_;
    int outer_;
  };
  const Position& position() const { return program_.origins[origin_].at; }

  // Where statements go.

  /// To the end of `block`, which the paths run. It may be one of the program's, or be spliced into one later.
  void in_path(Block& block, const Emit& emit);
  /// To the top level of setup, so that the values are uniform.
  void in_setup(const Emit& emit);
  bool is_in_setup() const { return in_setup_; }
  /// To a new block, for append() or for a statement that is emitted next.
  Block capture(const Emit& emit);
  void append(Block block);
  /// Emits a statement as it stands, and gives it a result of this type if there is one.
  Value emit(Statement statement, std::optional<Type> result = {});

  // Values.

  Value compute(Op op, std::span<const Value> operands);
  /// A uniform value that the code of the paths must not depend on, even if it is given as a literal.
  Value parameter(Value value);
  Value step_index();
  Value path_index();
  /// Of a uniform value, now. Runs setup as far as it has been emitted.
  double value_of(Value value);
  /// Runs the rest of setup, so that its failures are found. Throws InputError.
  void finish_setup() { evaluator_.run_setup(); }
  /// Of a shared array that is complete, now.
  std::span<const double> values_of(ArrayId array);
  /// What value_of() and values_of() were asked, in order, apart from literals and data.
  std::vector<Observation>& observations() { return observations_; }

  // Storage. What is made in setup belongs to setup.

  Variable variable(Type type = Type::Real);
  /// Makes a variable, and sets it here.
  Variable started_at(Value value, Type type = Type::Real);
  Value get(Variable variable);
  void set(Variable variable, Value value);
  ArrayId array(int size);
  ArrayId data(std::shared_ptr<const std::vector<double>> values);
  /// Says that a shared array is complete, so that its element at a uniform index is uniform.
  void seal(ArrayId array);
  bool is_sealed(ArrayId array) const { return sealed_[static_cast<int>(array)]; }
  Value load(ArrayId array, Value index);
  void store(ArrayId array, Value index, Value value);
  /// Also promises that no other turn of the innermost loop reads or writes the element.
  void store_apart(ArrayId array, Value index, Value value);
  /// How many values of a sorted, sealed array are at most x.
  Value search(ArrayId array, Value x);

  // Control.

  void branch(Value flag, const Emit& then, const Emit& otherwise = {});
  /// `then` if the flag is 1, else `otherwise`. The side not taken cannot draw or fail; cheap sides become a select.
  Value choose(Value flag, const std::function<Value()>& then, const std::function<Value()>& otherwise);
  std::vector<Value> choose_all(Value flag, const std::function<std::vector<Value>()>& then,
                                const std::function<std::vector<Value>()>& otherwise);
  void loop(Value count, const std::function<void(Value turn, Label)>& body);
  /// A block that leave() can jump out of.
  void once(const std::function<void(Label)>& body);
  void leave(Label label);

  // Effects.

  int site(Site site);
  Value draw(Law law, int site, Value step, Value visit, std::span<const Value> arguments = {});
  /// In setup, a failure is an InputError.
  void fail_if(Value flag, std::string message, const std::vector<Witness>& witnesses = {});
  /// Likewise, with the place and the message of cases[which].
  void fail_if(Value flag, std::shared_ptr<const std::vector<Origin>> cases, Value which,
               std::vector<Witness> witnesses = {});
  void record(Value column, Value value);
  void tally(int tally, Value bin, Value weight);
  int probe(Probe probe);
  void trace(int probe, std::span<const Value> values);

 private:
  void redirect(Block& block, bool in_setup, const Emit& emit);
  Value emit_pure(Statement statement, Type type, bool uniform);
  void speculate(Block block, Value flag);
  int new_temp(Type type, bool uniform);

  Program program_;
  Evaluator evaluator_{program_};
  Block* block_ = &program_.setup;
  bool in_setup_ = true;
  int origin_ = 0;
  Operand innermost_counter_;
  int statements_ = 0;
  std::vector<bool> sealed_;
  std::vector<Observation> observations_;
};

}  // namespace mcsim::ir
