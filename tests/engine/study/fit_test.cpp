#include "engine/study/fit/fit.hpp"

#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "engine/cuda/cuda_backend.hpp"
#include "engine/report/text/text.hpp"
#include "engine/run/loop.hpp"
#include "tests/engine/study/support.hpp"
#include "tests/scenarios/files.hpp"

namespace mcsim {
namespace {

using Ending = FitResult::Ending;
using FitState = FittedParameter::State;

constexpr const char* kHestonCase = "tests/scenarios/fit/heston_quotes.yaml";
constexpr const char* kTiesCase = "tests/scenarios/fit/two_ties.yaml";

Result fit_of(const Model& model, RunOptions options = {}) {
  options.backend = "cpu";
  options.keeps_plot_data = false;
  return std::get<Result>(run_to_end(*make_procedure("fit", model, options)));
}

Result fit_text(const std::string& text, std::uint64_t paths = 20'000) {
  return fit_of(read_model_text(text), {.paths = paths});
}

/// Reads a first line such as "# fit: {a: 1, b: 2}".
std::vector<double> answer_in(const std::string& file) {
  std::string line, name;
  std::getline(std::ifstream(file), line);
  std::istringstream words(line.substr(line.find('{') + 1));
  std::vector<double> values;
  for (double value = 0; words >> name >> value; words.ignore()) values.push_back(value);
  return values;
}

/// Each value must lie within 4.5 standard errors of the answer, and each error be under this share of it.
void check_answer(const Result& result, const std::vector<double>& answer, double most_error) {
  const FitResult& fit = result.fit.value();
  CHECK(fit.ending == Ending::Converged);
  CHECK(result.status == Status::Complete);
  REQUIRE(fit.parameters.size() == answer.size());
  for (std::size_t i = 0; i < answer.size(); ++i) {
    const FittedParameter& x = fit.parameters[i];
    CAPTURE(x.name, x.value, x.standard_error);
    CHECK(std::abs(x.value - answer[i]) < 4.5 * x.standard_error);
    CHECK(x.standard_error < most_error * std::abs(answer[i]));
  }
}

// Of 200 intervals at 95%, fewer than 173 hold with a chance under 1e-6. Those of half the width hold 68% of the time,
// which gives from 103 to 166 but for a chance of 1e-6 on each side. So errors that are twice or half the truth fail.
void check_coverage(const Model& model, double truth) {
  int held = 0, held_by_half = 0;
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    const FittedParameter x = fit_of(model, {.paths = 4096, .seed = seed, .threads = 1}).fit.value().parameters[0];
    held += x.ci[0] <= truth && truth <= x.ci[1] ? 1 : 0;
    held_by_half += std::abs(x.value - truth) <= (x.ci[1] - x.ci[0]) / 4 ? 1 : 0;
  }
  CHECK(held >= 173);
  CHECK(held_by_half >= 103);
  CHECK(held_by_half <= 166);
}

std::string with_replaced(std::string text, const std::string& part, const std::string& other) {
  return text.replace(text.find(part), part.size(), other);
}

/// Notes the kernel's source of each job that a procedure runs.
class SourceWatcher final : public Procedure {
 public:
  explicit SourceWatcher(Procedure& watched) : watched_(watched) {}
  const RunContext& context() const override { return watched_.context(); }
  std::vector<Pass> next() override {
    std::vector<Pass> passes = watched_.next();
    if (passes.empty()) return passes;
    ++jobs;
    sources.insert(cuda::emit_source(passes[0].job->job().program));
    return passes;
  }
  void accept(std::vector<Outcome> outcomes) override { watched_.accept(std::move(outcomes)); }
  Findings finish(Execution execution) override { return watched_.finish(std::move(execution)); }
  Progress progress(std::uint64_t running) const override { return watched_.progress(running); }
  StoredFile identity() const override { return {}; }
  std::uint64_t revision() const override { return 0; }
  void save(StoredFile& /*file*/, const Execution& /*execution*/) override {}
  Execution resume(const StoredFile& /*file*/) override { return {}; }

