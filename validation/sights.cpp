#include "validation/sights.hpp"

#include <utility>

#include "models/lower/learning/influences.hpp"
#include "models/lower/lower.hpp"

namespace mcsim::validation {

reference::Sights sights_of(const Model& model) {
  reference::Sights sights;
  if (model.decisions.empty() && model.conditional_means.empty()) return sights;
  Influences influences(model);
  for (const int subject : influences.order()) {
    reference::Sights::Sight sight{subject, influences.visible_to(subject)};
    for (const ConditionalMean& mean : model.conditional_means) {
      if (influences.depends_on(subject, mean.name)) sight.means_behind.insert(mean.name);
    }
    (subject == kRule ? sights.of_rule : sights.of_means.emplace_back()) = std::move(sight);
  }
  return sights;
}

}  // namespace mcsim::validation
