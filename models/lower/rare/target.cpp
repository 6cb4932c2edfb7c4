#include "models/lower/rare/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/text.hpp"

namespace mcsim {

RareTarget rare_target(const Model& model, const std::vector<OutputLayout>& outputs) {
  // A median or a quartile says nothing of where an output is rare.
  constexpr double kFarChance = 0.1;
  const Named& name = model.rare.value().output;
  const auto entry = std::ranges::find(model.outputs, name.name, &Output::name);
  if (entry == model.outputs.end()) {
    std::vector<std::string> names;
    names.reserve(model.outputs.size());
    for (const Output& output : model.outputs) names.push_back(output.name);
    const std::string nearest = did_you_mean(name.name, names);
    throw InputError(name.at, fmt::format("unknown output '{}'", excerpt(name.name)),
                     nearest.empty() ? "'rare' takes the name of an output" : nearest);
  }
  const auto layout = std::ranges::find(outputs, name.name, &OutputLayout::name);
  if (layout == outputs.end() || entry->times || entry->given) {
    throw InputError(name.at, "the rare output must be one number, with no 'at' or 'given'",
                     "add an output for the event itself, and name that; the others then gain from it too");
  }

  RareTarget target{static_cast<std::size_t>(layout - outputs.begin()), layout->first_column};
  const Requests& requests = layout->requests;
  std::vector<std::vector<double>> lists = requests.derived_levels;
  lists.insert(lists.end(), {requests.quantiles, requests.tail_means, requests.lower_tail_means});
  for (const std::vector<double>& list : lists) {
    for (const double p : list) {
      const double chance = std::min(p, 1 - p);
      if (chance > kFarChance || (target.is_tail() && chance >= target.tail_chance)) continue;
      target.tail_chance = chance;
      target.side = p > 0.5 ? 1 : -1;
    }
  }
  return target;
}

}  // namespace mcsim
