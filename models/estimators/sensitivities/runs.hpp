// The runs that a path makes for its sensitivities: its own with tangents, moved ones, and one with a comparison
// turned.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "models/estimators/sensitivities/differentiate.hpp"
#include "models/estimators/sensitivities/sensitivities.hpp"
#include "models/estimators/sensitivities/survey.hpp"

namespace mcsim::estimators {

/// It stands for weight * (column + offset) of a run.
struct Term {
  int run = 0, offset = 0;
  double weight = 0;
  double correction = 0;  ///< This part of the weight takes away the bias of the step's length.
};

class SensitivityRuns {
 public:
  SensitivityRuns(const MovedModels& models, const Survey& survey, const SensitivityGrid& grid, Composition& path);

  /// Gives the values of the run with these shifts, or else their tangents along a direction.
  Term term_at(const MovedModels::Shifts& shifts, std::optional<int> tangent = {});
  /// Says that the path's own run needs its tangents for these columns.
  void want_tangents(int first_column, int count);
  /// Run 0 has the distance to the nearest boundary in this column.
  int distance_column() const { return models_.centre().program.columns; }
  int turned_run() const { return turned_run_; }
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

  ir::Program program_at(const MovedModels::Shifts& shifts) const;
  ir::Program own_program_at(const MovedModels::Shifts& shifts) const;
  bool is_from_host(int direction) const;
  std::optional<ir::Program> try_backwards(const std::vector<int>& tangents) const;

  const MovedModels& models_;
  const Survey& survey_;
  const SensitivityGrid& grid_;
  Composition& path_;
  ir::Program own_, own_block_;  // The second is the first as one block.
  std::vector<SetupSlopes> slopes_;
  std::map<MovedModels::Shifts, Run> runs_;
  std::set<int> wanted_;
  int turned_run_ = -1;
};

}  // namespace mcsim::estimators
