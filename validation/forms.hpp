// Other forms of a model, against which its run is checked.
#pragma once

#include "models/syntax/model.hpp"

namespace mcsim::validation {

/// The engine and the reference take the same steps on this form: it is not refined, and all is watched at the dates.
/// An sde with no dates gets some. Precisions and controls are left out, since they are those of the continuous model.
/// A model that takes the solver has no steps to share, and stays as it is.
Model bare_form(Model model);

/// No path is sent to a rare event.
Model plain_form(Model model);

/// This is the continuous model that the steps stand for. It is watched where the model is.
Model refined_form(Model model);

/// A network fires one reaction at a time, and a path fails if it takes more than `most_firings`.
Model exact_form(Model model, double most_firings);

}  // namespace mcsim::validation
