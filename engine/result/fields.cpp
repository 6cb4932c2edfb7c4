// The field tables: one function for each type, which lists its keys in the order of the file, and its CSV rows. They
// alone decide the JSON in both directions, the CSV, the digest, and what a sweep's checkpoint holds of a point.
//
// To add a field, add it to its struct and to its table, with optional() unless it is a double, so that older files
// still open. Keys and their order must not change, since digests and checkpoints depend on them.
#include "engine/result/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <type_traits>

namespace mcsim {
namespace {

using Group = Form::Group;

/// Returns the numbers for the CSV row of something that has no spread.
Estimate bare(std::uint64_t count, double mean, double error = kMissing,
              std::array<double, 2> ci = {kMissing, kMissing}) {
  return {count, mean, error, ci, kMissing, kMissing, kMissing};
}

void nested_lists(Form& form, std::vector<int>& shape, std::vector<double>& values, std::size_t depth,
                  std::size_t& place) {
  constexpr std::size_t kMostDimensions = 8;
  if (!form.comes(Group::List, depth < shape.size())) return form.value(form.entry(values, place++));
  require_that(depth < kMostDimensions, "its lists are nested too deeply");
  if (depth == shape.size()) shape.push_back(0);
  int length = 0;
  form.group(Group::List, [&] {
    for (; form.next(length < shape[depth]); ++length) nested_lists(form, shape, values, depth + 1, place);
  });
  if (form.is_reading()) shape[depth] = length;
}

/// Walks through values that lie row by row, as nested lists. Returns their shape, which a reader finds out.
std::vector<int> nested(Form& form, std::vector<int> shape, std::vector<double>& values) {
  std::size_t count = 0;
  if (form.is_reading()) shape.clear();
  nested_lists(form, shape, values, 0, count);
  require_that(std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies()) == static_cast<double>(count),
               "a matrix's rows differ in length");
  return shape;
}

/// Calls visit(index) inside the record of each time of a series, or once for an output that is no series.
template <class Visit>
void columns(Form& form, const std::string& name, std::vector<double>& times, const Visit& visit) {
  form.group(Group::Record, [&] {
    form.subject(name, kMissing);
    if (!form.has("series", !times.empty())) return visit(0);
    form.list(times, [&](double& time) {
      form.group(Group::Record, [&] {
        form.field("t", time);
        require_that(!std::isnan(time), "a series lacks a time");
        form.subject(name, time);
        visit(&time - times.data());
      });
    });
    require_that(!times.empty(), "a series has no times");
  });
}

void mean_fields(Form& form, Estimate& x, std::string_view key = "mean") {
  form.field(key, x.mean);
  form.field("stderr", x.standard_error);
  form.optional("step_error", x.step_error, !std::isnan(x.step_error));
  form.optional("regression_error", x.regression_error, !std::isnan(x.regression_error));
  form.field("ci", x.ci);
}

void spread_fields(Form& form, Estimate& x) {
  form.field("sd", x.sd);
  form.field("min", x.min);
  form.field("max", x.max);
}

/// A statistic has no value on one path, and so no spread.
void statistic_fields(Form& form, Estimate& x) {
  form.optional("count", x.count, true);
  mean_fields(form, x);
  if (form.is_reading() || !std::isnan(x.sd)) spread_fields(form, x);
}

void sensitivities_of_statistic(Form& form, std::vector<SensitivityEstimate>& all) {
  if (!form.has("sensitivities", !all.empty())) return;
  form.by_name(all, &SensitivityEstimate::key, [&](SensitivityEstimate& x) {
    form.group(Group::Record, [&] {
      statistic_fields(form, x.estimate);
      form.wording("method", x.method);
    });
  });
}

}  // namespace

void fields(Form& form, Estimate& x) {
  form.optional("count", x.count, true);
  mean_fields(form, x);
  spread_fields(form, x);
}

void fields(Form& form, Contribution& x) {
  form.field("value", x.value);
  form.field("ci", x.ci);
}

