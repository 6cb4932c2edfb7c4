#include "models/estimators/sensitivities/derivation.hpp"

#include <fmt/core.h>

#include <span>

#include "models/estimators/sensitivities/boundaries.hpp"

namespace mcsim::estimators {

using ir::Value;

// The weights of several terms add up to 0, so the sum can be of changes, and is exactly 0 where nothing changes.
Value Derivation::emit(Composition& path, double Term::*weight, const Reading& read) const {
  const bool is_estimate = weight == &Term::weight;
  const Value first = read(terms[0].run, terms[0].offset);
  Value sum = terms.size() == 1 && is_estimate ? first : 0.0;
  for (const Term& term : std::span(terms).subspan(1))
    sum = fma(path.builder().parameter(term.*weight), read(term.run, term.offset) - first, sum);
  if (turned_run < 0) return sum;
  const BoundaryWeights weights = weights_at(path.recorded(0, distance_column));
  const Value jump = read(0, 0) - read(turned_run, 0), speed = path.recorded(0, distance_column + terms[0].offset);
  const Value counts = (path.recorded(turned_run, distance_column) > 0) & (abs(jump) > 0);
  return sum + select(counts, (is_estimate ? weights.estimate : weights.correction) * jump * speed, 0);
}

std::string message_of_infinite_derivative(const std::string& key) {
  return fmt::format("this output's derivative by {} is not finite", key);
}

Value checked_derivative(ir::Builder& builder, Value counted, Value derivative, const std::string& key) {
  builder.fail_if(counted & !is_finite(derivative), message_of_infinite_derivative(key), {{"derivative", derivative}});
  return derivative;
}

}  // namespace mcsim::estimators
