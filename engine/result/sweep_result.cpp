#include "engine/result/sweep_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/readable.hpp"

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

std::uint64_t SweepResult::failed_points() const {
  return std::ranges::count_if(points, [](const SweptPoint& point) { return !point.error.empty(); });
}

std::string count_of_points(std::uint64_t count) {
  return with_separators(count) + (count == 1 ? " point" : " points");
}

std::string value_text(const ParameterValue& value) { return list_text(value.values, value.shape); }

}  // namespace mcsim