void fields(Form& form, LevelEstimate& x) {
  form.field("p", x.p);
  form.field("value", x.value);
  form.optional("step_error", x.step_error, !std::isnan(x.step_error));
  form.optional("regression_error", x.regression_error, !std::isnan(x.regression_error));
  form.field("ci", x.ci);
  sensitivities_of_statistic(form, x.sensitivities);
  form.optional("contributions", x.contributions);
}

void fields(Form& form, SensitivityEstimate& x) {
  fields(form, x.estimate);
  form.wording("method", x.method);
  form.row({"sensitivity", x.estimate, x.key});
}

void fields(Form& form, HistogramResult& x) {
  form.optional("weighted", x.is_weighted, x.is_weighted);
  const auto count = [&](double& value) {
    if (x.is_weighted) return form.value(value);
    auto whole = static_cast<std::uint64_t>(value);
    form.value(whole);
    if (form.is_reading()) value = static_cast<double>(whole);
  };
  form.field("edges", x.edges);
  form.key("counts");
  form.list(x.counts, count);
  form.field("stderr", x.standard_errors);
  form.key("below");
  count(x.below);
  form.key("above");
  count(x.above);
  const std::size_t bins = x.counts.size();
  require_that((bins == 0 || x.edges.size() == bins + 1) && x.standard_errors.size() == bins,
               "a histogram's lists differ in length");
}

void fields(Form& form, StepBias& x) {
  form.field("gap", x.gap);
  form.field("error", x.error);
  form.field("stderr", x.standard_error);
  form.row({"step_gap", x.gap});
  form.row({"step_error", bare(x.gap.count, x.error, x.standard_error)});
}

