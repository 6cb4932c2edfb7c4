// The public API of mcsim. It needs C++17, and its names keep working in later releases.
//
//   mcsim::Scenario scenario = mcsim::Scenario::from_file("option.yaml");
//   scenario.set("K", 110);
//   double price = scenario.run().estimate("call").mean;
//
// Any number of threads may call const members at once. Every fault is an mcsim::Error, or std::bad_alloc.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#define MCSIM_EXPORT __attribute__((visibility("default")))

namespace mcsim::v1 {

/// The version of the library, such as "0.1.0".
MCSIM_EXPORT std::string version();

/// what() is the message that the command line prints. A back end that cannot run, or a file that cannot be written,
/// throws this class itself.
class MCSIM_EXPORT Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string file = {}, int line = 0, int column = 0)
      : std::runtime_error(message), file_(std::move(file)), line_(line), column_(column) {}

  const std::string& file() const { return file_; }  ///< empty if the fault is in no file
  int line() const { return line_; }                 ///< from 1; 0 if it is not known
  int column() const { return column_; }             ///< likewise, in characters

 private:
  std::string file_;
  int line_, column_;
};

/// A fault in a scenario, a data file or an argument.
class MCSIM_EXPORT InputError : public Error {
 public:
  using Error::Error;
};

/// A path failed, such as by the logarithm of a negative number. The position is that of the operation.
class MCSIM_EXPORT PathError : public Error {
 public:
  PathError(const Error& error, std::uint64_t path) : Error(error), path_(path) {}

  std::uint64_t path() const { return path_; }  ///< the lowest that failed, from 0

 private:
  std::uint64_t path_;
};

enum class Backend : std::uint8_t { Auto, Cpu, Cuda, Reference };

struct Progress {
  std::uint64_t done = 0, total = 0;  ///< paths, or the points of a sweep; with a precision, the total is a forecast
  double seconds = 0;
};

/// Part `number` of `count`, from 1. Once it is whole it is written to `file`, for Result::merge().
struct Shard {
  std::uint64_t number = 0, count = 0;
  std::filesystem::path file;
};

/// What is set here overrides the scenario's `run` section.
struct Options {
  std::optional<std::uint64_t> paths, seed;
  std::optional<Backend> backend;
  std::optional<int> threads;  ///< the most CPU threads; 0 for one a core
  std::vector<int> devices;    ///< the GPUs, as `mcsim devices` numbers them
  bool samples = false;        ///< keep each path's outputs and inputs in memory
  bool step_bias = false;      ///< also run at half the step, and estimate the discretisation error
  /// Once another thread or a signal handler sets it, a run returns what it has, with the status "interrupted".
  const std::atomic<bool>* interrupt = nullptr;
  /// Called on the caller's thread, about every 20 ms. It must not throw.
  std::function<void(const Progress&)> on_progress;
  /// The run keeps its progress in this file, and resumes from it if it exists.
  std::optional<std::filesystem::path> checkpoint;
  double checkpoint_seconds = 60;  ///< how often the checkpoint is written
  /// Only this part is run. Its result has no estimates, except for the points of a sweep.
  std::optional<Shard> shard;
};

/// A number that does not exist is a NaN.
struct Estimate {
  double time = 0;  ///< in a series
  std::uint64_t count = 0;
  double mean = 0, standard_error = 0, ci_low = 0, ci_high = 0, sd = 0, min = 0, max = 0;
  /// It is the part of the standard error that comes from the steps, and a NaN where they are not refined.
  double step_error = 0;
  /// It is the part that comes from the regressions of conditional means, and a NaN where they leave none.
  double regression_error = 0;
};

/// No rule for the decisions gives a better mean than this, but for its error. With no such bound, both are NaNs.
struct DualBound {
  double mean = 0, standard_error = 0;
};

/// The derivative of a mean, a quantile, a tail mean or a derived value. The key names the parameters, as in the result
/// file.
struct SensitivityEstimate {
  std::string key, method;
  Estimate estimate;
};

