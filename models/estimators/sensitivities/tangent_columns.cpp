#include "models/estimators/sensitivities/tangent_columns.hpp"

#include <limits>
#include <memory>
#include <utility>

#include "models/ir/tensor.hpp"

namespace mcsim::estimators {

using ir::Value;

int TangentColumns::add(List& list, int column, const Term& term, const Position& at, const std::string& key) {
  const int own = path_.reserve_columns(1);
  list.places.insert(list.places.end(), {1.0 * own, 1.0 * column, 1.0 * (column + term.offset)});
  list.failures.push_back({at, message_of_infinite_derivative(key)});
  return own;
}

int TangentColumns::add_derivative(int column, const Term& term, const Position& at, const std::string& key) {
  return add(derivatives_[term.run], column, term, at, key);
}

int TangentColumns::add_moved_copy(int column, const Term& term, double step, const Position& at,
                                   const std::string& key) {
  copies_[term.run].steps.push_back(step);
  return add(copies_[term.run], column, term, at, key);
}

void TangentColumns::finish() {
  for (std::map<int, List>* lists : {&derivatives_, &copies_}) {
    for (auto& [run, list] : *lists) {
      const Position at = list.failures.front().at;
      path_.fill_columns(at, [&path = path_, run = run, list = std::move(list)] { emit(path, run, list); });
    }
  }
}

void TangentColumns::emit(Composition& path, int run, const List& list) {
  ir::Builder& out = path.builder();
  const auto count = static_cast<int>(list.failures.size());
  const auto failures = std::make_shared<const std::vector<ir::Origin>>(list.failures);
  const Tensor places = host_tensor(out, Shape::matrix(count, 3), list.places);
  const bool are_copies = !list.steps.empty();
  const Tensor steps = are_copies ? host_tensor(out, Shape::vector(count), list.steps) : Tensor();
  repeat(out, count, [&](Value i) {
    // A short list is written out, and the back ends do better with places that they know.
    const auto place = [&](int k) -> Value {
      if (i.is_literal()) return list.places[3 * static_cast<int>(i.operand().number) + k];
      return compute(ir::Op::WholePart, {places.at(i, k)});
    };
    const Value value = path.recorded(run, place(1)), tangent = path.recorded(run, place(2));
    const Value counted = !is_nan(value), result = are_copies ? fma(steps[i], tangent, value) : tangent;
    out.fail_if(counted & !is_finite(result), failures, i, {{"derivative", result}});
    out.record(place(0), are_copies ? result : select(counted, result, std::numeric_limits<double>::quiet_NaN()));
  });
}

}  // namespace mcsim::estimators