namespace {

void histogram_rows(Form& form, const HistogramResult& x, double count) {
  const auto share = [&](double inside, double error) {
    return bare(static_cast<std::uint64_t>(x.is_weighted ? count : inside), inside / count, error / count);
  };
  for (std::size_t i = 0; i < x.counts.size(); ++i) {
    form.row({.kind = "histogram",
              .estimate = share(x.counts[i], x.standard_errors[i]),
              .bounds = {x.edges[i], x.edges[i + 1], kMissing, kMissing, kMissing, kMissing}});
  }
  form.row({"histogram_below", share(x.below, kMissing)});
  form.row({"histogram_above", share(x.above, kMissing)});
}

void level_fields(Form& form, LevelTerm& x, std::uint64_t level) {
  std::uint64_t stated = level;
  form.field("level", stated);
  require_that(stated == level, "its levels are out of order");
  form.field("dt", x.dt);
  fields(form, x.estimate);
  form.row({"level", x.estimate, "", static_cast<double>(level)});
}

/// With no bound it is null.
void dual_value(Form& form, Dual& x, std::uint64_t count) {
  if (!form.comes(Group::Record, !std::isnan(x.mean))) return form.value(x.mean);
  form.group(Group::Record, [&] {
    form.field("mean", x.mean);
    form.field("stderr", x.standard_error);
  });
  form.row({"dual", bare(count, x.mean, x.standard_error)});
}

/// `count` is the number of the column's values.
void detail_fields(Form& form, Details& x, std::uint64_t count) {
  const auto tail = [&](std::string_view key, std::string_view kind, std::vector<LevelEstimate>& estimates) {
    form.optional(key, estimates);
    for (const LevelEstimate& e : estimates) {
      form.row({kind, bare(count, e.value, kMissing, e.ci), "", e.p});
      for (const SensitivityEstimate& slope : e.sensitivities)
        form.row({std::string(kind) + "_sensitivity", slope.estimate, fmt::format("{}:{}", e.p, slope.key)});
      for (std::size_t i = 0; i < e.contributions.size(); ++i) {
        const Contribution& part = e.contributions[i];
        form.row({"contribution", bare(count, part.value, kMissing, part.ci), fmt::format("{}:{}", e.p, i)});
      }
    }
  };
  if (form.optional("gain", x.gain)) form.row({"gain", bare(count, *x.gain)});
  if (form.has("dual", x.dual.has_value())) dual_value(form, x.dual ? *x.dual : x.dual.emplace(), count);
  form.optional("control_coefficient", x.control_coefficient);
  form.optional("control_coefficients", x.control_coefficients);
  tail("quantiles", "quantile", x.quantiles);
  tail("tail_means", "tail_mean", x.tail_means);
  tail("lower_tail_means", "lower_tail_mean", x.lower_tail_means);
  if (form.optional("histogram", x.histogram)) histogram_rows(form, *x.histogram, static_cast<double>(count));
  if (form.has("sensitivities", !x.sensitivities.empty())) {
    form.by_name(x.sensitivities, &SensitivityEstimate::key, [&](SensitivityEstimate& e) { form.value(e); });
  }
  form.optional("step_bias", x.step_bias);
  if (form.has("levels", !x.levels.empty())) {
    form.list(x.levels, [&](LevelTerm& term) {
      form.group(Group::Record, [&] { level_fields(form, term, &term - x.levels.data()); });
    });
    form.field("remaining_bias", x.remaining_bias);
    form.row({"remaining_bias", bare(count, x.remaining_bias)});
  }
}

void output_value(Form& form, OutputResult& x) {
  bool has_details = false;
  columns(form, x.name, x.times, [&](std::size_t i) {
    Estimate& estimate = form.entry(x.estimates, i);
    fields(form, estimate);
    form.row({"output", estimate});
    const std::size_t keys_before = form.keys_met();
    if (form.is_reading() || !x.details.empty()) detail_fields(form, form.entry(x.details, i), estimate.count);
    has_details = has_details || form.keys_met() > keys_before || (!x.details.empty() && x.details[i].dual);
  });
  if (form.is_reading() && !has_details) x.details = std::vector<Details>();
}

void derived_value(Form& form, DerivedResult& x) {
  form.group(Group::Record, [&] {
    statistic_fields(form, x.estimate);
    sensitivities_of_statistic(form, x.sensitivities);
  });
  form.subject(x.name, kMissing);
  form.row({"derived", x.estimate});
  for (const SensitivityEstimate& slope : x.sensitivities) form.row({"derived_sensitivity", slope.estimate, slope.key});
}

/// Returns the edges along each axis. A file has one list for one axis, and a list of lists for more.
std::vector<std::vector<double>> edges_value(Form& form, std::vector<TallyLayout::Axis>& axes) {
  std::vector<std::vector<double>> lists(axes.size());
  std::ranges::transform(axes, lists.begin(), edges_of);
  form.comes(Group::Matrix, axes.size() > 1) ? form.value(lists) : form.value(form.entry(lists, 0));
  if (!form.is_reading()) return lists;
  for (const std::vector<double>& edges : lists) {
    require_that(edges.size() > 1 && lists.size() <= TallyLayout::kMostAxes, "a tally has no bins, or over three axes");
    axes.push_back({edges.front(), edges.back(), static_cast<int>(edges.size() - 1)});
    const auto fits = [](double stated, double due) { return stated == due || !std::isfinite(stated); };
    if (std::ranges::equal(edges, edges_of(axes.back()), fits)) continue;
    const auto is_out_of_order = [](double a, double b) { return !(a < b); };
    require_that(std::ranges::adjacent_find(edges, is_out_of_order) == edges.end(), "a tally's edges do not rise");
    axes.back().edges = edges;
  }
  return lists;
}

/// `count` is the number of paths that did not fail.
void tally_fields(Form& form, TallyResult& x, std::uint64_t count) {
  form.key("edges");
  const std::vector<std::vector<double>> edges = edges_value(form, x.layout.axes);
  std::vector<int> shape(edges.size());
  std::ranges::transform(x.layout.axes, shape.begin(), &TallyLayout::Axis::bins);
  for (const auto& [key, values] : {std::pair("mean", &x.mean), {"stderr", &x.standard_error}}) {
    form.key(key);
    require_that(nested(form, shape, *values) == shape, "a tally's lists differ in length");
  }
  const bool has_step_error = form.has("step_error", !x.step_error.empty());
  if (has_step_error) require_that(nested(form, shape, x.step_error) == shape, "a tally's lists differ in length");
  const std::size_t bins = std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
  form.key("outside");
  form.group(Group::Record, [&] {
    form.field("mean", form.entry(x.mean, bins));
    form.field("stderr", form.entry(x.standard_error, bins));
    if (has_step_error) form.field("step_error", form.entry(x.step_error, bins));
  });

  form.subject(x.layout.name, kMissing);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    CsvRow row{"tally", bare(count, x.mean[bin], x.standard_error[bin])};
    const auto place = place_of(x.layout, bin);
    for (std::size_t i = 0; i < edges.size(); ++i) std::copy_n(&edges[i][place[i]], 2, &row.bounds[2 * i]);
    form.row(row);
  }
  form.row({"tally_outside", bare(count, x.mean[bins], x.standard_error[bins])});
}

