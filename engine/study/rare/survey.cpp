#include "engine/study/rare/survey.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "models/estimators/draw_counts.hpp"
#include "models/estimators/experiment.hpp"
#include "models/estimators/pilot.hpp"
#include "models/estimators/rare/tilting.hpp"
#include "models/estimators/rare/wide_draws.hpp"

namespace mcsim::rare {
namespace {

constexpr int kMostCoordinates = 1024;
/// Copies are made between steps, so splitting needs more than a few, and gives an sde at least the second number.
constexpr double kFewSteps = 4, kStepsToSplit = 64;

struct SeenDraws {
  std::map<std::string, DrawBlock> blocks;
  double own_at_start = 0, own_in_steps = 0, choices = 0;  ///< They are means over the paths.
};

SeenDraws see_draws(const ir::Program& program, const estimators::DrawCounts& counts) {
  SeenDraws seen;
  const auto reach = [](int& extent, double index) {
    extent = std::max(extent, static_cast<int>(std::min<double>(index, kMostCoordinates)) + 1);
  };
  const auto watch = [&](std::size_t, const ir::Statement& s, const ir::Evaluator& values) {
    if (s.kind != ir::Statement::Kind::Draw || !ir::takes_one_word(s.law)) return;
    const std::string& name = program.sites[s.target].name;
    DrawBlock& block = seen.blocks.try_emplace(name, DrawBlock{name}).first->second;
    reach(block.steps, values.value(s.operands[0]));
    reach(block.visits, values.value(s.operands[1]));
    if (estimators::is_own_draw(program, s)) ++(counts.sites.at(name).in_steps ? seen.own_in_steps : seen.own_at_start);
    if (estimators::is_choice_of_reaction(program, s)) ++seen.choices;
  };
  const auto paths = static_cast<double>(std::max<std::size_t>(estimators::run_pilot(program, 64, watch).size(), 1));
  for (double* sum : {&seen.own_at_start, &seen.own_in_steps, &seen.choices}) *sum /= paths;

  // A rare path may take a branch that none of those did, or go round a loop more often.
  for (const auto& [name, use] : counts.sites) {
    if (!ir::takes_one_word(use.law)) continue;
    DrawBlock& block = seen.blocks.try_emplace(name, DrawBlock{name}).first->second;
    if (use.in_open_loop) reach(block.visits, 1.5 * block.visits + 4);
    if (!use.in_steps) reach(block.visits, use.visits - 1);
  }
  return seen;
}

/// A lone number tends to matter more than an element of a long vector, so it goes first.
std::vector<DrawBlock> within_limit(std::vector<DrawBlock> blocks) {
  std::ranges::stable_sort(blocks, {}, &DrawBlock::size);
  int room = kMostCoordinates;
  for (DrawBlock& block : blocks) {
    block.visits = std::min(block.visits, room / block.steps);
    room -= block.size();
  }
  std::erase_if(blocks, [](const DrawBlock& block) { return block.visits == 0; });
  return blocks;
}

}  // namespace

Steering first_steering(const Model& model) {
  const LoweredModel lowered = lower_for_steering(model, RareMethod::ImportanceSampling, 0);
  const estimators::DrawCounts counts = estimators::count_draws(lowered.program);
  const SeenDraws seen = see_draws(lowered.program, counts);
  std::vector<DrawBlock> blocks;
  blocks.reserve(seen.blocks.size());
  for (const auto& [name, block] : seen.blocks) blocks.push_back(block);

  // One shift of the draws suits an event at the end. One that can come at any time has a way for each time.
  const bool is_open = counts.stops || lowered.cuts_steps;
  // Copies of a solver's path would never part, unless its events draw.
  const auto draws_in_steps = [](const auto& site) { return site.second.in_steps; };
  const bool is_short = (counts.steps <= kFewSteps && (model.sde.empty() || !is_open)) ||
                        (lowered.uses_solver && std::ranges::none_of(counts.sites, draws_in_steps));
  if (is_short ||
      !(counts.stops || lowered.progress_follows_path || estimators::count_coordinates(blocks) > kMostCoordinates))
    return {.method = RareMethod::ImportanceSampling, .blocks = within_limit(std::move(blocks))};

  Steering steering{.method = RareMethod::Splitting};
  while (!model.sde.empty() && !lowered.uses_solver && model.run.refines() &&
         counts.steps * (1 << steering.level) < kStepsToSplit)
    ++steering.level;
  // Each wide draw that is not needed spoils its path, so a path should have well under one.
  constexpr double kMostChoices = 30;
  Splitting& splitting = steering.splitting;
  splitting.widens_reactions = seen.choices > 0 && seen.choices < kMostChoices;
  splitting.wide_at_start = std::min(0.15, 0.3 / seen.own_at_start);
  splitting.wide_in_steps = std::min(0.1, 0.3 / (seen.own_in_steps + (splitting.widens_reactions ? seen.choices : 0)));
  return steering;
}

}  // namespace mcsim::rare