  int jobs = 0;
  std::set<std::string> sources;

 private:
  Procedure& watched_;
};

}  // namespace

TEST_CASE("each fit with a known answer finds it", "[fit]") {
  const std::string file = GENERATE(from_range(testing::scenarios_under({"tests/scenarios/fit"})));
  CAPTURE(file);
  if (file != kHestonCase) check_answer(fit_of(read_model(file)), answer_in(file), 0.02);
}

TEST_CASE("a few kernels serve all the iterations of Heston's calibration", "[fit][slow]") {
  const Model model = read_model(kHestonCase);
  const RunOptions options{.paths = 1 << 17, .backend = "cpu"};
  const std::unique_ptr<Procedure> fit = make_fit(model, options);
  SourceWatcher watcher(*fit);
  check_answer(std::get<Result>(run_to_end(watcher)), answer_in(kHestonCase), 0.4);
  // They are those of the values, of the pairs of grids, and of the tangents.
  CHECK(watcher.sources.size() == 3);
  CHECK(watcher.jobs > 100);
}

// The full tier takes a minute, so it runs only when it is asked for: test_engine_study "[full]".
TEST_CASE("Heston's five parameters come from 15 quotes, each within 3%", "[.][fit][full]") {
  const Result result = fit_of(read_model(kHestonCase));
  const std::vector<double> answer = answer_in(kHestonCase);
  check_answer(result, answer, 0.01);
  for (std::size_t i = 0; i < answer.size(); ++i)
    CHECK(result.fit.value().parameters[i].value == Approx(answer[i]).epsilon(0.03));
}

TEST_CASE("the interval of a fitted parameter covers over 200 seeds", "[fit][stat][slow]") {
  const auto [text, truth] = GENERATE(table<std::string, double>({
      // Two residuals on the same paths are correlated, and no value of m meets both.
      {"parameters: {m: 1}\ninputs: {z: normal()}\noutputs: {x: '[m + z, m + z + normal()/4]'}\n"
       "fit: {parameters: {m: [0, 5]}, match: {x: [1.9, 2.1]}}",
       2},
      {testing::content_of("tests/scenarios/fit/newsvendor.yaml"), 112.408},
      {"parameters: {a: 3}\noutputs: {fails: normal() > a}\n"
       "fit: {parameters: {a: [0, 5]}, minimize: a, subject_to: [mean(fails) <= 0.1]}",
       1.2815516},
  }));
  CAPTURE(text);
  check_coverage(read_model_text(text), truth);
}

TEST_CASE("the interval covers where the steps have a bias too", "[.][fit][stat][full]") {
  check_coverage(read_model("tests/scenarios/fit/euler_growth.yaml"), 1);
}

TEST_CASE("the data's error is that of a weighted regression", "[fit]") {
  const Result result = fit_text(
      "parameters: {m: 0}\noutputs: {x: '[m, 2*m] + normal()'}\n"
      "fit: {parameters: {m: [-9, 9]}, match: {x: {to: [1, 2], sd: [0.3, 0.8]}}}");
  const FittedParameter& m = result.fit.value().parameters[0];
  CHECK(m.data_error == Approx(0.24));  // That is 1/sqrt(1/0.3^2 + 4/0.8^2).
  CHECK(m.data_ci[1] - m.value == Approx(1.959964 * 0.24));
  CHECK(result.fit.value().gradients == "pathwise");
}