void parameters_field(Form& form, std::vector<ParameterValue>& parameters) {
  form.key("parameters");
  form.by_name(parameters, &ParameterValue::name, [&](ParameterValue& x) { parameter_value(form, x); });
}

/// These keys come first in every kind of result.
void heading_fields(Form& form, Result& x) {
  form.field("status", x.status);
  form.field("seed", x.seed);
  form.field("paths", x.paths);
  form.field("failed_paths", x.failed_paths);
  form.optional("confidence", x.confidence, x.confidence != kDefaultConfidence);
  form.optional("sampling", x.sampling, x.sampling != Sampling::Random);
  form.optional("replicates", x.replicates, x.replicates > 0);
  form.optional("refine", x.is_refined, !x.is_refined);
  parameters_field(form, x.parameters);
}

void estimate_fields(Form& form, Result& x) {
  form.key("outputs");
  form.by_name(x.outputs, &OutputResult::name, [&](OutputResult& output) { output_value(form, output); });
  if (form.has("derived", !x.derived.empty())) {
    form.by_name(x.derived, &DerivedResult::name, [&](DerivedResult& value) { derived_value(form, value); });
  }
  if (form.has("tallies", !x.tallies.empty())) {
    const auto name_in = [](TallyResult& tally) -> std::string& { return tally.layout.name; };
    form.by_name(x.tallies, name_in, [&](TallyResult& tally) {
      form.group(Group::Record, [&] { tally_fields(form, tally, x.paths - x.failed_paths); });
    });
  }
}

void index_fields(Form& form, ColumnIndices& x, const std::vector<std::string>& factors) {
  form.field("mean", x.mean);
  form.field("sd", x.sd);
  for (const auto& kind : {std::pair("first_order", &x.first_order), {"total", &x.total}}) {
    form.key(kind.first);
    form.group(Group::Record, [&] {
      for (std::size_t i = 0; i < factors.size(); ++i) {
        form.key(factors[i]);
        form.group(Group::Record, [&] { mean_fields(form, form.entry(*kind.second, i), "value"); });
      }
    });
  }
  for (std::size_t i = 0; i < factors.size(); ++i) {
    form.row({"first_order", x.first_order[i], factors[i]});
    form.row({"total", x.total[i], factors[i]});
  }
}

}  // namespace

void parameter_value(Form& form, ParameterValue& x) {
  if (!form.comes(Group::Record, is_long(x))) {
    std::vector<int> shape = nested(form, x.shape, x.values);
    if (form.is_reading()) x.shape = std::move(shape);
    return;
  }
  form.group(Group::Record, [&] {
    std::string hash = form.is_reading() ? "" : hash_of(x);
    form.field("shape", x.shape);
    form.field("hash", form.is_reading() ? x.hash : hash);
    require_that(!x.shape.empty() && is_long(x), "a parameter has no shape or no hash");
    // A swept parameter keeps its values beside its hash, since the CSV shows them.
    if (form.has("values", !x.hash.empty() && !x.values.empty() && !form.is_digest())) {
      require_that(nested(form, x.shape, x.values) == x.shape, "a parameter's values do not fit its shape");
    }
  });
}

