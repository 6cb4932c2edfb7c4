#include "models/read/key_hints.hpp"

#include <algorithm>
#include <vector>

namespace mcsim {
namespace {

struct GuessedKeys {
  std::string_view what;
  std::vector<std::string_view> keys;
  const char* hint;
};

constexpr const char* kUnnamedEvents = "events are a list, and have no names: write - {when: x < 0, do: x = 0}";
constexpr const char* kBinRange = "write {range: [low, high], bins: n}";

const std::vector<GuessedKeys>& guessed_keys() {
  static const std::vector<GuessedKeys> kGuesses = {
      {"an event", {"name", "id", "label"}, kUnnamedEvents},
      {"an event", {"after", "delay"}, "keep the time in a state variable, and write when: t >= due"},
      {"an output", {"every", "times", "series"}, "'at' lists a series' times, as in at: linspace(0, 10, 11)"},
      {"an output", {"percentiles", "median"}, "write quantiles: [0.05, 0.5, 0.95]"},
      {"an output", {"if", "when", "where"}, "'given' counts only the paths where a condition holds"},
      {"a tally", {"min", "max", "low", "high", "from", "to"}, kBinRange},
      {"'histogram'", {"min", "max", "low", "high", "from", "to"}, kBinRange},
      {"'time'",
       {"days", "weeks", "months", "years", "hours"},
       "time has no unit: write {steps: n} or {end: T, dt: h}"}};
  return kGuesses;
}

}  // namespace

std::string hint_for_key(std::string_view what, const YamlEntry& entry) {
  const std::string& key = entry.key->text;
  for (const GuessedKeys& guess : guessed_keys()) {
    if (guess.what == what && std::ranges::find(guess.keys, key) != guess.keys.end()) return guess.hint;
  }
  // No key of either takes a mapping, so the user has named the entry, or keyed it by its inputs.
  const bool holds_mapping = entry.value->kind == YamlNode::Kind::Map;
  if (what == "an event" && holds_mapping) return kUnnamedEvents;
  if (what == "a correlation" && (holds_mapping || key == "rho" || key.find_first_of(", -") != std::string::npos)) {
    return "correlations are a list: write - [a, b, rho], or - {of: [a, b, c], matrix: M}";
  }
  return {};
}

}  // namespace mcsim
