#include "models/estimators/formula.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace mcsim::estimators {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

/// The tests for a NaN or an infinity decide only failures.
bool may_lose_nan(const ir::Statement& s) {
  const bool tests_finiteness = s.op == ir::Op::Less && std::isinf(s.operands[1].number);
  return s.kind == ir::Statement::Kind::Search || s.op == ir::Op::Index ||
         (s.op >= ir::Op::Less && s.op <= ir::Op::NotEqual && !tests_finiteness);
}

}  // namespace

Formula::Formula(ir::Program program, std::vector<double> typical)
    : program_(std::move(program)), typical_(std::move(typical)), input_of_site_(program_.sites.size()) {
  std::size_t next = 0;
  ir::for_each_statement(program_.init, [&](const ir::Statement& s) {
    if (s.kind == ir::Statement::Kind::Draw) input_of_site_[s.target] = next++;
  });
  checked_setup_.run_setup();
  is_sparse_ = program_.columns > 1 && find_own_inputs();
  if (is_sparse_) return;
  std::vector<std::size_t> all(typical_.size());
  std::iota(all.begin(), all.end(), 0);
  inputs_.assign(program_.columns, all);
}

// A run adds up the products of each two means that a value depends on, so the elements of a vector should not each
// depend on them all. If no input takes part in a choice, a NaN in its place shows just what it reaches.
bool Formula::find_own_inputs() {
  if (run(checked_setup_, typical_).failure) return false;
  unchecked_ = program_;
  ir::for_each_path_statement(unchecked_, [](ir::Statement& s) {
    if (s.kind == ir::Statement::Kind::Fail) s.operands[0] = {};
  });
  unchecked_setup_.run_setup();
  inputs_.resize(program_.columns);
  for (std::size_t input = 0; input < typical_.size(); ++input) {
    std::vector<double> values = typical_;
    values[input] = kUnknown;
    bool steers = false;
    const std::vector<double> columns = run(unchecked_setup_, values, &steers).columns;
    if (steers) return false;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (std::isnan(columns[column])) inputs_[column].push_back(input);
    }
  }
  return true;
}

ir::PathResult Formula::run(const ir::Evaluator& setup, const std::vector<double>& inputs, bool* steers) const {
  ir::Evaluator evaluator = setup;
  const auto is_nan = [&](ir::Operand operand) { return std::isnan(evaluator.value(operand)); };
  const auto alter = [&](const ir::Statement& s, double& result) {
    if (s.kind == ir::Statement::Kind::Draw) {
      result = inputs[input_of_site_[s.target]];
    } else if (steers != nullptr && may_lose_nan(s) && std::ranges::any_of(s.operands, is_nan)) {
      *steers = true;
    }
  };
  return evaluator.run_path(0, 0, {.alter = alter});
}

double Formula::value(int column, std::span<const double> values) const {
  std::vector<double> inputs = typical_;
  for (std::size_t i = 0; i < values.size(); ++i) inputs[inputs_[column][i]] = values[i];
  const ir::PathResult result = run(is_sparse_ ? unchecked_setup_ : checked_setup_, inputs);
  return result.failure ? kUnknown : result.columns[column];
}

}  // namespace mcsim::estimators