/// The part of a tail mean that one element of the output's `contributions` makes.
struct TailContribution {
  double value = 0, ci_low = 0, ci_high = 0;
};

/// A quantile or a tail mean. An interval lacks an end if too few paths lie beyond it.
struct TailEstimate {
  double p = 0, value = 0, ci_low = 0, ci_high = 0;
  double step_error = 0;
  std::vector<SensitivityEstimate> sensitivities;
  double regression_error = 0;
  std::vector<TailContribution> contributions;  ///< They add up to the value. Only an upper tail mean can have them.
};

/// How the paths were sent to the output that `rare` names.
struct RareSummary {
  std::string output;
  std::string method;  ///< It is "importance_sampling", "splitting", or "none" if the event was not found.
  std::uint64_t regions = 0;
  double effective_sample_size = 0;  ///< So many hits of plain paths would give the same sampling error.
  double gain = 0;                   ///< Plain paths would take this many times the steps, with those of the learning.
  std::uint64_t learning_steps = 0;
};

/// A bin holds its lower edge, and the last one its upper edge too.
struct HistogramEstimate {
  std::vector<double> edges;
  std::vector<double> counts;           ///< They are whole, unless the paths have weights.
  std::vector<double> standard_errors;  ///< of the counts
  double below = 0, above = 0;
  bool is_weighted = false;  ///< If so, each path counts by its weight.
};

/// Each bin's mean per path. A map goes row by row: bin (i, j) is at i * (y_edges.size() - 1) + j.
/// With three axes, bin (i, j, k) is at that times (z_edges.size() - 1), plus k.
struct TallyEstimate {
  std::vector<double> x_edges, y_edges;  ///< the second is empty if the tally has one axis
  std::vector<double> means, standard_errors;
  double outside_mean = 0, outside_standard_error = 0;
  std::vector<double> step_errors;  ///< It is empty where steps are not refined.
  std::vector<double> z_edges;      ///< It is empty unless the tally has three axes.
};

/// A row for each path, in order. A NaN stands for a value that was not counted.
struct Samples {
  std::vector<std::uint64_t> paths;
  std::vector<std::string> names;            ///< of the outputs, and then the inputs
  std::vector<std::vector<double>> columns;  ///< one for each name
};

/// A parameter that a fit has found, or one element of it, such as "vol[3]". Its errors are NaNs unless the fit
/// converged and determined it.
struct FittedValue {
  std::string name;
  std::string state;  ///< It is "free", "at_lower_bound", "at_upper_bound" or "undetermined".
  double value = 0, standard_error = 0, ci_low = 0, ci_high = 0;
  double data_error = 0, data_ci_low = 0, data_ci_high = 0;  ///< These come from the targets' `sd`.
};

/// What `mcsim fit` finds.
struct FitSummary {
  std::string status;  ///< It is "converged", "not_converged", "infeasible", "path_failed" or "stopped".
  std::vector<FittedValue> parameters;
  double objective = 0;
  std::uint64_t iterations = 0;
};

struct Importance;

/// The result of a run, a sweep, or a point of a sweep. It never changes, and a copy is cheap. A member that is given a
/// name which the result lacks throws InputError.
class MCSIM_EXPORT Result {
 public:
  /// These read a file that save() or `mcsim run -o` wrote as JSON, or its text.
  static Result from_file(const std::filesystem::path& file);
  static Result from_json(std::string text);
  /// Joins the files of all the shards of a run, a sweep or Sobol indices, in any order.
  static Result merge(const std::vector<std::filesystem::path>& shards);

  /// "complete", "time_limit", "not_converged" or "interrupted"; for a point of a sweep also "failed".
  std::string status() const;
  /// 32 hexadecimal digits, the same on every machine for one scenario and seed.
  std::string digest() const;
  std::uint64_t paths() const;
  std::vector<std::string> warnings() const;
  /// A parameter that is one number.
  double parameter(std::string_view name) const;

