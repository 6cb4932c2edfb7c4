// What the library's own source and the Python extension need beyond the public header. It is not installed.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/result/findings.hpp"
#include "mcsim/mcsim.hpp"
#include "models/syntax/model.hpp"
#include "validation/report.hpp"

namespace mcsim::v1 {

struct Scenario::State {
  Model model;
};

struct Internals {
  static Result result(Findings findings, Samples samples = {});
  /// Reads the text of a result file, which errors call `file`.
  static Result read(std::string text, const std::string& file);
  static const Findings& findings(const Result& result);

  /// Gives the text of a result that was read from one, or else nothing.
  static const std::string& stored_text(const Result& result);

  /// These do the work of Scenario::validate() and Scenario::importance(), and make no text.
  static validation::ScenarioReport validate(const Scenario& scenario, const Options& options, double alpha);
  static Result sobol_indices(const Scenario& scenario, const Options& options);

  /// Puts numbers where the scenario's text has a stand-in, and leaves its sweep alone. `shape` has 1 or 2 extents.
  /// `place` is {"parameters", name} or {"tables", name, "x" or "y" or "z"}.
  static void fill_in(Scenario& scenario, const std::vector<std::string>& place, std::vector<double> values,
                      const std::vector<std::size_t>& shape);

  /// Makes the report for a cell of a notebook.
  static std::string html_fragment(const Result& result);
};

}  // namespace mcsim::v1
