#include "engine/estimate/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/estimate/tails.hpp"

namespace mcsim {
namespace {

constexpr double kFewHits = 10;
/// A light tail seldom reaches this many sds, and only in a run so long that one path means nothing.
constexpr double kFarSds = 20;
constexpr double kHeavyShare = 0.05;

/// Warns of the outputs that have `count` values, in one line however many they are.
void warn_of_count(Result& result, std::uint64_t count, std::string_view consequence) {
  constexpr int kMostNamed = 5;
  std::string names;
  int found = 0;
  for (const OutputResult& output : result.outputs) {
    const auto first = std::ranges::find(output.estimates, count, &Estimate::count);
    if (first == output.estimates.end() || ++found > kMostNamed) continue;
    names += fmt::format("{}'{}'", found > 1 ? ", " : "", output.name);
    if (output.times.empty()) continue;
    const auto others = std::ranges::count(output.estimates, count, &Estimate::count) - 1;
    names += fmt::format(" at t = {}", output.times[first - output.estimates.begin()]);
    if (others > 0) names += fmt::format(" and {} more of its times", others);
  }
  if (found > kMostNamed) names += fmt::format(" and {} more outputs", found - kMostNamed);
  if (found > 0) {
    result.warnings.push_back(
        fmt::format("{} met the 'given' of {}: {}", count == 0 ? "no path" : "only one path", names, consequence));
  }
}

/// Gives the line that would send the paths to the output's hits, or into its tail.
std::string rare_advice(const OutputResult& output, const RunPlan& plan) {
  const bool is_one_number = output.times.empty() && output.name.find('[') == std::string::npos;
  return is_one_number && plan.experiment.weight.empty() ? fmt::format(", or add the line 'rare: {}'", output.name)
                                                         : "";
}

std::string too_few_hits(const Estimate& e) {
  const auto count = static_cast<double>(e.count);
  const double rarer = rng::round(std::min(e.mean, 1 - e.mean) * count);
  if (!e.is_binary || rarer >= kFewHits || e.count < 2) return {};
  const int value = e.mean <= 0.5 ? 1 : 0;
  if (rarer <= 0) {
    return fmt::format("it is {} on all {} paths, so its standard error of 0 says nothing; go by the interval",
                       1 - value, e.count);
  }
  return fmt::format("it is {} on only {} of {} paths, too few for the standard error; go by the interval", value,
                     rarer, e.count);
}

std::string weak_derivative(const ColumnPlan::Derivative& plan, const Estimate& e, const Estimate& value,
                            bool is_certain) {
  if (!plan.exists) return "the mean or its slope jumps at this value of the parameter, so there is no derivative";
  if (is_certain || !plan.is_reached) return {};
  if (is_all_zero(e) && plan.family >= 0 && e.ci[1] > 0) return {};
  if (is_all_zero(e)) return fmt::format("none of {} paths changed, so its standard error of 0 says nothing", e.count);
  const double room = std::min(value.mean - value.min, value.max - value.mean);  // the share of hits, for a 0/1 output
  if (plan.is_central_slope && e.standard_error > 0 && rng::abs(e.mean) - 3 * e.standard_error > plan.weight * room) {
    return "the step of its difference changes more paths than the output has hits, so it may be far off";
  }
  return rests_on_few_paths(e) ? "a few paths carry the variance, too few for the standard error" : heavy_tail(e);
}

std::string thin_tail(const Details& details) {
  const auto complaint = [](const std::vector<LevelEstimate>& estimates, std::uint64_t least, std::string_view what) {
    const auto e = std::ranges::find_if(estimates, [&](const LevelEstimate& x) { return x.beyond < least; });
    if (e == estimates.end() || rng::is_nan(e->value)) return std::string();
    return fmt::format("the {} at {} rests on {} sample{} in the tail, and its interval needs {} or more", what, e->p,
                       e->beyond, e->beyond == 1 ? "" : "s", least);
  };
  std::string text = complaint(details.quantiles, kFewTailSamples, "quantile");
  if (text.empty()) text = complaint(details.tail_means, kFewTailMeanSamples, "tail mean");
  return text.empty() ? complaint(details.lower_tail_means, kFewTailMeanSamples, "lower tail mean") : text;
}

std::string coarse_step(const Estimate& e, const Details& details) {
  const auto& bias = details.step_bias;
  if (!bias || !(rng::abs(bias->error) > std::max(e.standard_error, 2 * bias->standard_error))) return {};
  if (rng::abs(bias->error) <= 1e-12 * rng::abs(e.mean)) return {};  // an exact scheme's rounding
  return fmt::format("the step's error, about {:.2g}, is larger than the sampling error of {:.2g}; use more steps",
                     bias->error, e.standard_error);
}

}  // namespace

std::string heavy_tail(const Estimate& e) {
  const double share = largest_share(e);
  if (!(share > kHeavyShare && share * static_cast<double>(e.count) > kFarSds * kFarSds)) return {};
  return fmt::format("a few paths carry the variance (one has {:.0f}% of it), so its standard error may be too small",
                     100 * share);
}

std::string column_label(const std::string& name, const std::vector<double>& times, std::size_t column) {
  return times.empty() ? fmt::format("'{}'", name) : fmt::format("'{}' at t = {}", name, times[column]);
}

void warn_of_columns(Result& result, const std::function<std::string(std::size_t, std::size_t)>& complaint) {
  constexpr std::size_t kMostLines = 5;
  struct Line {
    std::string_view family;
    std::string label, text;
    int others = 0;
  };
  std::vector<Line> lines;
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    const OutputResult& output = result.outputs[i];
    const std::string_view family = std::string_view(output.name).substr(0, output.name.find('['));
    for (std::size_t column = 0; column < output.estimates.size(); ++column) {
      std::string text = complaint(i, column);
      if (text.empty()) continue;
      if (!lines.empty() && lines.back().family == family) {
        ++lines.back().others;
      } else {
        lines.push_back({family, column_label(output.name, output.times, column), std::move(text)});
      }
    }
  }
  for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) {
    std::string text = lines[i].label + ": " + lines[i].text;
    if (lines[i].others > 0) text += fmt::format(" (likewise {} more of '{}')", lines[i].others, lines[i].family);
    if (i + 1 == kMostLines && lines.size() > kMostLines) {
      text += fmt::format(" (likewise {} more outputs)", lines.size() - kMostLines);
    }
    result.warnings.push_back(std::move(text));
  }
}

