#include "models/read/read_keys.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"

namespace mcsim {

void read_fit(const YamlNode& section, Draft& draft) {
  draft.model.fit.reset();
  if (section.kind == YamlNode::Kind::Empty) return;
  Fit& fit = draft.model.fit.emplace(Fit{section.at});
  const Fields fields = read_keys(section, fit);
  for (const YamlEntry& entry : to_entries(fields.required("parameters"), "'parameters' of 'fit'"))
    fit.bounds.push_back({to_name(*entry.key), to_expression(*entry.value)});
  if (const YamlNode* match = fields.find("match")) {
    for (const YamlEntry& entry : to_entries(*match, "'match'")) {
      Fit::Target& target = fit.targets.emplace_back(Fit::Target{{to_text(*entry.key), entry.key->at}});
      if (entry.value->kind == YamlNode::Kind::Map) {
        read_keys(*entry.value, target);
      } else {
        target.to = to_expression(*entry.value);
      }
    }
  }
  if (const YamlNode* constraints = fields.find("subject_to")) {
    for (const YamlNode* item : to_items(*constraints)) fit.constraints.push_back(to_expression(*item));
  }
}

}  // namespace mcsim