  /// The names of the outputs, and then those of the derived values.
  std::vector<std::string> outputs() const;
  /// A series gives its last time.
  Estimate estimate(std::string_view output) const;
  std::vector<Estimate> series(std::string_view output) const;
  /// Only the output that the decisions improve has one. Its estimate is the learnt rule's, but with an interval that
  /// covers the optimum.
  std::optional<DualBound> dual(std::string_view output) const;
  /// Only a run of a scenario with `rare` has one.
  std::optional<RareSummary> rare() const;

  /// These are empty unless the scenario asks for them. `index` counts the times of series(), and defaults to the last.
  std::vector<TailEstimate> quantiles(std::string_view output, std::optional<std::size_t> index = {}) const;
  std::vector<TailEstimate> tail_means(std::string_view output, std::optional<std::size_t> index = {}) const;
  std::vector<TailEstimate> lower_tail_means(std::string_view output, std::optional<std::size_t> index = {}) const;
  std::optional<HistogramEstimate> histogram(std::string_view output, std::optional<std::size_t> index = {}) const;
  std::vector<SensitivityEstimate> sensitivities(std::string_view output, std::optional<std::size_t> index = {}) const;

  /// The names of the tallies.
  std::vector<std::string> tallies() const;
  TallyEstimate tally(std::string_view name) const;

  /// Empty unless this is a sweep, which has no outputs of its own.
  std::vector<Result> points() const;
  /// Gives the Sobol indices that were merged or read from a file. Throws InputError for any other result.
  Importance importance() const;
  /// Throws InputError unless this is the result of a fit.
  FitSummary fit() const;
  /// Empty unless Options::samples was set.
  const Samples& samples() const;

  /// These make the texts that the command line writes.
  std::string json() const;
  std::string csv() const;
  std::string html() const;
  std::string table() const;
  /// Writes .json, .csv or .html. After a fault the file is as it was.
  void save(const std::filesystem::path& file) const;

 private:
  friend struct Internals;
  struct State;
  explicit Result(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

/// What `mcsim validate` finds.
struct Validation {
  bool passed = false;
  std::string json, table;
};

/// The shares of an output's variance that are due to a factor: alone, and with its interactions.
struct SobolIndex {
  std::string output, factor;
  Estimate first_order, total;
};

/// What `mcsim importance` finds.
struct Importance {
  std::vector<SobolIndex> indices;  ///< for each output, time and factor
  std::vector<std::string> warnings;
  std::string json, csv, table;
  std::string status, digest;  ///< These and `paths` are as in a Result.
  std::uint64_t paths = 0;
};

/// A model with its parameters. Changing a copy leaves the original as it is.
class MCSIM_EXPORT Scenario {
 public:
  /// A YAML file, or by its extension an SBML file.
  static Scenario from_file(const std::filesystem::path& file);
  /// YAML or JSON, read as if it were the content of `file`: errors name that, and paths start from its folder.
  static Scenario from_text(std::string text, const std::filesystem::path& file = "scenario.yaml");

  /// Each changes a parameter, as --set does. A parameter that is set is no longer swept.
  Scenario& set(std::string_view name, double value);
  Scenario& set(std::string_view name, std::string_view expression);
  Scenario& set_vector(std::string_view name, std::vector<double> values);
  /// The values go row by row.
  Scenario& set_matrix(std::string_view name, std::size_t rows, std::size_t columns, std::vector<double> values);

  /// Runs the scenario, or each point of its sweep. A point that fails gives a warning, and no exception.
  Result run(const Options& options = {}) const;
  /// Tests it against its `expect` values and the reference simulator. `alpha` is the chance that a correct model
  /// fails. This and importance() take the base parameters of a sweep.
  Validation validate(const Options& options = {}, double alpha = 0.001) const;
  Importance importance(const Options& options = {}) const;
  /// Finds the parameters that its `fit` section asks for, and gives a run with them, whose fit() lists them. A fit
  /// that fails gives its best point so far, and no exception.
  Result fit(const Options& options = {}) const;

 private:
  friend struct Internals;
  struct State;
  explicit Scenario(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace mcsim::v1

// The engine has some of the same names, so the library's own source goes without this.
#ifndef MCSIM_BUILDING_API
namespace mcsim {
using namespace v1;
}
#endif
