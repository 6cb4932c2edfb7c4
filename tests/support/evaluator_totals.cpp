// What a back end must find for a program, by the scalar evaluator.
#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/random_program.hpp"

namespace mcsim::test {

std::vector<double> tally_scales_for(const ir::Program& program) {
  std::vector<double> scales;
  for (const int size : program.tally_sizes) scales.push_back(size % 2 == 0 ? 0x1p56 : 0x1p42);
  return scales;
}

Folds folds_for(const ir::Program& program, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto column = [&] { return static_cast<int>(random() % program.columns); };
  ir::Evaluator setup(program);
  setup.run_setup();
  Job pilot{program, setup, seed, tally_scales_for(program), true};
  for (int k = 0; k < 6; ++k) pilot.folds.sampled.push_back(column());
  const Samples samples = evaluator_totals(pilot, {0, 40}).samples;
  Folds folds;
  for (std::size_t k = 0; k < samples.columns.size(); ++k) {
    SketchGoal goal = {.probabilities = {0.01, 0.5, 0.9}, .sketches = k == 0 ? 1 : 10'000};
    if (k % 3 == 1) goal.histogram.emplace();
    folds.sketches.push_back({pilot.folds.sampled[k], plan_sketch(samples.columns[k], goal)});
    folds.pairs.push_back({column(), column()});
  }
  if (seed % 3 != 0) folds.sampled = {column(), column()};
  return folds;
}

Totals evaluator_totals(const Job& job, PathRange range) {
  struct Score {
    int tally, bin;
    double weight;
  };
  const ir::Program& program = job.program;
  Totals totals{.paths = range.count};
  totals.columns.resize(program.columns);
  for (const int size : program.tally_sizes) {
    totals.tallies.push_back({std::vector<Int128>(std::size_t{kTallyBatches} * size)});
  }
  ir::Evaluator evaluator = job.setup;
  const Folds& folds = job.folds;
  totals.pairs.resize(folds.pairs.size());
  totals.samples.columns.resize(folds.sampled.size());
  std::vector<std::vector<double>> sketched(folds.sketches.size()), batches(sketched.size());
  std::vector<Score> scores;
  const ir::PathObserver observer{.tally = [&](int t, int bin, double weight) { scores.push_back({t, bin, weight}); }};
  for (std::uint64_t path = range.first; path < range.first + range.count; ++path) {
    scores.clear();
    const ir::PathResult result = evaluator.run_path(job.seed, path, observer);
    for (std::size_t i = 0; i < folds.sampled.size(); ++i) {
      totals.samples.columns[i].push_back(result.failure ? NAN : result.columns[folds.sampled[i]]);
    }
    if (result.failure) {
      if (!folds.sampled.empty()) totals.samples.failed.push_back(path);
      ++totals.failed_paths;
      if (!totals.first_failed) totals.first_failed = path;
      continue;
    }
    totals.steps += std::max<std::uint64_t>(result.steps, 1);
    for (int column = 0; column < program.columns; ++column) totals.columns[column].add(result.columns[column]);
    for (std::size_t i = 0; i < folds.pairs.size(); ++i) {
      totals.pairs[i].add(result.columns[folds.pairs[i].first], result.columns[folds.pairs[i].second]);
    }
    for (std::size_t i = 0; i < sketched.size(); ++i) {
      const Folds::Sketched& fold = folds.sketches[i];
      sketched[i].push_back(result.columns[fold.column]);
      if (fold.batch_column >= 0) batches[i].push_back(result.columns[fold.batch_column]);
    }
    for (const auto& [tally, bin, weight] : scores) {
      const auto batch = static_cast<int>(path / 2 % kTallyBatches);
      totals.tallies[tally].add({batch, bin, weight}, program.tally_sizes[tally], job.tally_scales[tally]);
    }
  }
  for (std::size_t i = 0; i < sketched.size(); ++i)
    totals.sketches.push_back(sketch_of(folds.sketches[i].plan, sketched[i], batches[i]));
  return totals;
}

}  // namespace mcsim::test