void fields(Form& form, InputCorrelation& x) {
  form.field("first", x.first);
  form.field("second", x.second);
  form.field("stated", x.stated);
  form.field("pearson", x.pearson);
}

void fields(Form& form, FittedParameter& x) {
  form.field("value", x.value);
  form.field("stderr", x.standard_error);
  form.field("ci", x.ci);
  if (form.optional("data_stderr", x.data_error, !std::isnan(x.data_error))) form.field("data_ci", x.data_ci);
  form.field("state", x.state);
  form.subject(x.name, kMissing);
  form.row({"fitted", bare(0, x.value, x.standard_error, x.ci), name_of(x.state)});
  if (!std::isnan(x.data_error)) form.row({"fitted_to_data", bare(0, x.value, x.data_error, x.data_ci)});
}

void fields(Form& form, FittedTarget& x) {
  form.field("name", x.name);
  form.optional("t", x.time, !std::isnan(x.time));
  form.field("target", x.target);
  form.optional("sd", x.sd, !std::isnan(x.sd));
  mean_fields(form, x.estimate, "value");
  form.subject(x.name, x.time);
  form.row({"target", bare(0, x.target, x.sd)});
}

void fields(Form& form, FittedConstraint& x) {
  form.wording("text", x.text);
  mean_fields(form, x.estimate, "value");
  form.field("limit", x.limit);
  form.field("active", x.is_active);
  form.subject(x.text, kMissing);
  form.row(
      {"constraint", bare(0, x.estimate.mean, x.estimate.standard_error, x.estimate.ci), x.is_active ? "active" : ""});
}

void fields(Form& form, FitResult& x) {
  form.field("status", x.ending);
  form.key("parameters");
  form.by_name(x.parameters, &FittedParameter::name, [&](FittedParameter& parameter) { form.value(parameter); });
  form.field("objective", x.objective);
  form.field("iterations", x.iterations);
  form.field("paths", x.paths);
  form.wording("gradients", x.gradients);
  form.optional("targets", x.targets);
  form.optional("constraints", x.constraints);
}

void fields(Form& form, RareResult& x) {
  form.field("output", x.output);
  form.field("method", x.method);
  form.field("regions", x.regions);
  form.field("effective_sample_size", x.effective_size);
  form.field("gain", x.gain);
  form.field("learning_steps", x.learning_steps);
}

void fields(Form& form, Result& x) {
  form.wording("name", x.name);
  heading_fields(form, x);
  estimate_fields(form, x);
  form.optional("fit", x.fit);
  form.optional("rare", x.rare);
  // These follow from the model and not from its paths.
  if (!form.is_digest()) form.optional("correlations", x.correlations);
  form.wording("warnings", x.warnings);
}

void fields(Form& form, SobolIndices& x) {
  form.wording("name", x.run.name);
  heading_fields(form, x.run);
  form.field("factors", x.factors);
  require_that(!x.factors.empty(), "it has no factors");
  form.key("outputs");
  form.by_name(x.outputs, &OutputIndices::name, [&](OutputIndices& output) {
    columns(form, output.name, output.times,
            [&](std::size_t i) { index_fields(form, form.entry(output.columns, i), x.factors); });
  });
  form.wording("warnings", x.run.warnings);
}

void fields(Form& form, SweptPoint& x) {
  Result& run = x.result;
  form.field("point", x.index);
  if (!form.has("error", !x.error.empty())) {
    heading_fields(form, run);
    estimate_fields(form, run);
    return form.wording("warnings", run.warnings);
  }
  if (!form.is_digest()) form.value(x.error);
  std::string status = "failed";
  form.field("status", status);
  parameters_field(form, run.parameters);
  estimate_fields(form, run);
  require_that(!x.error.empty() && status == "failed" && run.outputs.empty() && run.derived.empty(),
               "a failed point has results, or no cause");
  form.row({.kind = "failed", .key = x.error});
}

