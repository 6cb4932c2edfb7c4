#include "engine/study/sweep/sweep_points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "base/readable.hpp"
#include "base/text.hpp"
#include "engine/run/run_context.hpp"
#include "models/estimators/sobol_directions.hpp"
#include "models/lower/language/expression.hpp"
#include "models/lower/lowering.hpp"
#include "rng/sobol.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMostRanges = 100;

void require_few_points(double size, const Position& at) {
  if (size <= kMaxSweepPoints) return;
  const std::string count = size < 1e18 ? with_separators(static_cast<std::uint64_t>(size)) : fmt::format("{:g}", size);
  throw InputError(at,
                   fmt::format("this sweep has {} points; the limit is {}", count, with_separators(kMaxSweepPoints)),
                   "'design: sobol' covers many parameters with few points");
}

Numbers& numbers_of(std::vector<Parameter>& parameters, const std::string& name) {
  return std::ranges::find(parameters, name, &Named::name)->value;
}

ParameterValue evaluated(const Tensor& tensor, Lowering& lowering, const Named& name) {
  ParameterValue value{name.name, tensor.shape().extents(), tensor.values(lowering.builder)};
  if (std::ranges::any_of(value.values, [](double x) { return std::isnan(x); })) {
    throw InputError(name.at, fmt::format("the sweep gives '{}' a value that is not a number", name.name));
  }
  return value;
}

/// A grid's values and a design's ranges are worked out once, so they cannot follow another swept parameter.
ParameterValue evaluated_at_base(const Definition& entry, const Model& base, const std::vector<std::string>& swept) {
  Lowering lowering(base, {});
  const ir::Builder::At at(lowering.builder, entry.at);
  ParameterValue value = evaluated(lower_constant(entry.value, lowering), lowering, entry);
  for (const std::string& name : swept) {
    if (name == entry.name || !lowering.names.reached_by(entry.value).contains(name)) continue;
    throw InputError(entry.at,
                     fmt::format("the sweep's values for '{}' depend on '{}', which it also varies", entry.name, name),
                     "sweep their ratio as a parameter of its own, and derive this one from it");
  }
  return value;
}

/// A NaN if it has none. That is the point's own fault, which its run will name.
ParameterValue value_in(const Model& model, const std::string& name) {
  const auto entry = std::ranges::find(model.parameters, name, &Named::name);
  try {
    Lowering lowering(model, {});
    return evaluated(lowering.globals.parameter(static_cast<int>(entry - model.parameters.begin())), lowering, *entry);
  } catch (const InputError&) {
    return {name, {}, {rng::not_a_number()}};
  }
}

Expr literal_of(std::span<const double> values, std::span<const int> shape, const Position& at) {
  if (shape.empty()) return {.at = at, .number = values[0]};
  Expr list{.kind = Expr::Kind::List, .at = at};
  for (int i = 0; i < shape[0]; ++i) {
    const std::size_t stride = values.size() / shape[0];
    list.args.push_back(literal_of(values.subspan(i * stride, stride), shape.subspan(1), at));
  }
  return list;
}

/// Gives the function for one coordinate of a point, in (0, 1): of scrambled Sobol points, or of a Latin hypercube.
std::function<double(std::uint64_t)> design_coordinate(Sweep::Design design, std::uint64_t size, int dimension,
                                                       std::uint64_t seed) {
  const auto key = static_cast<double>(ir::site_key(seed, "sweep") >> 12);
  if (design == Sweep::Design::LatinHypercube) {
    return [=, count = static_cast<double>(size)](std::uint64_t i) {
      const double jitter = rng::uniform(rng::keyed_hash(rng::coordinate_key(key, 1, dimension), i) >> 12);
      return (rng::permuted_index(static_cast<double>(i), count, key, 0, dimension) + jitter) / count;
    };
  }
  return [=, directions = estimators::sobol_directions(dimension)](std::uint64_t i) {
    std::uint64_t digits = 0;
    for (std::uint64_t rest = i; rest != 0; rest &= rest - 1) digits ^= directions[std::countr_zero(rest)];
    return rng::owen_scramble(static_cast<double>(digits), key, 0, dimension);
  };
}

std::uint64_t seed_of(const Model& model) {
  if (!model.run.seed_expression) return model.run.seed.value_or(0);
  Lowering lowering(model, {});
  return static_cast<std::uint64_t>(constant_whole(*model.run.seed_expression, lowering, "seed", 0, 0x1p53));
}

}  // namespace

SweepPoints::SweepPoints(const Model& model, std::optional<std::uint64_t> seed)
    : base_(model), seed_(seed ? *seed : seed_of(model)) {
  const Sweep& sweep = *model.sweep;
  base_.sweep.reset();
  for (Parameter& parameter : base_.parameters) {
    std::optional<Data>& data = parameter.value.data;
    const ParameterValue value{.values = data ? *data->values : std::vector<double>()};
    if (data && is_long(value)) data->hash = hash_of(value);
  }
  for (const Named& name : sweep.grid) add_name(name);
  for (const Named& name : sweep.columns) add_name(name);
  for (const Named& name : sweep.ranges) {
    if (!name.name.empty()) add_name(name);
  }
  for (const std::vector<Definition>& point : sweep.points) {
    for (const Named& name : point) add_name(name);
  }
  if (names_.empty()) throw InputError(sweep.at, "this sweep varies no parameter", "write grid: {K: [90, 100, 110]}");

  if (!sweep.grid.empty()) lay_out_grid(sweep);
  if (!sweep.points.empty()) lay_out_list(sweep);
  if (sweep.design) lay_out_design(sweep);
  for (const Parameter& column : sweep.columns) {
    size_ = column.value.data->values->size();
    require_few_points(static_cast<double>(size_), sweep.at);
    axes_.push_back(
        {.count = size_, .number = [values = column.value.data->values](std::uint64_t i) { return (*values)[i]; }});
  }
}

