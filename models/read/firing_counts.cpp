#include "models/read/firing_counts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "models/read/for_each_expr.hpp"
#include "models/syntax/firings.hpp"

namespace mcsim {
namespace {

const std::string& counted_reaction(const Expr& call, const Model& model) {
  const bool is_positional = std::ranges::all_of(call.keywords, &std::string::empty);
  if (call.args.size() != 1 || call.args[0].kind != Expr::Kind::Name || !is_positional) {
    throw InputError(call.at, "firings() takes the name of one reaction",
                     "for one member of a family, write firings(NAME)[i]");
  }
  const Expr& name = call.args[0];
  if (std::ranges::count(model.reactions, name.name, &Named::name) > 0) return name.name;
  std::vector<std::string> names;
  names.reserve(model.reactions.size());
  for (const Reaction& reaction : model.reactions) names.push_back(reaction.name);
  throw InputError(name.at, fmt::format("there is no reaction '{}'", excerpt(name.name)),
                   did_you_mean(name.name, names));
}

}  // namespace

void add_firing_counts(Model& model) {
  const auto is_own = [](const auto& section) { return std::ranges::count(section, "firings", &Named::name) > 0; };
  if (is_own(model.functions) || is_own(model.tables)) return;
  std::map<std::string, Position> counted;
  for_each_expr(model, [&](Expr& node) {
    if (node.kind != Expr::Kind::Call || node.name != "firings") return;
    const std::string reaction = counted_reaction(node, model);
    counted.try_emplace(reaction, node.at);
    node = {.kind = Expr::Kind::Name, .at = node.at, .name = firings_name(reaction)};
  });
  for (Reaction& reaction : model.reactions) {
    if (!counted.contains(reaction.name)) continue;
    const Named count{firings_name(reaction.name), counted[reaction.name]};
    model.state.push_back({count, {.at = count.at}});
    reaction.products.push_back({count});
  }
}

}  // namespace mcsim