void warn_of_missing_numbers(Result& result) {
  const std::uint64_t counted = result.paths - result.failed_paths;
  if (counted == 0) {
    result.warnings.emplace_back("no path was counted: there are no estimates");
    return;
  }
  warn_of_count(result, 0, "there is no estimate");
  if (counted == 1) {
    result.warnings.emplace_back("only one path was counted: there are no error bars");
    return;
  }
  warn_of_count(result, 1, "there is no error bar");
  warn_of_columns(result, [&](std::size_t output, std::size_t column) {
    const Estimate& e = result.outputs[output].estimates[column];
    return e.count > 1 && rng::is_nan(e.standard_error)
               ? "all its values are of one pair or replicate: there is no error bar"
               : "";
  });
  for (const auto& [name, e, slopes] : result.derived) {
    if (!rng::is_nan(e.standard_error)) continue;
    const char* lack = "value, since it is not a finite number at the means";
    if (e.mean == e.mean) {
      lack = e.degrees_of_freedom < 1 ? "error bar, since a mean, a quantile or a tail mean in it has none"
                                      : "error bar, since it is not a finite number near the means";
    }
    result.warnings.push_back(fmt::format("derived '{}' has no {}", name, lack));
  }
  // A tally in which nothing was scored has no error bars either, however many paths there are.
  const std::uint64_t least_paths = result.sampling == Sampling::Antithetic ? 6 : 3;
  if (!result.tallies.empty() && rng::is_nan(result.tallies[0].standard_error[0]) &&
      result.paths - result.failed_paths < least_paths) {
    result.warnings.push_back(fmt::format("tallies have no error bars under three {}",
                                          result.sampling == Sampling::Antithetic ? "pairs" : "paths"));
  }
}

