// A result file, read back.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/result/sobol_indices.hpp"
#include "engine/result/sweep_result.hpp"

namespace mcsim {

/// What the file does not hold is a NaN: the `min` and `max` of a series, and the spread of a sensitivity.
struct StoredResult {
  Result run;  ///< of a sweep or of Sobol indices, all but the outputs. It warns of a digest that does not fit
  std::optional<SobolIndices> importance;
  std::optional<SweepResult> sweep;  ///< its points have no CSV rows
  std::vector<Result> points;        ///< one for each of the sweep's
  std::string digest, version;
  std::vector<std::pair<std::string, std::string>> parameter_texts;  ///< names and values, cut short
};

/// Throws InputError, which names `path` if there is one.
StoredResult read_result(std::string_view text, const std::string& path = {});

std::string to_table(const StoredResult& stored);
std::string to_csv(const StoredResult& stored);
/// Of the swept parameters, in their order.
std::vector<ParameterValue> swept_values(const SweepResult& sweep, const Result& point);

}  // namespace mcsim
