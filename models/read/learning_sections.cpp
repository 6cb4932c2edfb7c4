// Reads the sections that mcsim learns by regression.
#include <utility>
#include <vector>

#include "models/read/read_keys.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"

namespace mcsim {
namespace {

std::vector<Expr> to_visible(const Fields& fields) {
  std::vector<Expr> visible;
  const YamlNode* list = fields.find("using");
  if (list == nullptr) return visible;
  if (to_items(*list).empty()) throw InputError(list->at, "'using' names nothing", "for the date alone, write [t]");
  // The list is read whole, since YAML cuts an item such as max(a, b) at its comma.
  Expr all = to_expression(*list);
  if (all.kind == Expr::Kind::List) return std::move(all.args);
  visible.push_back(std::move(all));
  return visible;
}

}  // namespace

void read_decisions(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'decisions'")) {
    Decision decision{{to_text(*entry.key), entry.key->at}};
    const Fields fields = read_keys(*entry.value, decision);
    if (decision.from && !decision.every) throw InputError(fields.required("from").at, "'from' needs 'every'");
    if (const YamlNode* output = fields.find("maximize")) decision.maximize = Named{to_text(*output), output->at};
    if (const YamlNode* output = fields.find("minimize")) decision.minimize = Named{to_text(*output), output->at};
    if (decision.maximize.has_value() == decision.minimize.has_value()) {
      throw InputError(decision.at, "a decision needs exactly one of 'maximize' and 'minimize'",
                       "name the output that it is to improve, as in 'maximize: payoff'");
    }
    decision.visible = to_visible(fields);
    draft.define_own("decisions", draft.model.decisions, std::move(decision));
    draft.forget_inherited_expectations();
  }
}

void read_conditional_means(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'conditional_means'")) {
    ConditionalMean mean{to_name(*entry.key)};
    mean.visible = to_visible(read_keys(*entry.value, mean));
    draft.define("conditional_means", draft.model.conditional_means, std::move(mean));
  }
}

}  // namespace mcsim
