#include "engine/study/fit/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "rng/math.hpp"

namespace mcsim::fitting {
namespace {

using Ending = FitResult::Ending;

Estimate without_error(double value) {
  return {0, value, kMissing, {kMissing, kMissing}, kMissing, kMissing, kMissing};
}

/// Gives the goal's values from the closing run, or else from the search's last look at the point.
std::vector<Estimate> estimates_of(const Result& run, const Problem& problem, const BestPoint& best) {
  std::vector<Estimate> estimates;
  const Vector constants = run.outputs.empty() ? Vector() : problem.constants_at(best.x);
  for (const Source& source : problem.sources()) {
    const std::size_t i = estimates.size();
    if (run.outputs.empty()) {
      const double value = best.values.empty() ? kMissing : best.values[i];
      estimates.push_back(without_error(source.scale && !best.values.empty() ? source.scale->chance_of(value) : value));
    } else if (source.kind == Source::Kind::Constant) {
      estimates.push_back(without_error(constants[i]));
    } else if (source.kind == Source::Kind::Mean) {
      estimates.push_back(run.outputs[source.entry].estimates[source.element]);
    } else {
      estimates.push_back(std::ranges::find(run.derived, source.name, &DerivedResult::name)->estimate);
    }
  }
  return estimates;
}

FittedParameter parameter_of(const Unknown& unknown, const BestPoint& best, std::size_t j, double confidence) {
  using State = FittedParameter::State;
  const double x = best.x[j];
  FittedParameter parameter{unknown.name, x};
  parameter.state = std::ranges::count(best.undetermined, j) > 0 ? State::Undetermined
                    : x == unknown.low                           ? State::AtLowerBound
                    : x == unknown.high                          ? State::AtUpperBound
                                                                 : State::Free;
  if (best.errors.empty() || parameter.state == State::Undetermined) return parameter;
  const auto within_bounds = [&](const std::array<double, 2>& ci) {
    return std::array{std::max(ci[0], unknown.low), std::min(ci[1], unknown.high)};
  };
  parameter.standard_error = best.errors[j];
  parameter.ci = within_bounds(Estimator(confidence).student_interval(x, best.errors[j], kFitBatches - 1));
  // Other data might well free a parameter from its bound, which the slopes there cannot tell.
  if (best.data_errors.empty() || best.data_errors[j] == 0) return parameter;
  const double half = -rng::norm_ppf((1 - confidence) / 2) * best.data_errors[j];
  parameter.data_error = best.data_errors[j];
  parameter.data_ci = within_bounds({x - half, x + half});
  return parameter;
}

/// Tells whether fresh paths break the constraint by more than their noise and that of the search explain.
bool is_clearly_broken(const Goal::Constraint& constraint, const std::vector<Estimate>& estimates, double paths_ratio) {
  constexpr double kErrors = 5;
  const Estimate &lesser = estimates[constraint.lesser], &greater = estimates[constraint.greater];
  double error = 0;
  for (const Estimate* side : {&lesser, &greater}) error += side->standard_error > 0 ? side->standard_error : 0;
  const double rounding = 1e-4 * (rng::abs(lesser.mean) + rng::abs(greater.mean));
  return error > 0 &&
         constraint.violation(lesser.mean - greater.mean) > kErrors * error * rng::sqrt(1 + paths_ratio) + rounding;
}

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t kMostNamed = 12;
  const std::size_t more = names.size() - std::min(names.size(), kMostNamed);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string warning_of(const SearchState& state, const std::vector<std::string>& broken) {
  const std::string shown = "; the values shown are the best so far";
  switch (state.ending) {
    case Ending::Converged:
      return state.has_stepped_back ? "the fit kept clear of values that fail: at or next to " + state.failure : "";
    case Ending::NotConverged:
      return fmt::format("the fit did not converge in {} iterations{}", state.iterations, shown);
    case Ending::Infeasible:
      return fmt::format("the fit found no feasible point: it cannot meet {}; the values shown come nearest",
                         broken.empty() ? "the constraints" : listed(broken));
    case Ending::PathFailed:
      return "the fit cannot go on: at or next to " + state.failure + shown;
    case Ending::Stopped:
      break;
  }
  return "the fit was stopped before it converged" + shown;
}

}  // namespace

void add_fit(Result& run, const Problem& problem, const SearchState& state) {
  const Goal& goal = problem.goal();
  const BestPoint& best = state.answer();
  const std::vector<Estimate> estimates = estimates_of(run, problem, best);
  Vector values(estimates.size());
  std::ranges::transform(estimates, values.begin(), &Estimate::mean);
  FitResult fit{.ending = state.ending,
                .objective = goal.is_least_squares() ? 2 * goal.cost(values) : values[goal.objective],
                .iterations = state.iterations,
                .paths = state.values.paths,
                .gradients = state.uses_tangents ? "pathwise" : "finite_difference"};
  std::vector<std::string> undetermined, broken, broken_afresh, warnings;
  for (std::size_t j = 0; j < best.x.size(); ++j) {
    const FittedParameter& parameter =
        fit.parameters.emplace_back(parameter_of(problem.unknowns()[j], best, j, run.confidence));
    if (parameter.state == FittedParameter::State::Undetermined) undetermined.push_back(parameter.name);
  }
  for (const auto& [place, target, weight, has_sd] : goal.residuals) {
    const Source& source = problem.sources()[place];
    fit.targets.push_back({source.name, source.time, target, has_sd ? 1 / weight : kMissing, estimates[place]});
  }
  for (std::size_t k = 0; k < goal.constraints.size(); ++k) {
    const Goal::Constraint& constraint = goal.constraints[k];
    const std::string& text = problem.constraint_texts()[k].text;
    std::size_t shown = constraint.lesser, limit = constraint.greater;
    if (problem.constraint_texts()[k].is_reversed) std::swap(shown, limit);
    const auto is_constant = [&](std::size_t i) { return problem.sources()[i].kind == Source::Kind::Constant; };
    if (is_constant(shown) && !is_constant(limit)) std::swap(shown, limit);
    fit.constraints.push_back(
        {text, estimates[shown], values[limit], std::ranges::count(best.active_constraints, k) > 0});
    if (!best.values.empty() && constraint.violation(constraint.excess(best.values)) > 1e-9 * rng::abs(values[limit]))
      broken.push_back(text);
    if (is_clearly_broken(constraint, estimates, static_cast<double>(run.paths) / static_cast<double>(fit.paths)))
      broken_afresh.push_back(text);
  }

  if (std::string warning = warning_of(state, broken); !warning.empty()) warnings.push_back(std::move(warning));
  if (fit.ending == Ending::Converged && !broken_afresh.empty()) {
    fit.ending = Ending::NotConverged;
    warnings.push_back("on fresh paths the answer breaks " + listed(broken_afresh) + "; give the fit more paths");
  }
  if (!undetermined.empty()) {
    warnings.push_back(fmt::format("the {} determine {}: within the noise, other values do as well",
                                   goal.is_least_squares() ? "targets do not" : "objective does not",
                                   listed(undetermined)));
  }
  run.warnings.insert(run.warnings.begin(), warnings.begin(), warnings.end());
  if (fit.ending != Ending::Converged) run.missed_precision = true;
  if (fit.ending != Ending::Converged && run.status == Status::Complete) run.status = Status::NotConverged;
  std::erase_if(run.derived, [&](const DerivedResult& value) { return problem.is_added_derived(value.name); });
  run.fit = std::move(fit);
}

}  // namespace mcsim::fitting
