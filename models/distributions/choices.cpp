// categorical and empirical choose among the elements of a vector or the rows of a matrix.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/distributions/forms.hpp"

namespace mcsim::distributions {
namespace {

/// Gives a number for each Whole index.
struct Column {
  Map at;
  bool is_uniform = true;
};

Column column_of(const Tensor& vector) {
  return {[=](Value i) { return vector[i]; }, vector.is_uniform()};
}

Value column_total(ir::Builder& builder, int count, const Column& column) {
  return fold(builder, count, column.is_uniform, 0.0, [&](Value sum, Value i) { return sum + column.at(i); });
}

/// Returns the weights, with 0 for the values outside the call's bounds.
Column within_bounds(const Call& call, int count, const Column& weights, const Column& values) {
  if (!call.is_truncated()) return weights;
  const Value lower = call.lower();
  const Value upper = call.upper();
  const auto masked = [=](Value i) {
    const Value value = values.at(i);
    return select((value < lower) | (value > upper), 0.0, weights.at(i));
  };
  Column kept = {masked, weights.is_uniform && values.is_uniform && lower.is_uniform() && upper.is_uniform()};
  call.require_mass(column_total(call.builder, count, kept) > 0.0);
  return kept;
}

/// Finds the least index at which the running sum of the weights reaches the share p of their total. The weight at that
/// index is never 0.
Value weighted_index(ir::Builder& builder, int count, const Column& weights, Value p) {
  const Value below_p = p * (1 - 0x1p-53);  // This is the largest double below p.
  if (weights.is_uniform) {
    const Tensor sums = running_sums(builder, count, true, weights.at);
    const Tensor shares = elementwise(builder, {sums, sums[count - 1]}, [](const auto& x) { return x[0] / x[1]; });
    return safe_index(builder.search(shares.shared_array(builder), below_p), count);
  }
  const Value target = below_p * column_total(builder, count, weights);
  const ir::Variable so_far = builder.variable();
  builder.set(so_far, 0.0);
  const Value index = fold(builder, count, false, 0.0, [&](Value chosen, Value i) {
    const Value before = builder.get(so_far);
    const Value weight = weights.at(i);
    builder.set(so_far, before + weight);
    return select((before <= target) & (weight > 0.0), i, chosen);
  });
  return safe_index(index, count);
}

/// Returns the indices of a uniform vector, from that of its least value to that of its greatest.
Map ascending_order(ir::Builder& builder, const Tensor& vector) {
  const std::vector<double> values = vector.values(builder);
  std::vector<double> order(values.size());
  std::iota(order.begin(), order.end(), 0.0);
  std::ranges::stable_sort(order, {}, [&](double i) {
    const double value = values[static_cast<std::size_t>(i)];
    return std::isnan(value) ? kInfinity : value;
  });
  const int count = vector.shape().size();
  const Tensor table = host_tensor(builder, vector.shape(), std::move(order));
  return [=](Value rank) { return safe_index(table[rank], count); };
}

/// Finds the least value x such that the values up to x hold the share p of the weights.
Value weighted_quantile(ir::Builder& builder, const Tensor& values, const Column& weights, Value p) {
  const int count = values.shape().size();
  if (values.is_uniform()) {
    const Map order = ascending_order(builder, values);
    const Column sorted = {[&](Value rank) { return weights.at(order(rank)); }, weights.is_uniform};
    return values[order(weighted_index(builder, count, sorted, p))];
  }
  const Value target = p * column_total(builder, count, weights);
  return fold(builder, count, false, kInfinity, [&](Value least, Value i) {
    const Value value = values[i];
    const Column up_to = {[&](Value j) { return select(values[j] <= value, weights.at(j), 0.0); }, false};
    return select((column_total(builder, count, up_to) >= target) & (weights.at(i) > 0.0), min(least, value), least);
  });
}

/// Checks and returns the argument that holds the items to choose from.
const Tensor& checked_items(const Call& call, std::string_view name, bool ranked) {
  const Tensor& items = call.tensor(name);
  if (items.is_scalar() || items.shape().size() == 0) {
    call.refuse(fmt::format("{} must be a vector or a matrix, not {}", name, describe(items.shape())));
  }
  if (items.shape().rank == 2 && call.is_truncated()) call.refuse("the rows of a matrix take no lower or upper");
  if (items.shape().rank == 2 && ranked) {
    call.refuse("the rows of a matrix have no quantile, so they cannot be correlated with other inputs");
  }
  return items;
}

Tensor item_at(ir::Builder& builder, const Tensor& items, Value index) {
  return items.shape().rank == 2 ? items.row(builder, index).copied(builder) : Tensor(items[index]);
}

Tensor weighted_item(const Call& call, const Tensor& items, const Column& weights, Value p, bool ranked) {
  const int count = items.shape().length();
  const Column kept = within_bounds(call, count, weights, column_of(items));
  if (ranked) return weighted_quantile(call.builder, items, kept, p);
  return item_at(call.builder, items, weighted_index(call.builder, count, kept, p));
}

Tensor choose_categorical(const Call& call, Tails at, bool ranked) {
  const auto [each, total] = checked_weights(call, "weights");
  call.builder.fail_if(!((total > 0.0) & (total < kInfinity)),
                       "categorical: the sum of the weights must be finite and above 0", {{"sum", total}});
  const Column weights = column_of(each);
  const int count = call.tensor("weights").shape().size();
  if (!call.has("values")) {
    return weighted_index(call.builder, count, within_bounds(call, count, weights, {std::identity()}), at.p);
  }
  const Tensor& values = checked_items(call, "values", ranked);
  if (values.shape().length() != count) {
    call.refuse(fmt::format("there are {} weights but {} values", count, values.shape().length()));
  }
  return weighted_item(call, values, weights, at.p, ranked);
}

Tensor choose_empirical(const Call& call, Tails at, bool ranked) {
  const Tensor& data = checked_items(call, "data", ranked);
  if (call.is_truncated() || (ranked && !data.is_uniform())) {
    return weighted_item(call, data, {[](Value) { return Value(1.0); }}, at.p, ranked);
  }
  const int count = data.shape().length();
  const Value rank = safe_index(ceil(at.p * count) - 1.0, count);
  return item_at(call.builder, data, ranked ? ascending_order(call.builder, data)(rank) : rank);
}

}  // namespace

Value share_of_items(const Call& call, const Map& counts) {
  const char* name = call.has("data") ? "data" : "values";
  Column weights{[](Value) { return Value(1.0); }}, items{std::identity()};
  if (call.has(name)) items = column_of(checked_items(call, name, false));
  if (call.has(name) && call.tensor(name).shape().rank == 2) call.refuse("the rows of a matrix have no cdf or density");
  if (call.has("weights")) weights = column_of(checked_weights(call, "weights").each);
  const int count = call.tensor(call.has("weights") ? "weights" : name).shape().size();
  if (call.has(name) && call.tensor(name).shape().size() != count)
    call.refuse("there must be one weight for each value");
  const Column kept = within_bounds(call, count, weights, items);
  const Column counted{[&](Value i) { return select(counts(items.at(i)), kept.at(i), 0.0); }, false};
  return column_total(call.builder, count, counted) / column_total(call.builder, count, kept);
}

Tensor running_sums(ir::Builder& builder, int count, bool uniform, const Map& term) {
  const Shape shape = Shape::vector(count);
  std::vector<Value> items;
  std::optional<ir::ArrayId> array;
  const auto emit = [&] {
    if (count > kShort) array = builder.array(count);
    fold(builder, count, false, 0.0, [&](Value before, Value i) {
      const Value sum = before + term(i);
      array ? builder.store(*array, i, sum) : items.push_back(sum);
      return sum;
    });
  };
  uniform ? builder.in_setup(emit) : emit();
  if (!array) return {shape, std::move(items)};
  if (uniform) builder.seal(*array);
  return Tensor::in_array(builder, shape, *array);
}

Weights checked_weights(const Call& call, std::string_view name) {
  const Tensor& weights = call.tensor(name);
  const int count = weights.shape().size();
  if (weights.shape().rank != 1 || count == 0) {
    call.refuse(fmt::format("{} must be a vector, not {}", name, describe(weights.shape())));
  }
  const Value least = fold(call.builder, count, weights.is_uniform(), kInfinity,
                           [&](Value so_far, Value i) { return min(so_far, weights[i]); });
  const Value total = column_total(call.builder, count, column_of(weights));
  call.builder.fail_if(!((least >= 0.0) | (least / abs(total) >= -kProbabilitySlack)),
                       fmt::format("{}: each element of {} must be at least 0", call.form->name, name),
                       {{"least", least}});
  const auto snapped = [](const auto& x) { return select(x[0] < 0.0, 0.0, x[0]); };
  return {elementwise(call.builder, {weights}, snapped).stored(call.builder), total};
}

std::vector<Form> choice_forms() {
  const Domain any = Domain::AnyTensor;
  return {
      {.name = "categorical", .parameters = {{"weights", any}, {"values", any, true}}, .choose = choose_categorical},
      {.name = "empirical", .parameters = {{"data", any}}, .choose = choose_empirical}};
}

}  // namespace mcsim::distributions
