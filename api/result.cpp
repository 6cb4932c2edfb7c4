// The public face of a typed result.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "api/boundary.hpp"
#include "api/internals.hpp"
#include "base/diagnostic.hpp"
#include "base/file_bytes.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/report/html/html.hpp"
#include "engine/report/text/text.hpp"
#include "engine/result/findings.hpp"
#include "engine/study/methods.hpp"

namespace mcsim::v1 {

struct Result::State {
  explicit State(Findings found, Samples kept = {}, std::string json = {}, std::string cause = {})
      : findings(std::move(found)), samples(std::move(kept)), text(std::move(json)), error(std::move(cause)) {
    if (std::holds_alternative<mcsim::Result>(findings)) return;
    auto top = std::make_unique<mcsim::Result>(overview(findings));
    if (const auto* indices = std::get_if<SobolIndices>(&findings)) add_means(*indices, *top);
    top_of_study = std::move(top);
  }

  /// Returns the run itself, or what a sweep or Sobol indices have in common with one.
  const mcsim::Result& run() const { return top_of_study ? *top_of_study : std::get<mcsim::Result>(findings); }

  [[noreturn]] void refuse(std::string_view what, std::string_view name, const std::vector<std::string>& known) const {
    const bool is_sweep = std::holds_alternative<SweepResult>(findings);
    throw InputError(describe({}, fmt::format("the result has no {} '{}'", what, excerpt(name)),
                              is_sweep ? "this is a sweep: see points()" : did_you_mean(name, known)));
  }

  std::vector<std::string> output_names() const {
    std::vector<std::string> names;
    for (const OutputResult& output : run().outputs) names.push_back(output.name);
    for (const DerivedResult& value : run().derived) names.push_back(value.name);
    return names;
  }

  /// Calls visit(output), with a derived value made to look like an output.
  template <class Visit>
  auto with_output(std::string_view name, const Visit& visit) const {
    const auto output = std::ranges::find(run().outputs, name, &OutputResult::name);
    if (output != run().outputs.end()) return visit(*output);
    const auto value = std::ranges::find(run().derived, name, &DerivedResult::name);
    if (value == run().derived.end()) refuse("output", name, output_names());
    return visit(OutputResult{.estimates = {value->estimate}, .details = {{.sensitivities = value->sensitivities}}});
  }

  /// Returns the time of a column, and what it has beside its mean.
  std::pair<double, Details> column(std::string_view name, std::optional<std::size_t> index) const {
    return with_output(name, [&](const OutputResult& output) {
      const std::size_t last = output.estimates.size() - 1;
      const std::size_t i = index.value_or(last);
      if (i > last)
        throw InputError(fmt::format("the index is {}, and the last of '{}' is {}", i, excerpt(name), last));
      return std::pair(output.times.empty() ? kMissing : output.times[i],
                       output.details.empty() ? Details() : output.details[i]);
    });
  }

  static void add_means(const SobolIndices& indices, mcsim::Result& top) {
    for (const auto& [name, times, columns] : indices.outputs) {
      OutputResult& output = top.outputs.emplace_back(OutputResult{name, times});
      for (const ColumnIndices& x : columns) {
        output.estimates.push_back({0, x.mean, kMissing, {kMissing, kMissing}, x.sd, kMissing, kMissing});
      }
    }
  }

