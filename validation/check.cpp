#include "validation/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mcsim::validation {

bool any_failed(const Checks& checks) { return std::ranges::count(checks, Verdict::Failed, &Check::verdict) > 0; }

double gross_bias(const Summary& values) {
  return std::min({values.sd(), values.mean - values.min, values.max - values.mean});
}

double gross_slope_bias(const Summary& slopes, double expected) {
  return std::fmax(std::abs(expected), gross_bias(slopes));
}

std::string base_name(const OutputLayout& output) { return output.name.substr(0, output.name.find('[', 1)); }

std::string part_name(const OutputLayout& output, int column) {
  std::string element = base_name(output) == output.name ? "" : output.name;
  if (output.times.empty()) return element;
  return fmt::format("{}{}at t = {:g}", element, element.empty() ? "" : " ", output.times[column]);
}

void CheckList::add(const std::string& subject, const std::string& part, const Comparison& comparison) {
  const auto& [observed, expected, margins, tolerance, scale] = comparison;
  if (std::isnan(observed)) return add_unjudged(subject, Verdict::Failed, "the run gives no number");
  const double gap = std::abs(observed - expected);
  const double allowed = (expected > observed ? margins.above : margins.below) + tolerance;
  const double widest = std::max(margins.below, margins.above);
  const Verdict verdict = gap > allowed ? Verdict::Failed : widest <= scale / 2 ? Verdict::Passed : Verdict::Weak;
  add({kind_, subject, verdict, observed, expected, widest + tolerance, part}, gap > 0 ? gap / allowed : 0);
}

void CheckList::add_unjudged(const std::string& subject, Verdict verdict, const std::string& reason) {
  add({.kind = kind_, .subject = subject, .verdict = verdict, .note = reason}, 0);
}

void CheckList::add(Check check, double strain) {
  const auto [place, is_new] = places_.emplace(check.subject, entries_.size());
  if (is_new) entries_.emplace_back();
  Entry& entry = entries_[place->second];
  ++entry.counts[check.verdict];
  if (is_new || std::pair(check.verdict, strain) > std::pair(entry.worst.verdict, entry.strain)) {
    entry.worst = std::move(check);
    entry.strain = strain;
  }
}

Checks CheckList::finish() const {
  Checks checks;
  for (Entry entry : entries_) {
    int total = 0;
    for (const auto& count : entry.counts) total += count.second;
    std::string& note = entry.worst.note;
    if (total > 1 && entry.worst.verdict != Verdict::Skipped) {
      note = fmt::format("worst of {}: {}", total, note);
      if (const int failed = entry.counts[Verdict::Failed]) note += fmt::format("; {} failed", failed);
      if (const int weak = entry.counts[Verdict::Weak]) note += fmt::format("; {} too weak", weak);
    }
    checks.push_back(std::move(entry.worst));
  }
  return checks;
}

}  // namespace mcsim::validation
