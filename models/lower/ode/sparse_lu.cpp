#include "models/lower/ode/sparse_lu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <numeric>
#include <utility>

namespace mcsim {

using ir::Value;

namespace {

constexpr double kMostFactorCells = 2e6;
/// These are the rows of SparseLu::orders_.
constexpr double kForwards = 0, kBackwards = 1;

struct Elimination {
  std::vector<int> order;
  Pattern lower, upper;
  double products = 0;
};

std::vector<int> members(const boost::dynamic_bitset<>& set) {
  std::vector<int> list;
  for (std::size_t i = set.find_first(); i < set.size(); i = set.find_next(i)) list.push_back(static_cast<int>(i));
  return list;
}

/// Each pivot is the one whose row and column have the least product of lengths, which bounds the new entries.
Elimination plan_elimination(const Pattern& pattern, const Position& at) {
  const std::size_t size = pattern.size();
  std::vector<boost::dynamic_bitset<>> rows(size, boost::dynamic_bitset<>(size)), columns = rows;
  for (std::size_t i = 0; i < size; ++i) {
    for (const int j : pattern[i]) rows[i][j] = columns[j][i] = true;
  }
  const auto cost_of = [&](std::size_t i) {
    rows[i][i] = columns[i][i] = false;
    return rows[i].count() * columns[i].count();
  };
  std::vector<std::size_t> costs(size);
  for (std::size_t i = 0; i < size; ++i) costs[i] = cost_of(i);

  Elimination plan{{}, Pattern(size), Pattern(size)};
  std::vector<std::size_t> turn_of(size);
  for (double cells = 0; plan.order.size() < size;) {
    const auto pivot = static_cast<int>(std::ranges::min_element(costs) - costs.begin());
    plan.products += static_cast<double>(std::exchange(costs[pivot], size * size));
    turn_of[pivot] = plan.order.size();
    plan.order.push_back(pivot);
    const std::vector<int> below = members(columns[pivot]);
    const std::vector<int>& right = plan.upper[pivot] = members(rows[pivot]);
    for (const int i : below) {
      plan.lower[i].push_back(pivot);
      (rows[i] |= rows[pivot]).reset(pivot);
    }
    for (const int j : right) (columns[j] |= columns[pivot]).reset(pivot);
    for (const int i : members(rows[pivot] | columns[pivot])) costs[i] = cost_of(i);
    if ((cells += static_cast<double>(below.size() + right.size())) <= kMostFactorCells) continue;
    throw InputError(
        at,
        fmt::format("the equations are so closely coupled that the solver's matrix has over {:.0f} entries",
                    kMostFactorCells),
        "keep a total that many rates read, such as sum(I), in a state of its own");
  }
  for (std::vector<int>& row : plan.upper) std::ranges::sort(row, {}, [&](int j) { return turn_of[j]; });
  return plan;
}

}  // namespace

SparseLu::SparseLu(ir::Builder& builder, const Pattern& pattern, double most_written_out)
    : builder_(builder), size_(static_cast<int>(pattern.size())) {
  Elimination plan = plan_elimination(pattern, builder.position());
  const bool is_written_out = plan.products < most_written_out;
  lower_ = std::move(plan.lower);
  upper_ = std::move(plan.upper);
  lower_rows_ = IndexRows(builder, lower_, is_written_out);
  upper_rows_ = IndexRows(builder, upper_, is_written_out);
  orders_ = IndexRows(builder, {plan.order, {plan.order.rbegin(), plan.order.rend()}}, is_written_out);
  cells_ = Cells(builder, size_ + lower_rows_.places() + upper_rows_.places(), is_written_out);
  work_ = Cells(builder, size_, is_written_out);
}

int SparseLu::cell_of(int row, int column) const {
  if (row == column) return row;
  const auto place_in = [&](const std::vector<int>& list) {
    return static_cast<int>(std::ranges::find(list, column) - list.begin());
  };
  const int lower = place_in(lower_[row]);
  if (lower < std::ssize(lower_[row])) return size_ + lower_rows_.first_place(row) + lower;
  return size_ + lower_rows_.places() + upper_rows_.first_place(row) + place_in(upper_[row]);
}

void SparseLu::for_each_lower(Value row, const Visit& visit) const {
  lower_rows_.for_each(row, [&](Value column, Value place) { visit(column, whole_add(place, size_)); });
}

void SparseLu::for_each_upper(Value row, const Visit& visit) const {
  const int first = size_ + lower_rows_.places();
  upper_rows_.for_each(row, [&](Value column, Value place) { visit(column, whole_add(place, first)); });
}

const Cells& SparseLu::indexable(const Cells& x) const {
  if (cells_.is_written_out() || !x.is_written_out()) return x;
  x.for_each([&](Value i) { work_.set(i, x[i]); });
  return work_;
}

// Each row in turn is spread over the work vector, reduced by the rows above it, and gathered again. The diagonal
// keeps the reciprocals of the pivots.
void SparseLu::factor() const {
  orders_.for_each(kForwards, [&](Value row, Value) {
    const auto spread = [&](Value column, Value cell) { work_.set(column, cells_[cell]); };
    spread(row, row);
    for_each_lower(row, spread);
    for_each_upper(row, spread);
    for_each_lower(row, [&](Value above, Value cell) {
      const Value entry = work_[above];
      const Value multiple = entry * cells_[above];
      cells_.set(cell, multiple);
      for_each_upper(above, [&](Value column, Value other) {
        const Value taken = cells_[other];
        work_.set(column, fma(-multiple, taken, work_[column]));
      });
    });
    cells_.set(row, 1 / work_[row]);
    for_each_upper(row, [&](Value column, Value cell) { cells_.set(cell, work_[column]); });
  });
}

void SparseLu::solve(const Cells& x) const {
  const Cells& own = indexable(x);
  const ir::Variable rest = builder_.variable();
  const auto subtract = [&](Value column, Value cell) {
    const Value entry = -cells_[cell], factor = own[column];
    builder_.set(rest, fma(entry, factor, builder_.get(rest)));
  };
  orders_.for_each(kForwards, [&](Value row, Value) {
    builder_.set(rest, own[row]);
    for_each_lower(row, subtract);
    own.set(row, builder_.get(rest));
  });
  orders_.for_each(kBackwards, [&](Value row, Value) {
    builder_.set(rest, own[row]);
    for_each_upper(row, subtract);
    const Value reciprocal = cells_[row];
    own.set(row, builder_.get(rest) * reciprocal);
  });
  if (&own != &x) x.fill([&](Value i) { return own[i]; });
}

}  // namespace mcsim
