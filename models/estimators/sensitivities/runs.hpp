// The runs that a path makes for its sensitivities: its own with tangents, moved ones, and one with a comparison
// turned.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "models/estimators/experiment.hpp"
#include "models/estimators/pilot.hpp"
#include "models/estimators/sensitivities/derivation.hpp"
#include "models/estimators/sensitivities/differentiate.hpp"
#include "models/estimators/sensitivities/survey.hpp"
#include "models/estimators/sensitivities/tangent_columns.hpp"

namespace mcsim::estimators {

struct SensitivityGrid {
  LowerOptions options;
  /// It ties a lowering's draws to those of the coarser grids.
  std::function<ir::Program(ir::Program)> follow;
};

class SensitivityRuns {
 public:
  SensitivityRuns(const MovedModels& models, const Survey& survey, const SensitivityGrid& grid, Composition& path);

  const MovedModels& models() const { return models_; }
  const Survey& survey() const { return survey_; }
  Composition& path() { return path_; }
  TangentColumns& tangent_columns() { return tangent_columns_; }

  /// Gives the values of the run with these shifts, or else their tangents along a direction.
  Term term_at(const MovedModels::Shifts& shifts, std::optional<int> tangent = {});
  /// Adds the runs and the tangents that the derivatives of these columns need.
  Derivation derive(const Request& request, const Route& route, const std::vector<int>& columns);
  /// Gives how far along their tangents the values near a level may move.
  double step_along_tangent(int direction, const DerivedPlan::Level& level);
  /// Tells whether the direction moves anything that the paths read.
  bool moves_paths(int direction) const { return !slopes_[direction].empty(); }

  /// Makes the programs, once all terms are known.
  void finish();

 private:
  struct Run {
    int index = 0;
    std::vector<int> tangents;
    std::map<int, int> places;  ///< It gives each direction's place among the tangents.
  };

  std::vector<Term> terms_of(const Request& request, const Route& route);
  ir::Program program_at(const MovedModels::Shifts& shifts) const;
  ir::Program own_program_at(const MovedModels::Shifts& shifts) const;
  bool is_from_host(int direction) const;
  std::optional<ir::Program> try_backwards(const std::vector<int>& tangents) const;
  std::vector<Direction> directions_of(const std::vector<int>& tangents) const;

  const MovedModels& models_;
  const Survey& survey_;
  const SensitivityGrid& grid_;
  Composition& path_;
  TangentColumns tangent_columns_{path_};
  ir::Program own_, own_block_;  // The second is the first as one block.
  std::vector<SetupSlopes> slopes_;
  std::map<MovedModels::Shifts, Run> runs_;
  std::set<int> wanted_;
  int turned_run_ = -1;
  std::optional<Pilot> pilot_of_tangents_;
};

}  // namespace mcsim::estimators
