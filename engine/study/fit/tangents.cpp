#include "engine/study/fit/tangents.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "models/estimators/compose.hpp"
#include "models/estimators/sensitivities/differences.hpp"
#include "models/estimators/sensitivities/differentiate.hpp"
#include "models/estimators/sensitivities/reach.hpp"
#include "models/estimators/sensitivities/seeds.hpp"

namespace mcsim::fitting {
namespace {

bool are_paths_continuous(const Problem& problem, const estimators::MovedModels& models) {
  using estimators::Reach;
  std::vector<int> all(models.directions().size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<LoweredModel> neighbours;
  if (auto near = estimators::find_joint_neighbourhood(models, all)) neighbours = std::move(near->models);
  if (neighbours.empty()) return false;
  const estimators::Reaches reaches = estimators::find_reach(models.centre(), models.directions(), neighbours);
  return std::ranges::none_of(problem.sources(), [&](const Source& source) {
    if (source.scale) return true;
    if (source.kind != Source::Kind::Mean) return false;
    const std::size_t column = models.centre().outputs[source.entry].first_column + source.element;
    return has(reaches.columns[column], Reach::Host | Reach::Steps | Reach::Rough) || reaches.moves_given[column];
  });
}

}  // namespace

std::optional<Experiment> design_with_tangents(const Problem& problem, const Vector& x, ExperimentOptions options) {
  constexpr std::size_t kMostColumns = 10'000;
  Model model = problem.search_model_at(x);
  if (!model.derived.empty() || model.run.skip_failures) return {};
  model.sensitivities = sensitivities_of(model.fit.value());
  const estimators::MovedModels models(std::move(model), {});
  if (models.directions().size() != x.size() || !are_paths_continuous(problem, models)) return {};

  model = models.model_at({});
  model.sensitivities.clear();
  options.on_lowered = [&](LoweredModel& lowered) {
    lowered.program = estimators::with_seeds_marked(lowered, models.directions());
  };
  Experiment experiment = design_experiment(model, models.centre(), options);
  ir::Program& program = experiment.model.program;
  const int columns = program.columns;
  if (x.size() * columns > kMostColumns) return {};
  ir::Program differentiated = estimators::differentiate(program, models.directions());
  estimators::Composition path(std::move(program));
  path.run(0) = std::move(differentiated);
  for (int k = 0; k < std::ssize(x); ++k) {
    path.add_columns(columns, model.at, [&path, first = (k + 1) * columns](ir::Value i) {
      const ir::Value slope = path.recorded(0, whole_add(i, first));
      return select((!is_nan(path.recorded(0, i))) & is_finite(slope), slope, kMissing);
    });
  }
  program = path.finish();
  return experiment;
}

}  // namespace mcsim::fitting
