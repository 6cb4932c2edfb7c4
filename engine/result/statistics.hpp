// The estimates beside the means that have sensitivities: derived values, quantiles and tail means.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "engine/result/result.hpp"

namespace mcsim {

/// It refers to a part of a Result, or of a const one.
template <class Whole>
struct StatisticView {
  using Sensitivities = std::vector<SensitivityEstimate>;

  /// Gives a derived value's name, or a text such as "loss at 2, tail mean 0.99".
  std::string label() const {
    if (kind == nullptr) return excerpt(name);
    return fmt::format("{}{}, {} {}", excerpt(name), time == time ? fmt::format(" at {:.10g}", time) : "", kind, p);
  }

  const std::string& name;
  std::uint64_t count;
  std::array<double, 2> ci;
  std::conditional_t<std::is_const_v<Whole>, const Sensitivities, Sensitivities>& sensitivities;
  const char* kind = nullptr;
  double p = kMissing, time = kMissing;
  std::size_t index = 0, times = 1;  ///< It is at this one of so many times of its output.
};

/// Lists the derived values, and then for each column its quantiles, tail means and lower tail means.
template <class Whole>
std::vector<StatisticView<Whole>> statistics_of(Whole& result) {
  std::vector<StatisticView<Whole>> all;
  all.reserve(result.derived.size());
  for (auto& value : result.derived)
    all.push_back({value.name, value.estimate.count, value.estimate.ci, value.sensitivities});
  for (auto& output : result.outputs) {
    for (std::size_t i = 0; i < output.details.size(); ++i) {
      auto& details = output.details[i];
      for (const auto& [kind, list] :
           {std::pair("quantile", &details.quantiles), std::pair("tail mean", &details.tail_means),
            std::pair("lower tail mean", &details.lower_tail_means)}) {
        for (auto& level : *list) {
          all.push_back({output.name, output.estimates[i].count, level.ci, level.sensitivities, kind, level.p,
                         output.times.empty() ? kMissing : output.times[i], i, output.details.size()});
        }
      }
    }
  }
  return all;
}

}  // namespace mcsim