TEST_CASE("the closing run is a plain run at the answer, on paths that the search did not see", "[fit]") {
  Model model = read_model_text(
      "parameters: {m: 0, twice: 2*m}\noutputs: {x: twice + normal()}\nfit: {parameters: {m: [-9, 9]}, match: {x: 1}}");
  Result fitted = fit_of(model, {.paths = 4096});
  CHECK(std::abs(fitted.outputs[0].estimates[0].mean - 1) > 1e-4);
  set_parameter(model, "m=" + value_text(fitted.parameters[0]));
  CHECK(digest(read_findings(to_json(fitted))) == digest(fitted));
  CHECK(to_table(read_findings(to_json(fitted))) == to_table(fitted));
  fitted.fit.reset();
  CHECK(digest(fitted) == digest(run(model, {.paths = 4096, .backend = "cpu"})));
}

TEST_CASE("a fit has the same bits on any number of threads", "[fit]") {
  const Model model = read_model("tests/scenarios/fit/shortfall_limit.yaml");
  CHECK(digest(fit_of(model, {.paths = 5000, .threads = 1})) == digest(fit_of(model, {.paths = 5000, .threads = 5})));
}

TEST_CASE("a constraint is found from starts where no path fails, and where all do", "[fit]") {
  const std::string start = GENERATE("a: 20, b: 10", "a: 0.2, b: 0.2");
  const std::string wide =
      with_replaced(testing::content_of(kTiesCase), "[2, 20], b: [1, 10]", "[0.1, 99], b: [0.1, 99]");
  const Result result = fit_text(with_replaced(wide, "a: 7, b: 5", start), 400'000);
  check_answer(result, answer_in(kTiesCase), 0.02);
  CHECK(result.fit.value().constraints.at(0).is_active);
  CHECK(holds(to_table(result), "mean(fails) <= 0.001"));
}

TEST_CASE("a fit names what holds its answer, and what it cannot determine", "[fit]") {
  const Result result = fit_text(
      "parameters: {a: 1, b: 1, c: 1, d: 1, unused: 1}\ninputs: {z: normal()}\n"
      "outputs: {x: a*b*exp(z/5), y: c + z, w: d + z}\n"
      "fit: {parameters: {a: [0.1, 9], b: [0.1, 9], c: [-5, 5], d: [0, 2], unused: [0, 2]}, match: {x: 6, y: 2, w: "
      "3}}");
  std::vector<FitState> states;
  for (const FittedParameter& x : result.fit.value().parameters) states.push_back(x.state);
  CHECK(states == std::vector{FitState::Undetermined, FitState::Undetermined, FitState::Free, FitState::AtUpperBound,
                              FitState::Undetermined});
  CHECK(result.status == Status::Complete);
  CHECK(warns(result, "do not determine a, b, unused"));
  CHECK(result.outputs[0].estimates[0].mean == Approx(6).margin(0.1));
  CHECK(std::isnan(result.fit.value().parameters[0].standard_error));
}

TEST_CASE("a bound that holds only by chance leaves the parameter its interval", "[fit]") {
  const Model model = read_model_text(
      "parameters: {m: 1}\noutputs: {x: m + normal()}\nfit: {parameters: {m: [0, 5]}, match: {x: 0.001}}");
  int on_bound = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const FittedParameter m = fit_of(model, {.paths = 4096, .seed = seed}).fit.value().parameters[0];
    on_bound += m.state == FitState::AtLowerBound ? 1 : 0;
    CHECK(m.ci[1] > 0.01);
  }
  CHECK(on_bound > 0);
}

