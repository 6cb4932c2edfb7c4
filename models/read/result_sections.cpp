// The sections that say what is measured, and how the run is made.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/text.hpp"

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

Expectation to_expectation(const YamlNode& node) {
  if (node.kind != YamlNode::Kind::Map) return {node.at, to_expression(node)};
  const Fields fields(node, "'expect'", {"mean", "sd", "quantiles", "tail_means", "tolerance"});
  Expectation expect{node.at,
                     fields.expression("mean"),
                     fields.expression("sd"),
                     fields.expression("tolerance"),
                     to_known_levels(fields.find("quantiles"), "'quantiles' in 'expect'"),
                     to_known_levels(fields.find("tail_means"), "'tail_means' in 'expect'")};
  if (!expect.mean && !expect.sd && expect.quantiles.empty() && expect.tail_means.empty()) {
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
  const Fields fields(*entry.value, "an output", {"value", "at", "given", "expect"});
  output.value = to_expression(fields.required("value"));
  output.times = fields.expression("at");
  output.given = fields.expression("given");
  if (const YamlNode* expect = fields.find("expect")) output.expect = to_expectation(*expect);
  return output;
}

/// A whole number is read as one, since a double would round it past 2^53.
void read_seed(const YamlNode& node, RunSection& run) {
  run.seed.reset();
  run.seed_expression = to_expression(node);
  std::string digits(trimmed(node.text));
  if (digits.empty() || digits.find_first_not_of("+0123456789_") != std::string::npos) return;
  if (run.seed_expression->kind != Expr::Kind::Number) return;
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  std::uint64_t seed = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), seed).ec != std::errc()) {
    throw InputError(node.at, "the seed does not fit in 64 bits", "the largest is 18446744073709551615");
  }
  run.seed = seed;
  run.seed_expression.reset();
}

std::vector<int> to_devices(const YamlNode& node) {
  std::vector<int> devices;
  for (const YamlNode* item : node.kind == YamlNode::Kind::List ? to_items(node) : std::vector{&node}) {
    const std::string text = to_text(*item);
    int device = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), device).ptr;
    if (device < 0 || end != text.data() + text.size()) {
      throw InputError(item->at, fmt::format("'{}' is not the number of a device", excerpt(text)),
                       "write 'devices: [0, 1]', with the numbers that 'mcsim devices' shows");
    }
    if (std::find(devices.begin(), devices.end(), device) != devices.end()) {
      throw InputError(item->at, fmt::format("device {} is listed twice", device));
    }
    devices.push_back(device);
  }
  return devices;
}

}  // namespace

void read_tallies(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'tallies'")) {
    const Fields fields(*entry.value, "a tally", {"range", "bins"});
    draft.define(
        "tallies", draft.model.tallies,
        Tally{to_name(*entry.key), to_expression(fields.required("range")), to_expression(fields.required("bins"))});
  }
}

void read_outputs(const YamlNode& section, Draft& draft) {
  for (const YamlEntry& entry : to_entries(section, "'outputs'")) {
    draft.define_own("outputs", draft.model.outputs, to_output(entry));
  }
}

void read_run(const YamlNode& section, Draft& draft) {
  const Fields fields(
      section, "'run'",
      {"paths", "seed", "confidence", "max_steps", "backend", "threads", "devices", "method", "on_failure"});
  RunSection& run = draft.model.run;
  fields.update("paths", run.paths);
  fields.update("confidence", run.confidence);
  fields.update("max_steps", run.max_steps);
  fields.update("threads", run.threads);
  if (const YamlNode* seed = fields.find("seed")) read_seed(*seed, run);
  if (const YamlNode* devices = fields.find("devices")) run.devices = to_devices(*devices);
  if (const YamlNode* backend = fields.find("backend")) {
    run.backend = static_cast<Backend>(to_word(*backend, "'backend'", {"auto", "cpu", "cuda", "reference"}));
  }
  if (const YamlNode* method = fields.find("method")) {
    run.method = static_cast<Method>(to_word(*method, "'method'", {"euler", "milstein", "weak2"}));
    run.method_at = method->at;
  }
  if (const YamlNode* on_failure = fields.find("on_failure")) {
    run.skip_failures = to_word(*on_failure, "'on_failure'", {"error", "skip"}) == 1;
  }
}

}  // namespace mcsim
