#include "models/lower/outputs/tallies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

namespace {

constexpr double kMaxBins = 1e7;

/// Gives the edges of each axis. The lists in a list may differ in length, which the rows of a matrix cannot.
std::vector<Tensor> lists_of_edges(const Expr& edges, Lowering& lowering) {
  std::vector<Tensor> lists;
  if (edges.kind == Expr::Kind::List && !edges.args.empty() && !lower_constant(edges.args[0], lowering).is_scalar()) {
    for (const Expr& list : edges.args) lists.push_back(lower_constant(list, lowering));
    return lists;
  }
  const Tensor all = lower_constant(edges, lowering);
  if (all.shape().rank < 2) return {all};
  for (int row = 0; row < all.shape().rows; ++row) lists.push_back(all.row(lowering.builder, row));
  return lists;
}

}  // namespace

void Tallies::prepare() {
  double all_bins = 0;
  for (const Tally& tally : lowering_.model.tallies) {
    layouts_.push_back({tally.name});
    bounds_.emplace_back();
    scored_.push_back(false);
    tally.edges ? add_uneven_axes(*tally.edges) : add_even_axes(tally.range.value(), tally.bins.value());
    double bins = 1;
    for (const TallyLayout::Axis& axis : layouts_.back().axes) bins *= axis.bins;
    all_bins += bins;
    if (all_bins > kMaxBins) {
      throw InputError(tally.edges ? tally.edges->at : tally.bins->at,
                       fmt::format("the tallies have {:.0f} bins; the limit is {:.0f}", all_bins, kMaxBins));
    }
    lowering_.builder.program().tally_sizes.push_back(static_cast<int>(bins) + 1);
  }
}

void Tallies::add_even_axes(const Expr& ranges, const Expr& bins) {
  const Tensor range = lower_constant(ranges, lowering_);
  const Shape shape = range.shape();
  if (shape != Shape::vector(2) && shape != Shape::matrix(2, 2) && shape != Shape::matrix(3, 2)) {
    throw InputError(ranges.at, "a tally's range is [low, high], or two or three of those");
  }
  const std::vector<double> ends = range.values(lowering_.builder);
  const std::vector<double> counts = constant_list(bins, lowering_, "bins");
  if (counts.size() != 1 && counts.size() != ends.size() / 2) {
    throw InputError(bins.at, "bins is one number, or one for each range");
  }
  for (std::size_t axis = 0; axis < ends.size() / 2; ++axis) {
    const double low = ends[2 * axis];
    const double high = ends[2 * axis + 1];
    const double count = counts[axis % counts.size()];
    if (!(low < high && std::isfinite(high - low))) {
      throw InputError(ranges.at, fmt::format("a range is finite and rises, and this is [{}, {}]", low, high));
    }
    if (count < 1 || std::floor(count) != count) {
      throw InputError(bins.at, fmt::format("bins must be a whole number above 0, not {}", count));
    }
    if (count > kMaxBins) {
      throw InputError(bins.at, fmt::format("this range has {:.0f} bins; the limit is {:.0f}", count, kMaxBins));
    }
    layouts_.back().axes.push_back({low, high, static_cast<int>(count)});
    bounds_.back().push_back({range.at(static_cast<double>(axis), 0), range.at(static_cast<double>(axis), 1)});
  }
}

void Tallies::add_uneven_axes(const Expr& edges) {
  const std::vector<Tensor> lists = lists_of_edges(edges, lowering_);
  for (const Tensor& list : lists) {
    if (list.shape().rank != 1 || list.shape().size() < 2 || lists.size() > TallyLayout::kMostAxes) {
      throw InputError(edges.at, "a tally's edges are a list of two numbers or more, or two or three such lists");
    }
    const std::vector<double> values = list.values(lowering_.builder);
    const auto fault = std::ranges::adjacent_find(values, [](double a, double b) { return !(a < b); });
    if (fault != values.end()) {
      throw InputError(edges.at, fmt::format("a tally's edges must rise, and {} follows {}", fault[1], fault[0]));
    }
    if (!std::isfinite(values.back() - values.front())) throw InputError(edges.at, "a tally's edges must be finite");
    const int bins = list.shape().size() - 1;
    layouts_.back().axes.push_back({values.front(), values.back(), bins, values});
    bounds_.back().push_back({list[0], list[bins], list.shared_array(lowering_.builder)});
  }
}

void Tallies::score(const Stmt& statement, const Context& context) {
  ir::Builder& builder = lowering_.builder;
  if (!lowering_.names.is(statement.name, Names::Kind::Tally)) {
    const std::string near = did_you_mean(statement.name, lowering_.names.all({Names::Kind::Tally}));
    throw InputError(statement.at, fmt::format("unknown tally '{}'", statement.name),
                     near.empty() ? "declare it under tallies" : near);
  }
  if (context.no_draws != nullptr)
    throw InputError(statement.at, fmt::format("tally() cannot stand in {}", context.no_draws));
  const int index = lowering_.names.find(statement.name)->index;
  const std::vector<TallyLayout::Axis>& axes = layouts_[index].axes;
  scored_[index] = true;

  std::vector<Value> numbers;
  for (const Expr& argument : statement.exprs) {
    const Tensor value = lower_expression(argument, context);
    const bool is_point =
        numbers.empty() && axes.size() > 1 && value.shape() == Shape::vector(static_cast<int>(axes.size()));
    if (!value.is_scalar() && !is_point) {
      throw InputError(argument.at, fmt::format("tally() takes one position and one weight, and this is {}",
                                                describe(value.shape())));
    }
    for (int i = 0; i < value.shape().size(); ++i) numbers.push_back(value[i]);
  }
  if (numbers.size() == axes.size()) numbers.emplace_back(1);
  if (numbers.size() != axes.size() + 1) {
    constexpr const char* kPositions[] = {"position", "[x, y]", "[x, y, z]"};
    throw InputError(statement.at,
                     fmt::format("write tally({}, {}, weight)", statement.name, kPositions[axes.size() - 1]));
  }

  Value bin = 0;
  Value inside = 1;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Value x = numbers[i];
    const auto& [low, high, edges] = bounds_[index][i];
    const int bins = axes[i].bins;
    builder.fail_if(is_nan(x), "a tally's position is not a number", {{"", x}});
    inside = inside & (low <= x) & (x <= high);
    // Dividing last puts a whole position that lies on an edge into the bin that starts there.
    const Value place = edges ? whole_subtract(builder.search(*edges, select(x > low, x, low)), 1)
                              : compute(ir::Op::WholePart, {(x - low) * bins / (high - low)});
    bin = whole_add(whole_multiply(bin, bins), select(place < bins, place, bins - 1));
  }
  const Value weight = numbers.back();
  builder.fail_if(!is_finite(weight), "a tally's weight is not finite", {{"weight", weight}});
  builder.tally(index, select(inside, bin, builder.program().tally_sizes[index] - 1), weight);
}

std::vector<std::string> Tallies::warnings() const {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < layouts_.size(); ++i) {
    if (!scored_[i]) warnings.push_back(fmt::format("no statement scores the tally '{}'", layouts_[i].name));
  }
  return warnings;
}

}  // namespace mcsim
