// Reads the sections that say what is measured.
#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/text.hpp"
#include "models/read/read_keys.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim {
namespace {

KnownLevels to_known_levels(const YamlNode* node, std::string_view what) {
  KnownLevels levels;
  if (!node) return levels;
  for (const YamlEntry& entry : to_entries(*node, what)) {
    levels.emplace_back(to_expression(*entry.key), to_expression(*entry.value));
  }
  return levels;
}

Named to_parameter_or_element(const Expr& e) {
  const bool element = e.kind == Expr::Kind::Index;
  const Expr& base = element ? e.args[0] : e;
  bool valid = base.kind == Expr::Kind::Name;
  std::string indices;
  for (std::size_t i = 1; element && i < e.args.size(); ++i) {
    const Expr& index = e.args[i];
    valid = valid && index.kind == Expr::Kind::Number && index.number == std::floor(index.number);
    indices += fmt::format("{}{}", i == 1 ? "" : ",", index.number);
  }
  if (!valid) {
    throw InputError(e.at, "a sensitivity is to a parameter, or to one element of it",
                     R"(write 'sensitivities: [S0, "sigma[2]", [S0, S0]]')");
  }
  return {element ? fmt::format("{}[{}]", base.name, indices) : base.name, base.at};
}

/// Reads S0, sigma[2], [S0, S0] or "S0,S0".
std::vector<Named> to_moved_names(const YamlNode& node) {
  const Expr read =
      node.kind == YamlNode::Kind::Scalar ? parse_expression(in_brackets(node, node.at)) : to_expression(node);
  const Expr& list = read.args.size() == 1 && read.args[0].kind == Expr::Kind::List ? read.args[0] : read;
  if (list.kind != Expr::Kind::List || list.args.empty() || list.args.size() > 2) {
    throw InputError(node.at, "a sensitivity is to one parameter, or to a pair for a second derivative");
  }
  std::vector<Named> names;
  for (const Expr& part : list.args) names.push_back(to_parameter_or_element(part));
  return names;
}

Sensitivity to_sensitivity(const YamlNode& node) {
  if (node.kind != YamlNode::Kind::Map) return {to_moved_names(node)};
  Sensitivity sensitivity;
  const Fields fields = read_keys(node, sensitivity);
  sensitivity.of = to_moved_names(fields.required("of"));
  return sensitivity;
}

std::string key_of(const Sensitivity& sensitivity) {
  if (!sensitivity.name.empty()) return sensitivity.name;
  return sensitivity.of[0].name + (sensitivity.of.size() == 2 ? "," + sensitivity.of[1].name : "");
}

std::vector<Definition> to_known_sensitivities(const YamlNode* node) {
  std::vector<Definition> known;
  if (!node) return known;
  for (const YamlEntry& entry : to_entries(*node, "'sensitivities' in 'expect'")) {
    known.push_back({{key_of(to_sensitivity(*entry.key)), entry.key->at}, to_expression(*entry.value)});
  }
  return known;
}

std::optional<HistogramRequest> to_histogram(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::Map) return to_record<HistogramRequest>(node);
  if (node.kind == YamlNode::Kind::List || (node.kind == YamlNode::Kind::Scalar && is_digit(node.text[0]))) {
    throw InputError(node.at, "'histogram' is true, or {range: [a, b], bins: n}");
  }
  return to_flag(node, "'histogram'") ? std::optional(HistogramRequest{node.at}) : std::nullopt;
}

Control to_control(const YamlNode& node) {
  if (node.kind != YamlNode::Kind::Map) {
    throw InputError(node.at, "'control' needs a 'value' and its known 'mean'", "write {value: S, mean: S0*exp(r*T)}");
  }
  return to_record<Control>(node);
}

Precision to_precision(const YamlNode& node) {
  Precision precision = node.kind == YamlNode::Kind::Map ? to_record<Precision>(node) : Precision();
  if (!precision.absolute && !precision.relative) {
    throw InputError(node.at, "'precision' needs 'abs' or 'rel'",
                     "{abs: 0.01} asks for a standard error of 0.01, and {rel: 0.01} for a hundredth of the mean");
  }
  return precision;
}

Expectation to_expectation(const YamlNode& node) {
  if (node.kind != YamlNode::Kind::Map) return {node.at, to_expression(node)};
  Expectation expect{node.at};
  const Fields fields = read_keys(node, expect);
  expect.quantiles = to_known_levels(fields.find("quantiles"), "'quantiles' in 'expect'");
  expect.tail_means = to_known_levels(fields.find("tail_means"), "'tail_means' in 'expect'");
  expect.sensitivities = to_known_sensitivities(fields.find("sensitivities"));
  if (!expect.mean && !expect.sd && expect.quantiles.empty() && expect.tail_means.empty() &&
      expect.sensitivities.empty()) {
    throw InputError(node.at, "'expect' gives no value to test", "add 'mean'");
  }
  return expect;
}