void head_fields(Form& form, SweptPoint& x) {
  form.value(x.index);
  form.value(x.error);
  form.value(x.result.warnings);
  heading_fields(form, x.result);
}

void fields(Form& form, SweepFile& x) {
  form.wording("name", x.top.name);
  heading_fields(form, x.top);
  form.field("swept", x.sweep.swept);
  form.field("size", x.sweep.size);
  form.field("failed_points", x.failed_points);
  form.key("points");
  form.group(Group::List, [&] {
    // The reader has taken the points already, one at a time as it parsed them.
    if (!form.is_reading()) {
      for (const SweptPoint& point : x.sweep.points) {
        form.next(true);
        form.group(Group::Point, [&] { fields(form, const_cast<SweptPoint&>(point)); });
      }
    }
    require_that(!form.next(false), "a point is not a record");
  });
  form.wording("warnings", x.top.warnings);
}

void fields(Form& form, Provenance& x) {
  form.field("file", x.file);
  form.field("text", x.text);
  form.field("set", x.settings);
  form.optional("description", x.description, !x.description.empty());
  form.optional("paths", x.paths);
  form.optional("step_bias", x.step_bias, x.step_bias);
}

void fields(Form& form, Convergence::Point& x) {
  form.field("paths", x.paths);
  form.field("mean", x.mean);
  form.field("ci", x.ci);
}

void fields(Form& form, ReplayedSeries::Path& x) {
  form.field("path", x.number);
  form.field("values", x.values);
}

void fields(Form& form, ReplayedSeries& x) {
  form.field("stride", x.stride);
  form.field("paths", x.paths);
}

void fields(Form& form, DecisionPlot::Point& x) {
  form.field("t", x.time);
  form.field("features", x.features);
  form.field("acts", x.acts);
}

void fields(Form& form, DecisionPlot& x) {
  form.field("paths", x.paths);
  form.field("times", x.times);
  form.field("shares", x.shares);
  form.field("features", x.features);
  form.field("points", x.points);
  const auto fits = [&](const DecisionPlot::Point& point) { return point.features.size() == x.features.size(); };
  require_that(x.times.size() == x.shares.size() && std::ranges::all_of(x.points, fits),
               "a decision's lists differ in length");
}

void fields(Form& form, Execution& x) {
  form.optional("version", x.version, true);
  form.field("backend", x.backend);
  form.field("device", x.device);
  form.field("steps", x.steps);
  form.optional("private_steps", x.private_steps, x.private_steps > 0);
  form.key("seconds");
  form.group(Group::Record, [&] {
    form.field("compile", x.compile_seconds);
    form.field("simulate", x.simulate_seconds);
    form.field("total", x.total_seconds);
    form.optional("learning", x.learning_seconds, x.learning_seconds > 0);
  });
  form.optional("scenario", x.scenario, !x.scenario.file.empty());
  if (form.has("convergence", !x.convergence.empty())) {
    form.by_name(x.convergence, &Convergence::output, [&](Convergence& stages) { form.value(stages.points); });
  }
  if (form.has("replayed", !x.replayed.empty())) {
    form.by_name(x.replayed, &ReplayedSeries::output, [&](ReplayedSeries& series) { form.value(series); });
  }
  if (form.has("decisions", !x.decisions.empty())) {
    form.by_name(x.decisions, &DecisionPlot::decision, [&](DecisionPlot& plot) { form.value(plot); });
  }
}

void write_fields(Form& form, FindingsView findings) {
  findings.visit([&]<class T>(const T& x) {
    if constexpr (std::is_same_v<T, SweepResult>) {
      SweepFile file{const_cast<T&>(x), overview(x), x.failed_points()};
      fields(form, file);
    } else {
      fields(form, const_cast<T&>(x));
    }
  });
}

}  // namespace mcsim
