// The procedure for a model with decisions or conditional means. It learns them, and then hands over to the procedure
// that the command has for a model which knows them.
#pragma once

#include <memory>
#include <string_view>

#include "engine/run/procedure.hpp"

namespace mcsim {

/// `command` must outlive the procedure.
std::unique_ptr<Procedure> make_learning_run(std::string_view command, const Model& model, const RunOptions& options);

/// Gives the model with the rule and the conditional means that a run with these options would learn, but with no bound
/// on their errors. It learns on workers of its own. Throws InputError and PathError.
Model with_learning(Model model, const RunOptions& options);

}  // namespace mcsim
