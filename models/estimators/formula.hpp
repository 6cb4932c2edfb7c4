// A static model whose inputs stand for estimates, as a function of those.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "models/ir/evaluator.hpp"
#include "models/ir/program.hpp"

namespace mcsim::estimators {

class Formula {
 public:
  /// Each input is one plain draw. `typical` has a value for each, at which the formula is likely to have one too.
  Formula(ir::Program program, std::vector<double> typical);
  Formula(const Formula&) = delete;

  /// Lists the inputs that a column may depend on.
  const std::vector<std::size_t>& inputs_of(int column) const { return inputs_[column]; }

  /// Takes the values of the inputs that inputs_of() lists. Gives a NaN if the formula fails there.
  double value(int column, std::span<const double> values) const;

 private:
  /// Notes in `steers` whether a NaN reached an operation that may not pass it on.
  ir::PathResult run(const ir::Evaluator& setup, const std::vector<double>& inputs, bool* steers = nullptr) const;
  bool find_own_inputs();

  ir::Program program_, unchecked_;
  ir::Evaluator checked_setup_{program_}, unchecked_setup_{unchecked_};
  std::vector<double> typical_;
  std::vector<std::size_t> input_of_site_;
  std::vector<std::vector<std::size_t>> inputs_;
  bool is_sparse_ = false;
};

}  // namespace mcsim::estimators
