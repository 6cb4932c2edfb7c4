#include "validation/tape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace mcsim::validation {
namespace {

constexpr double kMostSolverWork = 2e8;

struct EndOfTape : std::exception {};

class TapeGuide : public reference::Guide {
 public:
  TapeGuide(const Tape& tape, const reference::Script& script, double tolerance)
      : tape_(tape), network_(script.network), sites_(script.sites), tolerance_(tolerance) {}

  double draw(int site, std::span<const std::string> names, std::span<const double> arguments, double own) override {
    const std::size_t ordinal = taken_[site]++;
    const auto& draws = tape_.stretches[points_].draws;
    const auto found = draws.find(sites_[site]);
    if (found == draws.end() || ordinal >= found->second.size()) {
      if (is_cut_short() && points_ + 1 == tape_.stretches.size()) throw EndOfTape();
      if (ordinal > kMostUnmatched + (found == draws.end() ? 0 : found->second.size())) {
        count_draws();
        throw EndOfTape();
      }
      return own;
    }
    const Tape::Draw& draw = found->second[ordinal];
    const auto& shown = draw.probe->arguments;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto place = std::ranges::find(shown, names[i]);
      if (place == shown.end()) continue;
      const double engine = draw.numbers[1 + (place - shown.begin())];
      if (!differ(engine, arguments[i])) continue;
      note(points_,
           network_ && site == network_->firings_site
               ? "the propensity of " + network_->channels[ordinal % network_->channels.size()].name
               : fmt::format("the argument '{}' of the draw {}", names[i], sites_[site]),
           engine, arguments[i], ordinal);
    }
    return draw.numbers[0];
  }

  bool decide(const std::string& decision, double margin) override {
    const std::size_t ordinal = decided_[decision]++;
    const auto& choices = tape_.stretches[points_].choices;
    const auto found = choices.find(decision);
    if (found == choices.end() || ordinal >= found->second.size()) {
      if (is_cut_short() && points_ + 1 == tape_.stretches.size()) throw EndOfTape();
      note(points_, "whether the path may act on " + decision, 0, 1);
      return false;
    }
    const Tape::Choice& engine = found->second[ordinal];
    compare(points_, "the margin of " + decision, engine.margin, margin);
    compare(points_, "whether the path acts on " + decision, engine.acts, margin > 0);
    return engine.acts;
  }

  bool has_another_step() const override { return network_ && tape_.stretches[points_].t; }

  void reach(double t) override {
    const std::optional<double>& engine = tape_.stretches[points_].t;
    if (!engine && points_ == 0 && !is_cut_short()) return;  // a static model shows no time
    if (!engine) {
      if (!is_cut_short()) note(points_, "whether the path has ended", 1, 0);
      throw EndOfTape();
    }
    count_draws();
    count_choices();
    compare(points_++, "t", *engine, t);
  }

