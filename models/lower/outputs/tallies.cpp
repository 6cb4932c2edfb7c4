#include "models/lower/outputs/tallies.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"

namespace mcsim {

using ir::Value;

void Tallies::prepare() {
  constexpr double kMaxBins = 1e7;
  double all_bins = 0;
  for (const Tally& tally : lowering_.model.tallies) {
    const Tensor range = lower_constant(tally.range, lowering_);
    if (range.shape() != Shape::vector(2) && range.shape() != Shape::matrix(2, 2)) {
      throw InputError(tally.range.at, "a tally's range is [low, high], or two of those for a map");
    }
    const std::vector<double> ends = range.values(lowering_.builder);
    const std::vector<double> counts = constant_list(tally.bins, lowering_, "bins");
    if (counts.size() != 1 && counts.size() != ends.size() / 2) {
      throw InputError(tally.bins.at, "bins is one number, or one for each range");
    }
    TallyLayout layout{tally.name};
    double bins = 1;
    for (std::size_t axis = 0; axis < ends.size() / 2; ++axis) {
      const double low = ends[2 * axis];
      const double high = ends[2 * axis + 1];
      const double count = counts[axis % counts.size()];
      if (!(low < high && std::isfinite(high - low))) {
        throw InputError(tally.range.at, fmt::format("a range is finite and rises, and this is [{}, {}]", low, high));
      }
      if (count < 1 || std::floor(count) != count) {
        throw InputError(tally.bins.at, fmt::format("bins must be a whole number above 0, not {}", count));
      }
      bins *= count;
      layout.axes.push_back({low, high, static_cast<int>(std::min(count, kMaxBins))});
    }
    all_bins += bins;
    if (all_bins > kMaxBins) {
      throw InputError(tally.bins.at,
                       fmt::format("the tallies have {:.0f} bins; the limit is {:.0f}", all_bins, kMaxBins));
    }
    lowering_.builder.program().tally_sizes.push_back(static_cast<int>(bins) + 1);
    layouts_.push_back(std::move(layout));
    ranges_.push_back(range);
    scored_.push_back(false);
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
    const bool is_point = numbers.empty() && axes.size() == 2 && value.shape() == Shape::vector(2);
    if (!value.is_scalar() && !is_point) {
      throw InputError(argument.at, fmt::format("tally() takes one position and one weight, and this is {}",
                                                describe(value.shape())));
    }
    for (int i = 0; i < value.shape().size(); ++i) numbers.push_back(value[i]);
  }
  if (numbers.size() == axes.size()) numbers.emplace_back(1);
  if (numbers.size() != axes.size() + 1) {
    throw InputError(statement.at, fmt::format("write tally({}, {}, weight)", statement.name,
                                               axes.size() == 2 ? "[x, y]" : "position"));
  }

  Value bin = 0;
  Value inside = 1;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Value x = numbers[i];
    const Value low = ranges_[index].at(static_cast<double>(i), 0);
    const Value high = ranges_[index].at(static_cast<double>(i), 1);
    const int bins = axes[i].bins;
    builder.fail_if(is_nan(x), "a tally's position is not a number", {{"", x}});
    inside = inside & (low <= x) & (x <= high);
    // Dividing last puts a whole position that lies on an edge into the bin that starts there.
    const Value place = compute(ir::Op::WholePart, {(x - low) * bins / (high - low)});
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
