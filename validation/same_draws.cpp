// The reference on the same draws as the engine, step by step.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include "validation/forms.hpp"
#include "validation/tape.hpp"
#include "validation/validate.hpp"

namespace mcsim::validation {
namespace {

constexpr std::uint64_t kMostReplayedPaths = 200;
constexpr std::size_t kMostProbes = 200'000;
constexpr std::size_t kJitteredRuns = 24;

/// Tells a fault from rounding. Cancellation, a near tie in a comparison and chaos within a step all turn a last bit
/// into a large difference; but then the reference's own value moves as much when its last bits are disturbed.
class RoundingFilter {
 public:
  RoundingFilter(const Model& model, const LoweredModel& lowered, double tolerance)
      : model_(model), lowered_(lowered), tolerance_(tolerance) {}

  /// Leaves the mismatches that every disturbed run repeats, if it gets that far.
  void apply(const Tape& tape, Replay& plain) {
    for (std::size_t i = 0; i < kJitteredRuns && !plain.mismatches.empty(); ++i) {
      if (i == jittered_.size()) jittered_.emplace_back(model_, lowered_, i + 1);
      const Replay disturbed = replay(tape, jittered_[i], lowered_, tolerance_);
      plain.work += disturbed.work;
      std::map<std::tuple<std::size_t, std::string, std::size_t>, double> values;
      for (const Mismatch& m : disturbed.mismatches) values[{m.stretch, m.what, m.ordinal}] = m.reference;
      std::erase_if(plain.mismatches, [&](const Mismatch& m) {
        const auto again = values.find({m.stretch, m.what, m.ordinal});
        if (again == values.end()) return m.stretch < disturbed.stretches_done;
        return std::abs(again->second - m.reference) > std::abs(m.engine - m.reference) / 8;
      });
    }
  }

 private:
  const Model& model_;
  const LoweredModel& lowered_;
  double tolerance_;
  std::deque<ReferenceModel> jittered_;
};

constexpr const char* kWaitingNote = "the draws of a reaction's 'delay' or 'after' cannot be replayed";

bool has_waiting_reactions(const Model& model) {
  return std::ranges::any_of(model.reactions,
                             [](const Reaction& reaction) { return reaction.delay || reaction.after; });
}

/// The engine and the reference both end a piece where a wait ends, so only their other cuts need comparing.
Model without_waits(Model model) {
  for (Reaction& reaction : model.reactions) {
    reaction.delay.reset();
    if (std::exchange(reaction.after, std::nullopt)) reaction.mass_action = Expr{.at = reaction.at};
  }
  model.run.max_pending.reset();
  return model;
}

std::string place_of(const Tape& tape, std::size_t stretch) {
  const std::optional<double>& t = tape.stretches[stretch].t;
  if (!t) return "at its end";
  return stretch == 0 ? "at its start" : fmt::format("in step {}, which ends at t = {:g}", stretch - 1, *t);
}

Check compare_paths(const LoweredModel& lowered, const Model& reference_model, const ValidateOptions& options) {
  const ReferenceModel reference(reference_model, lowered);
  // The reference takes derivatives numerically.
  const bool has_derivatives = reference_model.run.method == Method::Milstein ||
                               std::ranges::any_of(reference_model.noise, &Noise::is_stratonovich);
  // Two adaptive solvers share no steps, so only what a path draws and what it gives are compared.
  const std::optional<reference::Solver>& solver = reference.script->solver;
  const double tolerance = solver ? std::max(solver->leeway(), 1e-9) : has_derivatives ? 1e-7 : 1e-9;
  RoundingFilter filter(reference_model, lowered, tolerance);
  ir::Evaluator evaluator(lowered.program);

  Check check = {.kind = "same draws", .subject = "paths", .verdict = Verdict::Passed, .detectable = tolerance};
  std::uint64_t path = 0, work = 0;
  std::size_t probes = 0, steps = 0, excused = 0;
  for (; path < kMostReplayedPaths && probes < kMostProbes && static_cast<double>(work) < options.work / 4; ++path) {
    const Tape tape = record(evaluator, options.run.seed.value_or(lowered.run.seed), path, kMostProbes, !solver);
    Replay outcome = replay(tape, reference, lowered, tolerance);
    if (!outcome.doubt.empty() && !tape.result.failure)
      return {.kind = "same draws", .subject = "paths", .verdict = Verdict::Weak, .note = outcome.doubt};
    excused += outcome.mismatches.size();
    filter.apply(tape, outcome);
    if (!outcome.mismatches.empty()) {
      const Mismatch& first = outcome.mismatches.front();
      check.verdict = Verdict::Failed;
      check.observed = first.engine;
      check.expected = first.reference;
      check.note = fmt::format("path {}, {}: {} differs", path, place_of(tape, first.stretch), first.what);
      return check;
    }
    probes += tape.size;
    steps += std::max<std::size_t>(tape.stretches.size(), 2) - 2;
    work += outcome.work;
    if (solver && lowered.program.sites.empty())
      work = std::numeric_limits<std::uint64_t>::max();  // All paths are one.
  }
  check.note = fmt::format("relative; {} paths", path);
  if (steps > 0) check.note += fmt::format(", {} steps", steps);
  if (excused > 0)
    check.note +=
        fmt::format("; {} differences put down to {}", excused, solver ? "the solver's tolerance" : "rounding");
  return check;
}

}  // namespace

Check check_same_draws(const Model& engine_model, const Model& reference_model, const ValidateOptions& options) {
  if (has_waiting_reactions(engine_model)) return {.kind = "same draws", .subject = "paths", .note = kWaitingNote};
  LoweredModel lowered;
  try {
    lowered = lower(bare_form(engine_model), {.trace = true});
  } catch (const InputError& error) {
    return {.kind = "same draws", .subject = "paths", .note = "with refine: false, " + first_line(error.what())};
  }
  return compare_paths(lowered, bare_form(reference_model), options);
}

bool cuts_steps_alike(const Model& bare, std::uint64_t seed) {
  constexpr std::uint64_t kPaths = 8;
  if (has_waiting_reactions(bare)) return cuts_steps_alike(without_waits(bare), seed);
  const LoweredModel lowered = lower(bare, {.trace = true});
  const ReferenceModel reference(bare, lowered);
  ir::Evaluator evaluator(lowered.program);
  for (std::uint64_t path = 0; lowered.cuts_steps && path < kPaths; ++path) {
    if (replay(record(evaluator, seed, path, kMostProbes / kPaths), reference, lowered, 1).was_cut_elsewhere)
      return false;
  }
  return true;
}

}  // namespace mcsim::validation
