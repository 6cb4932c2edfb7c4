#include "validation/statistic_slopes.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "validation/derived.hpp"
#include "validation/levels.hpp"

namespace mcsim::validation {
namespace {

constexpr std::size_t kBatches = 16;

std::vector<double> statistics_in(std::span<const double> rows, const Model& model, const LoweredModel& lowered,
                                  const Result& result) {
  std::vector<double> values;
  for (const Derived& entry : model.derived) {
    for (const DerivedResult& element : jackknife_derived(model, lowered, entry, rows))
      values.push_back(element.estimate.mean);
  }
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    for (int column = lowered.outputs[i].first_column; const Details& asked : result.outputs[i].details) {
      std::vector<double> sample;
      for (std::size_t place = column++; place < rows.size(); place += lowered.program.columns) {
        if (!std::isnan(rows[place])) sample.push_back(rows[place]);
      }
      std::ranges::sort(sample);
      const Details found = sample_levels(sample, requests_of(asked), kDefaultConfidence);
      for (const auto* list : {&found.quantiles, &found.tail_means, &found.lower_tail_means}) {
        for (const LevelEstimate& level : *list) values.push_back(level.value);
      }
    }
  }
  return values;
}

/// Gives the differences of each batch, and last those of all the paths.
std::vector<std::vector<double>> differences_at(const std::vector<Corner>& corners, const MovedModels& models,
                                                const LoweredModel& lowered, const Result& result,
                                                const ReferenceJob& job) {
  std::vector<std::vector<double>> sums(kBatches + 1);
  for (const Corner& corner : corners) {
    const Model model = models.model_at(corner.shifts);
    const std::vector<double> rows = simulate(ReferenceModel(model, lowered), job).rows;
    const std::size_t size = job.paths / kBatches * lowered.program.columns;
    if (rows.size() < kBatches * size) throw InputError(model.at, "the run was cut short");
    for (std::size_t batch = 0; batch <= kBatches; ++batch) {
      const std::vector<double> values =
          statistics_in(batch < kBatches ? std::span(rows).subspan(batch * size, size) : rows, model, lowered, result);
      sums[batch].resize(values.size());
      for (std::size_t i = 0; i < values.size(); ++i) sums[batch][i] += corner.weight * values[i];
    }
  }
  return sums;
}

}  // namespace

std::vector<Slope> differences_of_statistics(const MovedModels& models, const LoweredModel& lowered,
                                             const Request& request, const Result& result, ReferenceJob job) try {
  constexpr std::uint64_t kMostValues = 20'000'000;
  job.sampled_paths = job.paths = std::min(job.paths, kMostValues / lowered.program.columns);
  const double share = 2 * first_share(models, lowered, request, job);
  const std::vector<Corner> corners = corners_of(models, request, share);
  const auto narrow = differences_at(corners, models, lowered, result, job);
  const auto wide =
      request.step ? narrow : differences_at(corners_of(models, request, 2 * share), models, lowered, result, job);
  std::vector<Slope> slopes;
  for (std::size_t i = 0; i < narrow[0].size(); ++i) {
    RunningSums batches;
    for (std::size_t batch = 0; batch < kBatches; ++batch) batches.add(narrow[batch][i]);
    Slope& slope = slopes.emplace_back(Slope{batches.summary(), std::abs(wide[kBatches][i] - narrow[kBatches][i]),
                                             static_cast<double>(corners.size()) * std::abs(corners[0].weight)});
    slope.values.mean = narrow[kBatches][i];
  }
  return slopes;
} catch (const PathError& failure) {
  throw InputError(request.at, "the reference simulator cannot take the sensitivity to " + request.key +
                                   ": with it moved, " + failure.what());
}

}  // namespace mcsim::validation
