// The table of methods: which procedure answers a command for a given model.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/run/path_error.hpp"
#include "engine/run/procedure.hpp"

namespace mcsim {

/// `command` is "run", "fit" or "importance". The model and the options must outlive the procedure. Throws InputError.
std::unique_ptr<Procedure> make_procedure(std::string_view command, const Model& model, const RunOptions& options);

/// Runs the procedure to its end, and gives its result. Throws InputError, PathError and BackendError.
Findings run_to_end(Procedure& procedure, Execution earlier = {});
/// Gives the procedure's result once the loop has ended, with the time that this took added to the total.
Findings finish_timed(Procedure& procedure, Execution execution);

/// Runs a model at its base parameters, whether or not it has a sweep. Throws as run_to_end() does.
Result run(const Model& model, const RunOptions& options = {});

/// Gives the result of the whole run from the files of all its shards, in any order. Throws InputError.
Findings merge_shards(const std::vector<std::string>& paths);

}  // namespace mcsim