  Findings findings;
  Samples samples;
  std::string text;   ///< It is the JSON of a result that was read from a file, or of a point that failed.
  std::string error;  ///< It is empty unless this is a point that failed.
  std::unique_ptr<const mcsim::Result> top_of_study;
};

namespace {

constexpr std::size_t kMostResultBytes = std::size_t{1} << 32U;

Estimate public_estimate(double time, const mcsim::Estimate& e) {
  return {time, e.count, e.mean, e.standard_error, e.ci[0],           e.ci[1],
          e.sd, e.min,   e.max,  e.step_error,     e.regression_error};
}

std::vector<SensitivityEstimate> public_slopes(double time, const std::vector<mcsim::SensitivityEstimate>& estimates) {
  std::vector<SensitivityEstimate> found;
  found.reserve(estimates.size());
  for (const auto& [key, method, e] : estimates) found.push_back({key, method, public_estimate(time, e)});
  return found;
}

std::vector<TailEstimate> public_tails(const std::vector<LevelEstimate>& estimates) {
  std::vector<TailEstimate> tails(estimates.size());
  std::ranges::transform(estimates, tails.begin(), [](const LevelEstimate& e) {
    TailEstimate tail{
        e.p, e.value, e.ci[0], e.ci[1], e.step_error, public_slopes(kMissing, e.sensitivities), e.regression_error};
    for (const auto& [value, ci] : e.contributions) tail.contributions.push_back({value, ci[0], ci[1]});
    return tail;
  });
  return tails;
}

}  // namespace

Result Internals::result(Findings findings, Samples samples) {
  return Result(std::make_shared<Result::State>(std::move(findings), std::move(samples)));
}

Result Internals::read(std::string text, const std::string& file) {
  Findings findings = read_findings(text, file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return Result(std::make_shared<Result::State>(std::move(findings), Samples(), std::move(text)));
}

const Findings& Internals::findings(const Result& result) { return result.state_->findings; }

const std::string& Internals::stored_text(const Result& result) { return result.state_->text; }

std::string Internals::html_fragment(const Result& result) {
  return in_engine([&] { return to_html_fragment(findings(result)); });
}

Result Result::from_file(const std::filesystem::path& file) {
  return in_engine([&] { return Internals::read(read_bytes(file, kMostResultBytes), file.string()); });
}

Result Result::from_json(std::string text) {
  return in_engine([&] { return Internals::read(std::move(text), ""); });
}

Result Result::merge(const std::vector<std::filesystem::path>& shards) {
  if (shards.empty()) throw InputError("merge needs the file of each shard, and was given none");
  return in_engine([&] { return Internals::result(merge_shards({shards.begin(), shards.end()})); });
}

std::string Result::status() const {
  return std::string(state_->error.empty() ? name_of(state_->run().status) : "failed");
}

std::string Result::digest() const {
  const std::string& stored = state_->run().execution.stored_digest;
  return stored.empty() ? in_engine([&] { return mcsim::digest(state_->findings); }) : stored;
}

std::uint64_t Result::paths() const { return state_->run().paths; }

std::vector<std::string> Result::warnings() const {
  return state_->error.empty() ? state_->run().warnings : std::vector{state_->error};
}

double Result::parameter(std::string_view name) const {
  std::vector<std::string> known;
  for (const ParameterValue& x : state_->run().parameters) {
    known.push_back(x.name);
    if (x.name != name) continue;
    if (x.shape.empty() && std::isfinite(x.values[0])) return x.values[0];
    throw InputError(fmt::format("the parameter '{}' is not one finite number", excerpt(name)));
  }
  state_->refuse("parameter", name, known);
}

std::vector<std::string> Result::outputs() const { return state_->output_names(); }

Estimate Result::estimate(std::string_view output) const { return series(output).back(); }

std::vector<Estimate> Result::series(std::string_view output) const {
  return state_->with_output(output, [](const OutputResult& found) {
    std::vector<Estimate> estimates(found.estimates.size());
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      estimates[i] = public_estimate(found.times.empty() ? kMissing : found.times[i], found.estimates[i]);
    }
    return estimates;
  });
}

std::optional<DualBound> Result::dual(std::string_view output) const {
  const std::optional<Dual> found = state_->column(output, {}).second.dual;
  if (!found) return std::nullopt;
  return DualBound{found->mean, found->standard_error};
}

std::optional<RareSummary> Result::rare() const {
  const std::optional<RareResult>& found = state_->run().rare;
  if (!found) return std::nullopt;
  return RareSummary{found->output,  std::string(name_of(found->method)),
                     found->regions, found->effective_size,
                     found->gain,    found->learning_steps};
}

std::vector<TailEstimate> Result::quantiles(std::string_view output, std::optional<std::size_t> index) const {
  return public_tails(state_->column(output, index).second.quantiles);
}

std::vector<TailEstimate> Result::tail_means(std::string_view output, std::optional<std::size_t> index) const {
  return public_tails(state_->column(output, index).second.tail_means);
}

std::vector<TailEstimate> Result::lower_tail_means(std::string_view output, std::optional<std::size_t> index) const {
  return public_tails(state_->column(output, index).second.lower_tail_means);
}

std::optional<HistogramEstimate> Result::histogram(std::string_view output, std::optional<std::size_t> index) const {
  const std::optional<HistogramResult> found = state_->column(output, index).second.histogram;
  if (!found) return std::nullopt;
  return HistogramEstimate{found->edges, found->counts, found->standard_errors,
                           found->below, found->above,  found->is_weighted};
}

std::vector<SensitivityEstimate> Result::sensitivities(std::string_view output,
                                                       std::optional<std::size_t> index) const {
  const auto [time, details] = state_->column(output, index);
  return public_slopes(time, details.sensitivities);
}

std::vector<std::string> Result::tallies() const {
  std::vector<std::string> names;
  for (const TallyResult& tally : state_->run().tallies) names.push_back(tally.layout.name);
  return names;
}

TallyEstimate Result::tally(std::string_view name) const {
  for (const auto& [layout, means, errors, step_errors] : state_->run().tallies) {
    if (layout.name != name) continue;
    const StandardArithmetic arithmetic;
    return {edges_of(layout.axes[0]),
            layout.axes.size() > 1 ? edges_of(layout.axes[1]) : std::vector<double>(),
            {means.begin(), means.end() - 1},
            {errors.begin(), errors.end() - 1},
            means.back(),
            errors.back(),
            {step_errors.begin(), step_errors.end() - (step_errors.empty() ? 0 : 1)},
            layout.axes.size() > 2 ? edges_of(layout.axes[2]) : std::vector<double>()};
  }
  state_->refuse("tally", name, tallies());
}

std::vector<Result> Result::points() const {
  std::vector<Result> points;
  const auto* sweep = std::get_if<SweepResult>(&state_->findings);
  if (sweep == nullptr) return points;
  for (const SweptPoint& point : sweep->points) {
    mcsim::Result run = point.result;
    run.name = sweep->name;
    std::string json = point.error.empty() ? "" : in_engine([&] { return to_json(point); });
    points.push_back(Result(std::make_shared<State>(std::move(run), Samples(), std::move(json), point.error)));
  }
  return points;
}

Importance Result::importance() const {
  const auto* found = std::get_if<SobolIndices>(&state_->findings);
  if (found == nullptr) throw InputError("the result holds no Sobol indices");
  Importance importance{{}, warnings(), json(), csv(), table(), status(), digest(), paths()};
  for (const auto& [name, times, columns] : found->outputs) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto index = [time = times.empty() ? kMissing : times[i]](const mcsim::Estimate& e) {
        return Estimate{time,     e.count,  e.mean,   e.standard_error, e.ci[0],           e.ci[1],
                        kMissing, kMissing, kMissing, e.step_error,     e.regression_error};
      };
      for (std::size_t j = 0; j < found->factors.size(); ++j) {
        importance.indices.push_back(
            {name, found->factors[j], index(columns[i].first_order[j]), index(columns[i].total[j])});
      }
    }
  }
  return importance;
}

