// What `mcsim validate` found, as text.
#pragma once

#include <string>
#include <vector>

#include "engine/result/form.hpp"
#include "validation/check.hpp"

namespace mcsim::validation {

struct ScenarioReport {
  std::string file, name;
  Checks checks;
  std::string error;  ///< if the file could not be read or run
  double seconds = 0;
};

std::string to_table(const ScenarioReport& report);
/// One line that counts the verdicts.
std::string to_summary(const std::vector<ScenarioReport>& reports, double alpha);
/// Shows a form that writes what the JSON holds.
void write_reports(Form& form, const std::vector<ScenarioReport>& reports, double alpha);
std::string to_json(const std::vector<ScenarioReport>& reports, double alpha);
/// A test suite for each file. A weak check shows as skipped.
std::string to_junit(const std::vector<ScenarioReport>& reports);

}  // namespace mcsim::validation