  void show(const reference::Variable& variable, reference::Value& value) override {
    const std::size_t stretch = std::max<std::size_t>(points_, 1) - 1;
    const auto& shown = tape_.stretches[stretch].variables;
    const auto found = shown.find(variable.name);
    if (found == shown.end()) return;
    const std::vector<double>& engine = found->second;
    if (engine.size() != value.size()) {
      if (!is_cut_short()) note(stretch, fmt::format("len({})", variable.name), engine.size(), value.size());
      throw EndOfTape();
    }
    const auto own = value.writable();
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (differ(engine[i], own[i])) {
        note(stretch, value.is_number() ? variable.name : fmt::format("{}[{}]", variable.name, i), engine[i], own[i]);
      }
      own[i] = engine[i];
    }
  }

  void finish(const std::vector<double>& columns, const std::map<std::pair<int, int>, double>& deposits,
              const std::vector<double>& leeways, const LoweredModel& lowered) {
    if (tape_.stretches[points_].t) return note(points_, "whether the path has ended", 0, 1);
    if (tape_.result.failure) note(points_, "whether the path fails (" + tape_.result.failure->message + ")", 1, 0);
    if (is_cut_short()) return;
    count_draws();
    count_choices();
    for (const OutputLayout& output : lowered.outputs) {
      for (int i = 0; i < output.columns(); ++i) {
        const double engine = tape_.result.columns[output.first_column + i], own = columns[output.first_column + i];
        if (!differ(engine, own) || std::abs(engine - own) <= leeways[output.first_column + i] * std::abs(own))
          continue;
        const std::string when = output.times.empty() ? "" : fmt::format(" at t = {:g}", output.times[i]);
        note(points_, "the output " + output.name + when, engine, own);
      }
      for (int i = 0; i < output.parts; ++i) {
        compare(points_, fmt::format("contribution {} to {}", i, output.name),
                tape_.result.columns[output.first_part + i], columns[output.first_part + i]);
      }
    }
    if (const int weight = lowered.weight_column; weight >= 0)
      compare(points_, "the weight", tape_.result.columns[weight], columns[weight]);
    std::map<std::pair<int, int>, std::pair<double, double>> scores;
    for (const auto& [place, weight] : tape_.deposits) scores[place].first = weight;
    for (const auto& [place, weight] : deposits) scores[place].second = weight;
    for (const auto& [place, both] : scores) {
      compare(points_, fmt::format("bin {} of the tally {}", place.second, lowered.tallies[place.first].name),
              both.first, both.second);
    }
    ++points_;
  }

  void fail(const std::string& reason) {
    // The engine learns that a path is over its budget only at the next loop, or at the end of one step more.
    const auto is_over_budget = [](const std::string& message) {
      return message.find("max_steps") != std::string::npos;
    };
    if (tape_.result.failure && is_over_budget(tape_.result.failure->message) && is_over_budget(reason)) return;
    if (!is_cut_short() || tape_.stretches[points_].t) note(points_, "whether the path fails (" + reason + ")", 0, 1);
  }

  Replay outcome(reference::PathRunner& runner) {
    return {std::move(mismatches_), points_, runner.interpreter().work, runner.was_cut_elsewhere(), runner.doubt()};
  }

 private:
  /// Draws that the engine did not make, after which the reference gives up.
  static constexpr std::size_t kMostUnmatched = 1000;

  bool is_cut_short() const { return tape_.result.aborted || tape_.result.failure; }

  bool differ(double a, double b) const {
    if (!std::isfinite(a) || !std::isfinite(b)) return a != b && !(std::isnan(a) && std::isnan(b));
    return std::abs(a - b) > tolerance_ * std::max(std::abs(a), std::abs(b)) + 1e-300;
  }

  void note(std::size_t stretch, std::string what, double engine, double reference, std::size_t ordinal = 0) {
    mismatches_.push_back({stretch, std::move(what), ordinal, engine, reference});
  }

  void compare(std::size_t stretch, const std::string& what, double engine, double reference) {
    if (differ(engine, reference)) note(stretch, what, engine, reference);
  }

  void count_draws() {
    const auto& draws = tape_.stretches[points_].draws;
    for (std::size_t site = 0; site < sites_.size(); ++site) {
      const auto found = draws.find(sites_[site]);
      const std::size_t made = found == draws.end() ? 0 : found->second.size();
      const std::size_t taken = std::exchange(taken_[site], 0);
      if (made != taken) note(points_, "the number of draws at " + sites_[site], made, taken);
    }
  }

  void count_choices() {
    for (const auto& choice : tape_.stretches[points_].choices) {
      if (decided_[choice.first] < choice.second.size())
        note(points_, "whether the path may act on " + choice.first, 1, 0);
    }
    decided_.clear();
  }

  const Tape& tape_;
  const std::optional<reference::Network>& network_;
  const std::vector<std::string>& sites_;
  double tolerance_;
  std::size_t points_ = 0;
  std::vector<std::size_t> taken_ = std::vector<std::size_t>(sites_.size());
  std::map<std::string, std::size_t> decided_;  ///< Each has come so often in the present stretch.
  std::vector<Mismatch> mismatches_;
};

}  // namespace

Tape record(ir::Evaluator& evaluator, std::uint64_t seed, std::uint64_t path, std::size_t most_probes,
            bool with_steps) {
  Tape tape;
  auto& stretches = tape.stretches;
  stretches.emplace_back();
  std::atomic<bool> is_full = false;
  const auto trace = [&](const ir::Probe& probe, std::span<const double> values) {
    if (!with_steps && (probe.kind == ir::Probe::Kind::Time || probe.kind == ir::Probe::Kind::State)) return;
    if (++tape.size > most_probes) is_full = true;
    if (is_full) return;
    if (probe.kind == ir::Probe::Kind::Draw) {
      stretches.back().draws[probe.name].push_back({&probe, {values.begin(), values.end()}});
    } else if (probe.kind == ir::Probe::Kind::Decision) {
      stretches.back().choices[probe.name].push_back({values[1], values[2] != 0});
    } else if (probe.kind == ir::Probe::Kind::Time) {
      stretches.back().t = values[0];
      stretches.emplace_back();
    } else {
      const bool follows_time = probe.kind == ir::Probe::Kind::State && stretches.size() > 1;
      stretches[follows_time ? stretches.size() - 2 : 0].variables[probe.name].push_back(values[0]);
    }
  };
  const auto tally = [&](int index, int bin, double weight) { tape.deposits[{index, bin}] += weight; };
  tape.result = evaluator.run_path(seed, path, {trace, tally, &is_full});
  tape.result.aborted = is_full;
  return tape;
}

Replay replay(const Tape& tape, const ReferenceModel& model, const LoweredModel& lowered, double tolerance) {
  TapeGuide guide(tape, *model.script, tolerance);
  reference::PathRunner runner = model.make_runner();
  runner.interpreter().guide = &guide;
  // A tape's length bounds the work, unless the reference takes steps of its own.
  if (model.script->solver) runner.interpreter().most_work = kMostSolverWork;
  try {
    guide.finish(runner.run(), runner.interpreter().deposits, model.leeways, lowered);
  } catch (const reference::PathFailure& failure) {
    guide.fail(to_string(failure.at.file ? failure.at : model.at) + ": " + failure.what());
  } catch (const reference::Interrupted&) {
    return {.doubt = "a path is too long for the reference"};
  } catch (const EndOfTape&) {
    // The guide has noted it, if it is a mismatch.
  }
  return guide.outcome(runner);
}

}  // namespace mcsim::validation
