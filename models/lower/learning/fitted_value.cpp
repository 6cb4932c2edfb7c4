#include "models/lower/learning/fitted_value.hpp"

#include <cstddef>

namespace mcsim {

using ir::Value;

ir::ArrayId learnt_array(ir::Builder& builder, const std::shared_ptr<const Learnt>& owner,
                         const std::vector<double>& numbers) {
  return builder.data({owner, &numbers});
}

Value fitted_value(ir::Builder& builder, const std::shared_ptr<const Learnt>& owner, const Regression& regression,
                   Value occasion, const std::vector<Value>& features) {
  if (regression.table.empty()) return 0;
  const Basis& basis = regression.basis;
  // A sensitivity may move the end past one more date than was learnt.
  const std::size_t occasions = regression.table.size() / regression.stride();
  Value cell = safe_index(occasion, static_cast<double>(occasions));
  for (const Basis::Split& split : basis.splits) {
    const Value level = min(compute(ir::Op::WholePart, {features[split.feature] - split.low}), split.count - 1);
    cell = whole_add(whole_multiply(cell, split.count), safe_index(level, split.count));
  }
  const Value row = whole_multiply(cell, basis.width());
  const ir::ArrayId table = learnt_array(builder, owner, regression.table);
  const auto entry = [&](Value first, int place) { return builder.load(table, whole_add(first, place)); };

  std::vector<Value> w;
  Value index = 0;
  for (int i = 0; i < basis.size(); ++i) {
    w.push_back(features[basis.features[i]] - entry(row, i));
    if (basis.has_index) index = fma(entry(row, basis.weights_at() + i), w[i], index);
  }
  w.push_back(index);
  Value sum = 0;
  for (int curve = 0; curve < basis.curves(); ++curve) {
    // A binary search counts the knots that are at most w.
    Value passed = 0;
    for (int stride = (basis.knots + 1) / 2; stride > 0; stride /= 2) {
      const Value knot = entry(passed.is(0) ? row : whole_add(row, passed), basis.knots_at(curve) + stride - 1);
      passed = select(w[curve] >= knot, whole_add(passed, stride), passed);
    }
    const Value piece = whole_add(row, whole_multiply(passed, 3));
    const auto coefficient = [&](int power) { return entry(piece, basis.pieces_at(curve) + power); };
    const Value value = fma(fma(coefficient(2), w[curve], coefficient(1)), w[curve], coefficient(0));
    sum = curve == 0 ? value : sum + value;
  }
  for (int place = basis.products_at(); const std::vector<int>& factors : basis.products) {
    Value product = w[factors[0]];
    for (std::size_t i = 1; i < factors.size(); ++i) product = product * w[factors[i]];
    sum = fma(entry(row, place++), product, sum);
  }
  return basis.has_range ? min(max(sum, entry(row, basis.range_at())), entry(row, basis.range_at() + 1)) : sum;
}

}  // namespace mcsim