void warn_of_weak_estimates(Result& result, const RunPlan& plan,
                            const std::function<std::string(const Quantity&)>& complaint) {
  const std::vector<OutputResult>& outputs = result.outputs;
  warn_of_columns(result, [&](std::size_t i, std::size_t column) -> std::string {
    const std::vector<Estimate>& estimates = outputs[i].estimates;
    const std::size_t place = plan.experiment.model.outputs[i].first_column + column;
    if (plan.column_pilots[place].is_certain) return {};
    if (std::string text = complaint(plan.experiment.columns[place].value); !text.empty()) return text;
    // The early times of a series often have no hits, and its last one speaks for it.
    const Estimate& e = estimates[column];
    if (result.rare && result.rare->output == outputs[i].name && e.is_binary) return {};
    if (!e.is_binary) return heavy_tail(e);
    const std::string text = too_few_hits(estimates.back()).empty() ? "" : too_few_hits(e);
    return text.empty() || e.mean > 0.5 ? text : text + rare_advice(outputs[i], plan);
  });
  warn_of_columns(result, [&](std::size_t i, std::size_t column) {
    const bool is_certain = plan.column_pilots[plan.experiment.model.outputs[i].first_column + column].is_certain;
    const std::string text = outputs[i].details.empty() || is_certain ? "" : thin_tail(outputs[i].details[column]);
    const std::string advice = rare_advice(outputs[i], plan);
    return text.empty() || advice.empty() ? text : text + "; give more paths" + advice;
  });
  warn_of_columns(result, [&](std::size_t i, std::size_t column) {
    const bool is_removed = result.is_refined && plan.experiment.model.step_order > 0;
    return outputs[i].details.empty() || is_removed
               ? ""
               : coarse_step(outputs[i].estimates[column], outputs[i].details[column]);
  });
  const std::size_t keys =
      outputs.empty() || outputs[0].details.empty() ? 0 : outputs[0].details[0].sensitivities.size();
  const auto complaint_of_key = [&](std::size_t i, std::size_t column, std::size_t key) {
    const std::size_t place = plan.experiment.model.outputs[i].first_column + column;
    const ColumnPlan::Derivative& derivative = plan.experiment.columns[place].sensitivities[key];
    const Estimate& e = outputs[i].details[column].sensitivities[key].estimate;
    std::string text = derivative.quantity.empty() || is_all_zero(e) ? "" : complaint(derivative.quantity);
    if (text.empty())
      text = weak_derivative(derivative, e, outputs[i].estimates[column], plan.column_pilots[place].is_certain);
    return text.empty() ? text : fmt::format("in its sensitivity to {}, {}", derivative.key, text);
  };
  const auto family_of = [&](std::size_t key) {
    const std::string& name = outputs[0].details[0].sensitivities[key].key;
    return name.substr(0, name.find('['));
  };
  // The elements of one vector or table share a line.
  for (std::size_t first = 0, end = 0; first < keys; first = end) {
    while (end < keys && family_of(end) == family_of(first)) ++end;
    warn_of_columns(result, [&](std::size_t i, std::size_t column) {
      std::string line;
      int others = 0;
      for (std::size_t key = first; key < end; ++key) {
        std::string text = complaint_of_key(i, column, key);
        if (line.empty()) {
          line = std::move(text);
        } else if (!text.empty()) {
          ++others;
        }
      }
      return others == 0 ? line : fmt::format("{} (and {} more of '{}' are in doubt)", line, others, family_of(first));
    });
  }
  for (const auto& [name, e, slopes] : result.derived) {
    if (e.standard_error > 0 && rng::is_nan(e.ci[0] + e.ci[1])) {
      result.warnings.push_back(fmt::format(
          "derived '{}' has an open interval, since a divisor in it may be 0 or a mean in it may not exist", name));
    }
    if (e.standard_error != 0 || e.ci[0] == e.ci[1]) continue;
    result.warnings.push_back(
        fmt::format("derived '{}' rests on a mean with no hits, so its standard error of 0 says nothing", name));
  }
}

}  // namespace mcsim
