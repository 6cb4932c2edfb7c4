// Reads the sections that say what is drawn and how it moves.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "models/read/read_keys.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/names.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim {
namespace {

void read_definitions(const YamlNode& section, std::string_view key, std::vector<Definition>& entries, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, fmt::format("'{}'", key))) {
    draft.define(key, entries, Definition{to_name(*entry.key), to_expression(*entry.value)});
  }
}

Function to_function(const YamlEntry& entry) {
  constexpr std::string_view kForm = "write 'payoff(s, k): max(s - k, 0)'; a value with no arguments belongs in 'let'";
  const Expr head = parse_expression(*entry.key);
  if (head.kind != Expr::Kind::Call) throw InputError(entry.key->at, "expected a function's name and arguments", kForm);
  Function function{{head.name, head.at}};
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < head.args.size(); ++i) {
    const Expr& argument = head.args[i];
    if (argument.kind != Expr::Kind::Name || !head.keywords[i].empty()) {
      throw InputError(argument.at, "a function's argument is a plain name, with no default", kForm);
    }
    if (!seen.insert(argument.name).second) {
      throw InputError(argument.at, fmt::format("the argument '{}' is named twice", excerpt(argument.name)));
    }
    function.arguments.push_back(argument.name);
  }
  function.body = to_function_body(*entry.value, fmt::format("'{}'", excerpt(head.name)));
  return function;
}

Correlation to_correlation(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::List && node.items.size() == 3) {
    return {node.at, {to_name(*node.items[0]), to_name(*node.items[1])}, to_expression(*node.items[2])};
  }
  if (node.kind != YamlNode::Kind::Map) {
    throw InputError(node.at, "a correlation is written [a, b, rho], or {of: [a, b, c], matrix: M}",
                     node.items.size() == 4 ? "write a number with a point, as in 0.5" : "");
  }
  Correlation correlation{node.at};
  const Fields fields = read_keys(node, correlation);
  for (const YamlNode* name : to_items(fields.required("of"))) correlation.of.push_back(to_name(*name));
  if (correlation.of.empty()) throw InputError(fields.required("of").at, "'of' names nothing to correlate");
  const YamlNode* copula = fields.find("copula");
  const std::string name(copula ? to_word(*copula, "'copula'", {"gaussian", "t", "clayton", "gumbel", "frank"}) : "");
  correlation.family = value_named<CopulaFamily>(name).value_or(CopulaFamily::Elliptical);
  if (name == "t") {
    fields.required("df");
  } else if (const YamlNode* df = fields.find("df")) {
    throw InputError(df->at, "'df' needs 'copula: t'");
  }
  return correlation;
}

std::set<std::string> correlated_names(const Correlation& correlation) {
  std::set<std::string> names;
  for (const Named& name : correlation.of) {
    if (!names.insert(name.name).second) {
      throw InputError(name.at, fmt::format("'{}' is named twice in one correlation", excerpt(name.name)));
    }
  }
  return names;
}

Event to_event(const YamlNode& node) {
  Event event{node.at};
  const Fields fields = read_keys(node, event);
  if (event.from && !event.every) throw InputError(fields.required("from").at, "'from' needs 'every'");
  if (event.is_cancellable && !event.when)
    throw InputError(fields.required("cancellable").at, "'cancellable' needs 'when'");
  if (event.skips_start && !event.when) throw InputError(fields.required("skip_start").at, "'skip_start' needs 'when'");
  if (const YamlNode* kept = fields.find("keep")) {
    for (const YamlEntry& entry : to_entries(*kept, "'keep'"))
      event.kept.push_back({to_name(*entry.key), to_expression(*entry.value)});
  }
  return event;
}

}  // namespace

void read_functions(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'functions'")) {
    draft.define("functions", draft.model.functions, to_function(entry));
  }
}

void read_inputs(const YamlNode& section, Draft& draft) {
  read_definitions(section, "inputs", draft.model.inputs, draft);
}
void read_state(const YamlNode& section, Draft& draft) { read_definitions(section, "state", draft.model.state, draft); }
void read_let(const YamlNode& section, Draft& draft) { read_definitions(section, "let", draft.model.lets, draft); }

void read_noise(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'noise'")) {
    Noise noise{to_name(*entry.key)};
    read_keys(*entry.value, noise);
    if (noise.rate && noise.correlation) {
      throw InputError(noise.correlation->at, "a noise with a 'rate' is a jump process, and takes no 'correlation'");
    }
    if (noise.repair && !noise.correlation) throw InputError(noise.at, "'repair' needs 'correlation'");
    if (noise.rate && noise.is_stratonovich) {
      throw InputError(noise.at, "a noise with a 'rate' is a jump process, and takes no 'calculus'");
    }
    draft.define("noise", draft.model.noise, std::move(noise));
  }
}

void read_correlation(const YamlNode& section, Draft& draft) {
  std::vector<const YamlNode*> items = to_items(section);
  if (items.empty()) return;
  if (items[0]->kind == YamlNode::Kind::Scalar) items = {&section};  // One pair needs no list around it.
  std::vector<Correlation> own;
  std::map<std::set<std::string>, int> lines;
  for (const YamlNode* item : items) {
    own.push_back(to_correlation(*item));
    if (const auto [first, added] = lines.emplace(correlated_names(own.back()), item->at.line); !added) {
      throw InputError(
          item->at, fmt::format("this correlation is given twice, on lines {} and {}", first->second, item->at.line));
    }
  }
  std::vector<Correlation>& all = draft.model.correlations;
  std::erase_if(all, [&](const Correlation& inherited) { return lines.contains(correlated_names(inherited)); });
  std::move(own.begin(), own.end(), std::back_inserter(all));
  draft.forget_inherited_expectations();
}

void read_sde(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'sde'")) {
    const std::string key = to_text(*entry.key);
    if (!key.starts_with('d') || !is_name(key.substr(1))) {
      throw InputError(entry.key->at, fmt::format("'{}' is not 'd' and the name of a state variable", excerpt(key)),
                       "write the equation of S as 'dS: mu*S*dt + sigma*S*dW'");
    }
    Definition equation{{canonical_name(key.substr(1)), entry.key->at}, to_expression(*entry.value)};
    if (draft.define_own("sde", draft.model.sde, std::move(equation))) draft.forget_inherited_expectations();
  }
}

void read_step(const YamlNode& section, Draft& draft) {
  draft.model.step = to_statements(section, "'step'");
  draft.forget_inherited_expectations();
}

void read_events(const YamlNode& section, Draft& draft) {
  for (const YamlNode* item : to_items(section)) {
    draft.model.events.push_back(to_event(*item));
    draft.forget_inherited_expectations();
  }
}

void read_time(const YamlNode& section, Draft& draft) {
  const Fields fields = fields_of<Time>(section);
  if (section.entries.empty()) return;
  Time& time = draft.model.time ? *draft.model.time : draft.model.time.emplace();
  time.at = section.at;
  if (!time.end || fields.find("start") || fields.find("end")) draft.forget_inherited_expectations();
  // Beside an end, `steps` and `dt` are two ways to say one thing, so either replaces the other.
  const auto gives = [&](std::string_view key) { return fields.find(key) && !fields.find(key)->is_null; };
  if ((fields.find("end") ? gives("end") : time.end.has_value()) && (gives("steps") || gives("dt"))) {
    time.steps.reset();
    time.dt.reset();
  }
  read_keys(fields, time);
}

}  // namespace mcsim