TEST_CASE("a fit that fails says so, with its best point", "[fit]") {
  const std::string root = "inputs: {u: uniform()}\noutputs: {y: sqrt(a - 2*u)}\nfit: {parameters: {a: [0, 10]}, ";
  const auto [text, ending, words, best] = GENERATE_COPY(table<std::string, Ending, std::string, double>({
      {"parameters: {a: 5}\n" + root + "match: {y: 0.5}}", Ending::PathFailed, "a path fails at line 3: sqrt(-", 2},
      {"parameters: {a: 1}\n" + root + "match: {y: 2}}", Ending::PathFailed, "at or next to a = 1,", 1},
      {"parameters: {a: 5}\n" + root + "minimize: a, subject_to: [mean(y) >= 4]}", Ending::Infeasible,
       "cannot meet mean(y) >= 4", 10},
      {"parameters: {a: 1}\noutputs: {y: abs(a - 2.3)}\nfit: {parameters: {a: [0, 5]}, minimize: y}",
       Ending::NotConverged, "did not converge", 2.3},
  }));
  CAPTURE(text);
  const Result result = fit_text(text);
  CHECK(result.fit.value().ending == ending);
  CHECK(result.status == Status::NotConverged);
  CHECK(result.missed_precision);
  CHECK(warns(result, words));
  CHECK(result.fit.value().parameters[0].value == Approx(best).margin(0.01));
}

TEST_CASE("a fit steps back from values at which paths fail", "[fit]") {
  // The mean is (a^1.5 - (a - 2)^1.5)/3, and Newton's first steps overshoot to below 2.
  const Result result = fit_text(
      "parameters: {a: 9}\ninputs: {u: uniform()}\noutputs: {y: sqrt(a - 2*u)}\n"
      "fit: {parameters: {a: [0, 10]}, match: {y: (2.25**1.5 - 0.25**1.5)/3}}");
  check_answer(result, {2.25}, 0.01);
  CHECK(warns(result, "kept clear of values that fail"));
}

TEST_CASE("a wrong fit is refused at its line", "[fit]") {
  const std::string model =
      "parameters: {a: 1, n: 3, v: [1, 2]}\ninputs: {z: 'normal(zeros(n), 1)'}\nstate: {X: 0}\nstep: X += a + z[0]\n"
      "time: {steps: 3}\noutputs: {x: X, path: {value: X*v, at: [1, 2, 3]}}\nfit:\n";
  const std::string good = "a: [0, 2]";
  const auto [bounds, rest, line, words] = GENERATE_COPY(table<std::string, std::string, int, std::string>({
      {"aa: [0, 2]", "match: {x: 1}", 8, "no parameter 'aa'"},
      {"a: [2, 0]", "match: {x: 1}", 8, "must be below"},
      {"a: [2, 3]", "match: {x: 1}", 8, "outside its bounds"},
      {"v: [0, 1.5]", "match: {x: 1}", 8, "'v[1]' starts at 2"},
      {"a: 2", "match: {x: 1}", 8, "must be [low, high]"},
      {"n: [1, 9]", "match: {x: 1}", 8, "'n' cannot be fitted"},
      {good, "match: {y: 1}", 9, "no output or derived value 'y'"},
      {good, "match: {x: [1, 2]}", 9, "is one number, and its target is 2 numbers"},
      {good, "match: {path: [[1, 2, 3], [1, 2, 3]]}", 9, "is 3 by 2 numbers, and its target is 2 by 3"},
      {good, "match: {x: {to: 1, sd: 0}}", 9, "above 0"},
      {good, "match: {x: 2*a}", 9, "which is fitted"},
      {good, "minimize: path", 9, "must be one number"},
      {good, "minimize: cost", 9, "no output or derived value 'cost'"},
      {good, "minimize: x\n  subject_to: [mean(x)]", 10, "compares two values"},
      {good, "minimize: x\n  subject_to: [x < 1]", 10, "write mean(x)"},
      {good, "minimize: x\n  subject_to: [mean(q) < 1]", 10, "'q'"},
      {good, "minimize: x\nsweep: {grid: {n: [1, 2]}}", 10, "cannot go with a sweep"},
  }));
  CAPTURE(bounds, rest);
  try {
    fit_text(model + "  parameters: {" + bounds + "}\n  " + rest);
    FAIL("it was not refused");
  } catch (const InputError& error) {
    CAPTURE(error.what());
    CHECK(error.at().line == line);
    CHECK(holds(error.what(), words));
  }
}

}  // namespace mcsim