void SweepPoints::add_name(const Named& name) {
  if (std::ranges::count(names_, name.name) > 0) return;
  names_.push_back(name.name);
  std::vector<std::string> known;
  for (const Parameter& parameter : base_.parameters) known.push_back(parameter.name);
  if (std::ranges::count(known, name.name) > 0) return;
  const std::string nearest = did_you_mean(name.name, known);
  throw InputError(name.at, fmt::format("the sweep varies '{}', which is not a parameter", excerpt(name.name)),
                   nearest.empty() ? "give it a base value under 'parameters'" : nearest);
}

void SweepPoints::lay_out_grid(const Sweep& sweep) {
  double size = 1;
  for (const Definition& entry : sweep.grid) {
    ParameterValue list = evaluated_at_base(entry, base_, names_);
    if (list.values.empty()) throw InputError(entry.at, fmt::format("the sweep has no value for '{}'", entry.name));
    Axis& axis = axes_.emplace_back();
    axis.count = list.shape.empty() ? 1 : list.shape[0];
    size *= static_cast<double>(axis.count);
    if (list.shape.size() < 2) {
      axis.number = [values = std::move(list.values)](std::uint64_t i) { return values[i]; };
      continue;
    }
    for (auto row = list.values.begin(); row != list.values.end(); row += list.shape[1]) {
      axis.others.push_back({entry.name, {list.shape[1]}, {row, row + list.shape[1]}});
    }
  }
  require_few_points(size, sweep.at);
  size_ = 1;
  for (std::size_t i = axes_.size(); i-- > 0;) {
    axes_[i].stride = size_;
    size_ *= axes_[i].count;
  }
}

void SweepPoints::lay_out_list(const Sweep& sweep) {
  size_ = sweep.points.size();
  axes_.assign(names_.size(), {.count = size_});
  listed_ = sweep.points;
  for (std::uint64_t point = 0; point < size_; ++point) {
    const Model model = model_at(point);
    for (std::size_t i = 0; i < names_.size(); ++i) axes_[i].others.push_back(value_in(model, names_[i]));
  }
}

void SweepPoints::lay_out_design(const Sweep& sweep) {
  Lowering lowering(base_, {});
  const double size = constant_whole(*sweep.size, lowering, "the size of a sweep", 1, 1e300);
  require_few_points(size, sweep.size->at);
  size_ = static_cast<std::uint64_t>(size);
  if (sweep.ranges.size() > kMostRanges) {
    throw InputError(sweep.at, fmt::format("this sweep has {} ranges; the limit is {}", names_.size(), kMostRanges));
  }
  for (const Definition& entry : sweep.ranges) {
    if (entry.name.empty()) continue;
    const auto dimension = static_cast<int>(&entry - sweep.ranges.data());
    const ParameterValue range = evaluated_at_base(entry, base_, names_);
    const std::vector<double>& ends = range.values;
    if (range.shape != std::vector{2} || ends[0] > ends[1] || !std::isfinite(ends[1] - ends[0])) {
      throw InputError(entry.at, fmt::format("the sweep's range for '{}' must be [low, high], and it is {}", entry.name,
                                             excerpt(value_text(range))));
    }
    const auto coordinate = design_coordinate(*sweep.design, size_, dimension, seed_);
    const auto number = [=](std::uint64_t i) {
      return std::min(ends[0] + coordinate(i) * (ends[1] - ends[0]), ends[1]);
    };
    axes_.push_back({.count = size_, .number = number});
  }
}

std::vector<ParameterValue> SweepPoints::values_at(std::uint64_t point) const {
  std::vector<ParameterValue> values;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    const std::uint64_t place = point / axis.stride % axis.count;
    values.push_back(axis.others.empty() ? ParameterValue{names_[i], {}, {axis.number(place)}} : axis.others[place]);
  }
  return values;
}

std::vector<Parameter> SweepPoints::parameters_at(std::uint64_t point) const {
  std::vector<Parameter> parameters = base_.parameters;
  if (!listed_.empty()) {
    for (const Definition& entry : listed_[point]) numbers_of(parameters, entry.name) = {entry.value, std::nullopt};
    return parameters;
  }
  for (const ParameterValue& value : values_at(point)) {
    Numbers& numbers = numbers_of(parameters, value.name);
    numbers = {literal_of(value.values, value.shape, numbers.expr.at), std::nullopt};
  }
  return parameters;
}

Model SweepPoints::model_at(std::uint64_t point) const {
  Model model = base_;
  model.parameters = parameters_at(point);
  return model;
}

Model SweepPoints::sound_model() const {
  try {
    check_model(base_);
    return base_;
  } catch (const InputError&) {
    Model first = model_at(0);
    check_model(first);
    return first;
  }
}

bool leave_out_of_sweep(Model& model, const std::string& name) {
  if (!model.sweep) return false;
  std::size_t removed = 0;
  std::size_t left = 0;
  const auto remove_from = [&](auto& entries) {
    removed += std::erase_if(entries, [&](const Named& entry) { return entry.name == name; });
    left += entries.size();
  };
  remove_from(model.sweep->grid);
  remove_from(model.sweep->columns);
  // A range stays as a nameless gap, so that the others keep their coordinates.
  for (Definition& range : model.sweep->ranges) {
    if (range.name == name) {
      range.name.clear();
      ++removed;
    }
    left += range.name.empty() ? 0 : 1;
  }
  std::ranges::for_each(model.sweep->points, remove_from);
  if (removed > 0 && left == 0) model.sweep.reset();
  return removed > 0;
}

}  // namespace mcsim