Output to_output(const YamlEntry& entry) {
  Output output{{to_text(*entry.key), entry.key->at}};
  if (output.name.empty()) throw InputError(output.at, "an output needs a name");
  if (entry.value->kind != YamlNode::Kind::Map) {
    output.value = to_expression(*entry.value);
    return output;
  }
  const Fields fields = read_keys(*entry.value, output);
  if (const YamlNode* histogram = fields.find("histogram")) output.histogram = to_histogram(*histogram);
  if (const YamlNode* control = fields.find("control")) {
    for (const YamlNode* one : control->kind == YamlNode::Kind::List ? to_items(*control) : std::vector{control}) {
      output.controls.push_back(to_control(*one));
    }
  }
  if (const YamlNode* precision = fields.find("precision")) output.precision = to_precision(*precision);
  if (const YamlNode* expect = fields.find("expect")) output.expect = to_expectation(*expect);
  if (output.contributions && (!output.tail_means || output.times)) {
    throw InputError(output.contributions->at, "'contributions' splits the 'tail_means' of an output",
                     output.times ? "it cannot go with 'at'" : "for a lower tail, negate the value and its parts");
  }
  if (output.precision && output.precision->is_of_tails && !output.quantiles && !output.tail_means &&
      !output.lower_tail_means) {
    throw InputError(output.precision->at, "'of: tails' needs 'quantiles', 'tail_means' or 'lower_tail_means'");
  }
  return output;
}

Derived to_derived(const YamlEntry& entry) {
  Derived derived{{to_text(*entry.key), entry.key->at}};
  if (derived.name.empty()) throw InputError(derived.at, "a derived value needs a name");
  if (entry.value->kind != YamlNode::Kind::Map) {
    derived.value = to_expression(*entry.value);
  } else if (const YamlNode* node = read_keys(*entry.value, derived).find("expect")) {
    const Expectation& expect = derived.expect.emplace(to_expectation(*node));
    if (expect.sd || !expect.quantiles.empty() || !expect.tail_means.empty() || !expect.sensitivities.empty()) {
      throw InputError(node->at, "the 'expect' of a derived value takes only 'mean' and 'tolerance'");
    }
  }
  return derived;
}

}  // namespace

void read_tallies(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'tallies'")) {
    Tally tally{to_name(*entry.key)};
    read_keys(*entry.value, tally);
    if (tally.range && !tally.bins) throw InputError(entry.value->at, "a tally with a 'range' needs 'bins'");
    if (tally.edges && tally.bins) throw InputError(tally.bins->at, "a tally with 'edges' takes no 'bins'");
    draft.define("tallies", draft.model.tallies, std::move(tally));
  }
}

void read_outputs(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'outputs'")) {
    if (!draft.define_own("outputs", draft.model.outputs, to_output(entry))) continue;
    // The derived values so far are those of used files, which may rest on the output that is replaced.
    for (Derived& derived : draft.model.derived) derived.expect.reset();
  }
}

void read_rare(const YamlNode& section, Draft& draft) {
  if (section.kind == YamlNode::Kind::List) {
    throw InputError(section.at, "'rare' names one output",
                     "for several events, make an output that joins them with or");
  }
  Rare rare;
  const YamlNode& name = section.kind == YamlNode::Kind::Map ? read_keys(section, rare).required("output") : section;
  rare.output = {to_text(name), name.at};
  draft.model.rare = std::move(rare);
}

void read_weight(const YamlNode& section, Draft& draft) {
  draft.model.weight = to_expression(section);
  draft.forget_inherited_expectations();
}

void read_derived(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'derived'")) {
    draft.define_own("derived", draft.model.derived, to_derived(entry));
  }
}

void read_sensitivities(const YamlNode& section, Draft& draft) {
  std::vector<Sensitivity>& all = draft.model.sensitivities;
  std::set<std::string> inherited;
  std::set<std::string> own;
  for (const Sensitivity& sensitivity : all) inherited.insert(key_of(sensitivity));
  for (const YamlNode* item : to_items(section)) {
    Sensitivity sensitivity = to_sensitivity(*item);
    const std::string key = key_of(sensitivity);
    if (!own.insert(key).second) {
      throw InputError(item->at, fmt::format("'{}' is given twice in 'sensitivities'", excerpt(key)),
                       sensitivity.step ? "give this one a 'name'"
                                        : "a second derivative is a pair inside the list, as in [[S0, S0]]");
    }
    if (!inherited.contains(key)) all.push_back(std::move(sensitivity));
  }
}

}  // namespace mcsim
