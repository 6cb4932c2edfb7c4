#include "engine/result/result.hpp"

#include <fmt/core.h>

#include <span>
#include <string_view>

#include "base/hash.hpp"

namespace mcsim {
namespace {

std::string list_text(std::span<const double> values, std::span<const int> shape) {
  if (shape.empty()) return fmt::format("{}", values[0]);
  std::string items;
  for (int i = 0; i < shape[0]; ++i) {
    const std::size_t stride = values.size() / shape[0];
    items += (i > 0 ? ", " : "") + list_text(values.subspan(i * stride, stride), shape.subspan(1));
  }
  return "[" + items + "]";
}

}  // namespace

const char* version() { return MCSIM_VERSION; }

std::vector<double> edges_of(const TallyLayout::Axis& axis) {
  if (!axis.edges.empty()) return axis.edges;
  std::vector<double> edges(axis.bins + 1, axis.high);
  for (int i = 0; i < axis.bins; ++i) edges[i] = axis.low + (axis.high - axis.low) * i / axis.bins;
  return edges;
}

std::array<std::size_t, TallyLayout::kMostAxes> place_of(const TallyLayout& layout, std::size_t bin) {
  std::array<std::size_t, TallyLayout::kMostAxes> place{};
  for (std::size_t axis = layout.axes.size(); axis-- > 0; bin /= layout.axes[axis].bins) {
    place[axis] = bin % layout.axes[axis].bins;
  }
  return place;
}

bool is_long(const ParameterValue& parameter) {
  constexpr std::size_t kMostValuesStored = 1000;
  return !parameter.hash.empty() || parameter.values.size() > kMostValuesStored;
}

std::string hash_of(const ParameterValue& parameter) {
  if (!parameter.hash.empty()) return parameter.hash;
  return hash_text({reinterpret_cast<const char*>(parameter.values.data()), parameter.values.size() * sizeof(double)});
}

std::string value_text(const ParameterValue& parameter) {
  const bool is_lost = parameter.values.empty() && is_long(parameter);
  return is_lost ? value_json(parameter) : list_text(parameter.values, parameter.shape);
}

}  // namespace mcsim
