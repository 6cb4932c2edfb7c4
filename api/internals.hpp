// What the library's own source and the Python extension need beyond the public header. It is not installed.
#pragma once

#include "mcsim/mcsim.hpp"

namespace mcsim::v1 {

/// A result as text. The last two are made when they are asked for.
struct Texts {
  std::string json;
  std::function<std::string()> csv, table;
};

struct Internals {
  static Result result(Texts texts, Samples samples = {});

  /// Puts numbers where the scenario's text has a stand-in, and leaves its sweep alone. `shape` has 1 or 2 extents.
  /// `place` is {"parameters", name} or {"tables", name, "x" or "y" or "z"}.
  static void fill_in(Scenario& scenario, const std::vector<std::string>& place, std::vector<double> values,
                      const std::vector<std::size_t>& shape);

  /// For a cell of a notebook.
  static std::string html_fragment(std::string_view json);

  /// Whether a GPU that a run no longer needed is still starting, so that static destructors must not run.
  static bool is_gpu_starting();
};

}  // namespace mcsim::v1
