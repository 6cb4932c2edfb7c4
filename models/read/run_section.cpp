// Reads the section that says how the run is made.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/text.hpp"
#include "models/read/duration.hpp"
#include "models/read/read_keys.hpp"
#include "models/read/sections.hpp"
#include "models/read/values.hpp"
#include "models/syntax/run_bounds.hpp"

namespace mcsim {
namespace {

/// A whole number is read as one, since a double would round it past 2^53.
void read_seed(const YamlNode& node, RunSection& run) {
  run.seed.reset();
  run.seed_expression.reset();
  if (node.is_null) return;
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
  if (node.is_null) return devices;
  for (const YamlNode* item : node.kind == YamlNode::Kind::List ? to_items(node) : std::vector{&node}) {
    const std::string text = to_text(*item);
    int device = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), device).ptr;
    if (!kDeviceBounds.contains(device) || end != text.data() + text.size()) {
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

std::optional<double> to_seconds(const YamlNode& node) {
  if (node.is_null) return {};
  const std::string text = to_text(node);
  if (const std::optional<double> seconds = parse_seconds(text)) return seconds;
  throw InputError(node.at, fmt::format("'time_limit' is a positive length of time, not '{}'", excerpt(text)),
                   "write it as in 500ms, 30s, 2min or 1h");
}

}  // namespace

void read_run(const YamlNode& section, Draft& draft) {
  RunSection& run = draft.model.run;
  const Fields fields = read_keys(section, run);
  if (const YamlNode* limit = fields.find("time_limit")) run.time_limit = to_seconds(*limit);
  if (const YamlNode* seed = fields.find("seed")) read_seed(*seed, run);
  if (const YamlNode* devices = fields.find("devices")) run.devices = to_devices(*devices);
}

}  // namespace mcsim