FitSummary Result::fit() const {
  const std::optional<FitResult>& found = state_->run().fit;
  if (!found) throw InputError("the result is not that of a fit");
  FitSummary fit{std::string(name_of(found->ending)), {}, found->objective, found->iterations};
  for (const FittedParameter& x : found->parameters) {
    fit.parameters.push_back({x.name, std::string(name_of(x.state)), x.value, x.standard_error, x.ci[0], x.ci[1],
                              x.data_error, x.data_ci[0], x.data_ci[1]});
  }
  return fit;
}

const Samples& Result::samples() const { return state_->samples; }

std::string Result::json() const {
  return state_->text.empty() ? in_engine([&] { return to_json(state_->findings); }) : state_->text;
}

std::string Result::csv() const {
  return in_engine([&] { return to_csv(state_->findings); });
}

std::string Result::table() const {
  return in_engine([&] { return to_table(state_->findings); });
}

std::string Result::html() const {
  return in_engine([&] { return to_html(state_->findings); });
}

void Result::save(const std::filesystem::path& file) const {
  const std::u32string kind = folded_case(file.extension().string());
  if (kind != U".json" && kind != U".csv" && kind != U".html" && kind != U".htm") {
    throw InputError(valid_utf8(fmt::format("'{}' must end in .json, .csv or .html", file.string())));
  }
  in_engine([&] {
    if (kind == U".csv") return write_file(file.string(), csv_source(state_->findings));
    if (kind == U".json" && state_->text.empty()) return write_file(file.string(), json_source(state_->findings));
    write_file(file.string(), kind == U".json" ? json() : html());
  });
}

}  // namespace mcsim::v1
