// A run against the values that its file expects.
#include <algorithm>
#include <cmath>

#include "validation/validate.hpp"

namespace mcsim::validation {
namespace {

bool has_spread(const Summary& values) { return values.max - values.min > 1e-13 * std::abs(values.mean); }

/// An output that was always 0 or always 1 may be an event that has not happened yet. This is how far its mean and
/// sd may be from what was seen. A hit is taken to be of size 1, unless the expected mean and sd say otherwise.
struct Unseen {
  Margins mean, sd;
};

Unseen unseen_event(const Summary& values, const Expected& expected, double alpha) {
  if (values.mean != 0 && values.mean != 1) return {};
  const double share = share_margins(0, values.count, alpha).above;
  const double gap = expected.mean.value_or(values.mean) - values.mean;
  const bool is_sized = gap != 0 && expected.sd.value_or(0) > 0;
  const double hit = is_sized ? gap + *expected.sd * *expected.sd / gap : values.mean == 0 ? 1 : -1;
  return {{std::max(0.0, -hit) * share, std::max(0.0, hit) * share}, {0, std::abs(hit) * std::sqrt(share)}};
}

struct ExpectedColumn {
  const OutputLayout& layout;
  int index;
  Summary values;
  std::span<const double> sample;
  bool is_random;
};

void check_column(CheckList& checks, const ExpectedColumn& column, double alpha) {
  const Expected& expected = column.layout.expected[column.index];
  const Summary& values = column.values;
  const std::string name = base_name(column.layout), part = part_name(column.layout, column.index);
  if (!expected.quantiles.empty()) checks.add_unjudged(name + ": quantiles", Verdict::Skipped, "runs report none");
  if (!expected.tail_means.empty()) checks.add_unjudged(name + ": tail means", Verdict::Skipped, "runs report none");

  const bool is_constant = !has_spread(values) && (values.count > 1 || !column.is_random);
  const double tolerance = expected.tolerance + (is_constant ? 1e-12 : 0x1p-52) * std::abs(values.mean);
  const Unseen unseen = is_constant && column.is_random ? unseen_event(values, expected, alpha) : Unseen{};
  const auto add = [&](const std::string& subject, Comparison comparison) {
    if (values.count == 0) return checks.add_unjudged(subject, Verdict::Weak, "no path was counted");
    const bool agrees = std::abs(comparison.observed - comparison.expected) <= tolerance;
    if (is_constant && agrees) comparison.scale = std::numeric_limits<double>::infinity();
    checks.add(subject, part, comparison);
  };
  if (expected.mean) {
    const Margins margins = is_constant ? unseen.mean : mean_margins(values, mean_degrees(values), alpha);
    add(name + ": mean", {values.mean, *expected.mean, margins, tolerance, gross_bias(values)});
  }
  if (expected.sd) {
    const double sd = values.count > 1 ? std::sqrt(values.variance) : 0;
    const Margins margins =
        is_constant ? unseen.sd : sd_margins(values, column.sample, variance_degrees(values), alpha);
    add(name + ": sd", {sd, *expected.sd, margins, tolerance, sd});
  }
}

}  // namespace

Checks check_expectations(const EngineRun& engine, double alpha) {
  const auto& outputs = engine.lowered.outputs;
  double tests = 0;
  for (const OutputLayout& layout : outputs) {
    for (const Expected& expected : layout.expected) tests += expected.mean.has_value() + expected.sd.has_value();
  }
  CheckList checks("expect");
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    for (int k = 0; k < static_cast<int>(outputs[i].expected.size()); ++k) {
      check_column(checks,
                   {outputs[i], k, summary_of(engine.result.outputs[i].estimates[k]),
                    engine.samples[outputs[i].first_column + k], !engine.lowered.program.sites.empty()},
                   alpha / std::max(tests, 1.0));
    }
  }
  return checks.finish();
}

}  // namespace mcsim::validation
