#include "engine/study/learning/dual/dual_bound.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>

#include "engine/study/learning/dual/choice_tree.hpp"
#include "engine/study/learning/trials.hpp"
#include "models/estimators/trials/branch.hpp"

namespace mcsim::learning {
namespace {

using estimators::BranchDesign;
using Node = ChoiceTree::Node;

constexpr std::size_t kMostNodes = 256, kMostDecisionsAtOnce = 6;
/// By default the bound takes as many steps as this many paths that never act.
constexpr double kBudgetInPaths = 8e4;
constexpr std::uint64_t kMostDefaultPaths = 4096, kMostValuesOfBatch = 1 << 24;
/// Inner paths to the end come in groups of this size, and those of one date are this many.
constexpr std::size_t kGroup = 8, kMostGroups = 256, kShortInnerPaths = 64;

/// Its message says why there can be no bound.
struct NoBound : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct MeanAndSpread {
  explicit MeanAndSpread(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    for (const double x : values) mean += x / count;
    for (const double x : values) sd += (x - mean) * (x - mean) / std::max(count - 1, 1.0);
    sd = std::sqrt(sd);
  }
  double mean = 0, sd = 0;
};

/// Where few outer paths show a gap, they say little of its mean. So this gives more of them: within the budget, or
/// some way beyond it if there is hardly any gap to see.
std::uint64_t paths_to_find(const std::vector<double>& gaps, std::uint64_t affordable) {
  constexpr std::ptrdiff_t kFew = 64, kHardlyAny = 3;
  constexpr std::uint64_t kMostPaths = 16'384, kMostBudgets = 4, kAlwaysAffordable = 128;
  const std::ptrdiff_t seen = std::ranges::count_if(gaps, [](double gap) { return gap > 0; });
  const std::uint64_t most = seen < kHardlyAny ? std::max(kMostBudgets * affordable, kAlwaysAffordable) : affordable;
  const std::uint64_t twice = 2 * gaps.size();
  return seen < kFew && twice <= std::min(most, kMostPaths) ? twice : gaps.size();
}

class DualBound {
 public:
  explicit DualBound(const Course& course)
      : course_(course),
        subject_(course.model, kRule, course.level),
        occasions_(subject_.occasions),
        runs_to_end_(occasions_.always_stop()),
        // A second decision of a date could answer the draws of the first, which orders given beforehand cannot.
        averages_choices_(std::ranges::any_of(occasions_.sites, &Occasions::Site::draws) &&
                          (runs_to_end_ || occasions_.count() == occasions_.dates())) {}

  Task<Gap> run() {
    const std::optional<std::uint64_t> asked = course_.context.plain.run.dual_paths;
    std::vector<double> gaps;
    std::uint64_t batch = first_batch(), wanted = asked ? std::max<std::uint64_t>(*asked, 2) : batch;
    for (int number = 0; gaps.size() < wanted; ++number) {
      name_ = fmt::format("dual {}", number);
      std::vector<double> start(subject_.state.size);
      start[0] = -1;
      trees_.assign(std::min(batch, wanted - gaps.size()), ChoiceTree(start));
      co_await grow_trees();
      if (averages_choices_) co_await average_choices();
      if (runs_to_end_) {
        co_await value_by_rule();
      } else if (!averages_choices_) {
        co_await value_by_outlook();
      }
      for (const ChoiceTree& tree : trees_) gaps.push_back(tree.gap(!runs_to_end_));
      const auto paths = static_cast<double>(gaps.size());
      const auto affordable =
          static_cast<std::uint64_t>(kBudgetInPaths * course_.steps_a_path * paths / std::max(steps_, 1.0));
      if (!asked && number == 0) wanted = std::min(affordable, kMostDefaultPaths);
      if (!asked && gaps.size() >= wanted) wanted = paths_to_find(gaps, affordable);
      if (number > 0) continue;
      batch = std::max(batch, static_cast<std::uint64_t>(kMostValuesOfBatch * paths / std::max(values_, 1.0)));
    }
    const MeanAndSpread gap(gaps);
    co_return Gap{gap.mean, gap.sd / std::sqrt(static_cast<double>(gaps.size())), gaps.size()};
  }

 private:
  /// It is the start of a branch, but for the node's state.
  struct Start {
    Node* node;
    const std::vector<double>* orders;
  };

  /// It runs before the cost is known, and that of inner paths to the end grows as the square of the dates.
  std::uint64_t first_batch() const { return runs_to_end_ ? std::clamp(4096 / occasions_.dates(), 16, 64) : 16; }

  const Trial& trial(const BranchDesign& design) {
    const double dates = design.horizon || design.aim == BranchDesign::Aim::Advance ? occasions_.dates() : 4;
    const std::pair key(design.aim, design.slots);
    if (!trials_.contains(key))
      trials_.try_emplace(key, branch_program(subject_, design), 2 * design.slots * course_.steps_a_path / dates);
    return trials_.at(key);
  }

  /// Runs the starts of each list on the draws of its units, and gives their columns in the order of the list.
  Task<Recorded> run_lists(BranchDesign design, const std::vector<std::vector<Start>>& lists,
                           const std::string& purpose) {
    std::size_t longest = 0;
    for (const std::vector<Start>& list : lists) longest = std::max(longest, list.size());
    // Few sizes of unit make few programs.
    design.slots = longest <= 2 ? static_cast<int>(longest) : longest <= 8 ? 2 : longest <= 64 ? 8 : 32;
    std::vector<Pass> passes;
    for (std::size_t first = 0; first < longest; first += design.slots) {
      std::vector<double> starts;
      for (const std::vector<Start>& list : lists) {
        for (std::size_t slot = first; slot < first + design.slots; ++slot) {
          const Start& start = list[std::min(slot, list.size() - 1)];
          starts.insert(starts.end(), start.orders->begin(), start.orders->end());
          starts.insert(starts.end(), start.node->state.begin(), start.node->state.end());
        }
      }
      values_ += static_cast<double>(starts.size());
      passes.push_back(
          trial(design).pass(course_.seed_for(name_ + purpose), lists.size() * design.repeats, std::move(starts)));
    }
    std::vector<Outcome> outcomes = co_await course_.runner.run(passes);
    Recorded columns;
    for (Outcome& outcome : outcomes) {
      if (outcome.totals.failed_paths > 0) throw NoBound("some choices make a path fail");
      steps_ += static_cast<double>(outcome.totals.steps);
      std::ranges::move(outcome.totals.samples.columns, std::back_inserter(columns));
    }
    values_ += static_cast<double>(columns.size() * lists.size() * design.repeats);
    co_return columns;
  }

  /// Lists the ways to choose among the decisions of a date. Nothing follows one that stops.
  std::vector<std::vector<double>> choices_at(int date) const {
    std::vector<std::vector<double>> going(1, std::vector<double>(occasions_.sites.size(), estimators::kWait)), stopped;
    for (const Occasions::Occasion& occasion : occasions_.all) {
      if (occasion.date != date) continue;
      for (std::vector<double> orders : std::vector(going)) {
        orders[occasion.site] = estimators::kAct;
        (occasions_.sites[occasion.site].always_stops ? stopped : going).push_back(std::move(orders));
      }
      if (going.size() > 1U << kMostDecisionsAtOnce)
        throw NoBound(fmt::format("over {} decisions come at one time", kMostDecisionsAtOnce));
    }
    going.insert(going.end(), stopped.begin(), stopped.end());
    return going;
  }

  Task<bool> grow_trees() {
    for (int date = 0; date < occasions_.dates(); ++date) {
      const std::vector<std::vector<double>> choices = choices_at(date);
      std::vector<std::vector<Start>> lists(trees_.size());
      for (std::size_t path = 0; path < trees_.size(); ++path) {
        std::vector<ChoiceTree::Layer>& layers = trees_[path].layers;
        for (Node& node : layers.back().nodes) {
          for (const std::vector<double>& orders : choices) lists[path].push_back({&node, &orders});
        }
        // A path that has ended keeps its place, since that decides the draws of the others.
        if (lists[path].empty()) lists[path].push_back({layers[0].nodes.data(), choices.data()});
      }
      const BranchDesign design{BranchDesign::Aim::Advance};
      const std::string purpose = " outer";
      const Recorded columns = co_await run_lists(design, lists, purpose);
      for (std::size_t path = 0; path < trees_.size(); ++path) add_layer(path, choices.size(), columns);
    }
    co_return true;
  }

  void add_layer(std::size_t path, std::size_t choices, const Recorded& columns) {
    ChoiceTree& tree = trees_[path];
    const std::size_t starts = tree.layers.back().nodes.size() * choices;
    tree.add_layer();
    std::vector<double> state(subject_.state.size);
    for (std::size_t i = 0; i < starts; ++i) {
      const auto read = [&](std::size_t column) {
        return columns[i * (estimators::kAdvanceState + state.size()) + column][path];
      };
      if (read(estimators::kAdvanceObeyed) == 0) continue;
      for (std::size_t k = 0; k < state.size(); ++k) state[k] = read(estimators::kAdvanceState + k);
      tree.add({i / choices, std::span(state).first(read(estimators::kAdvanceHasEnded) == 0 ? state.size() : 0),
                read(estimators::kAdvanceOutcome), read(estimators::kAdvanceOutlook),
                read(estimators::kAdvanceAgreed) != 0, i % choices},
               subject_.are_totals);
      if (i == 0) tree.layers.back().margin = read(estimators::kAdvanceMargin);
    }
    if (tree.layers.back().nodes.size() > kMostNodes)
      throw NoBound(fmt::format("the choices can lead one path to over {} different states", kMostNodes));
  }

  /// Hindsight would gain from the draws of a choice and of the output, so each choice is worth its mean over them.
  Task<bool> average_choices() {
    constexpr std::size_t kVariants = estimators::kVariants;
    const BranchDesign design{.aim = BranchDesign::Aim::Variant, .horizon = 2};
    const std::string purpose = " outer";
    for (int date = 0; date < occasions_.dates(); ++date) {
      std::vector<std::vector<double>> variants;
      for (const std::vector<double>& orders : choices_at(date)) {
        for (std::size_t i = 0; i < kVariants; ++i) variants.emplace_back(orders).push_back(static_cast<double>(i));
      }
      std::vector<std::vector<Start>> lists(trees_.size());
      std::vector<std::vector<ChoiceTree::Edge*>> edges(trees_.size());
      for (std::size_t path = 0; path < trees_.size(); ++path) {
        std::vector<ChoiceTree::Layer>& layers = trees_[path].layers;
        for (ChoiceTree::Edge& edge : layers[date + 1].edges) {
          if (runs_to_end_ && edge.to >= 0) continue;
          edges[path].push_back(&edge);
          for (std::size_t i = 0; i < kVariants; ++i)
            lists[path].push_back({&layers[date].nodes[edge.from], &variants[edge.way * kVariants + i]});
        }
        if (lists[path].empty()) lists[path].push_back({layers[0].nodes.data(), variants.data()});
      }
      const Recorded values = co_await run_lists(design, lists, purpose);
      for (std::size_t path = 0; path < trees_.size(); ++path) {
        for (std::size_t column = 0; ChoiceTree::Edge * edge : edges[path]) {
          double sum = 0;
          for (std::size_t i = 0; i < kVariants; ++i) sum += values[column++][path];
          edge->expected = sum / kVariants;
        }
      }
    }
    co_return true;
  }

  /// A date at which an outer path could stop.
  struct Doubt {
    ChoiceTree::Layer* layer = nullptr;
    std::size_t date = 0;
    /// By the rule's own margins, passing up the rule's earlier stops has cost this much. An error must exceed that
    /// too.
    double deficit = 0;
  };

  std::vector<Doubt> find_doubts() {
    std::vector<Doubt> doubts;
    for (ChoiceTree& tree : trees_) {
      double deficit = 0;
      for (std::size_t date = 1; date < tree.layers.size(); ++date) {
        ChoiceTree::Layer& layer = tree.layers[date];
        if (layer.nodes.empty() || layer.edges.size() < 2) continue;
        doubts.push_back({&layer, date, deficit});
        if (!layer.edges[0].is_rules) deficit += layer.margin;
      }
    }
    return doubts;
  }

  /// Gives the groups that it takes to be sure of each choice, from the values of a first group.
  std::vector<std::size_t> count_groups(const std::vector<Doubt>& doubts, std::span<const double> first) const {
    constexpr double kSureAt = 4;
    std::vector<MeanAndSpread> waiting;
    std::vector<double> variances(occasions_.dates() + 1), counts = variances;
    for (const Doubt& doubt : doubts) {
      const double sd = waiting.emplace_back(first.subspan(waiting.size() * kGroup, kGroup)).sd;
      variances[doubt.date] += sd * sd;
      ++counts[doubt.date];
    }
    std::vector<std::size_t> groups;
    for (const Doubt& doubt : doubts) {
      const MeanAndSpread& own = waiting[groups.size()];
      // So few values may miss most of their spread, so those of the other outer paths count too.
      const double sd = std::sqrt((own.sd * own.sd + variances[doubt.date] / counts[doubt.date]) / 2);
      double distance = HUGE_VAL;
      for (const ChoiceTree::Edge& edge : doubt.layer->edges) {
        if (edge.to < 0) distance = std::min(distance, std::abs(edge.expected.value_or(edge.reward) - own.mean));
      }
      const double ratio =
          sd > 0 ? kSureAt * sd / (std::max(doubt.layer->margin, distance - sd) + doubt.deficit / 2) : 0;
      groups.push_back(static_cast<std::size_t>(std::clamp<double>(std::ceil(ratio * ratio / kGroup), 1, kMostGroups)));
    }
    return groups;
  }

  /// The first group of inner paths only sizes the others, so the estimates have no bias.
  Task<bool> value_by_rule() {
    const std::vector<double> orders(occasions_.sites.size(), estimators::kFollowRule);
    const std::vector<Doubt> doubts = find_doubts();
    if (doubts.empty()) co_return true;
    std::vector<std::vector<Start>> lists, groups;
    for (const Doubt& doubt : doubts) lists.emplace_back(1, Start{doubt.layer->nodes.data(), &orders});
    const BranchDesign design{.aim = BranchDesign::Aim::Future, .repeats = kGroup};
    std::string purpose = " first inner";
    const Recorded first = co_await run_lists(design, lists, purpose);
    const std::vector<std::size_t> counts = count_groups(doubts, first[0]);
    for (std::size_t i = 0; i < doubts.size(); ++i) groups.insert(groups.end(), counts[i], lists[i]);
    purpose = " inner";
    const Recorded values = co_await run_lists(design, groups, purpose);
    for (std::size_t i = 0, begin = 0; i < doubts.size(); begin += counts[i++] * kGroup)
      doubts[i].layer->nodes[0].value = MeanAndSpread(std::span(values[0]).subspan(begin, counts[i] * kGroup)).mean;
    co_return true;
  }

  /// The nodes of one layer share their inner draws, since only the differences between them count.
  Task<bool> value_by_outlook() {
    const std::vector<double> orders(occasions_.sites.size(), estimators::kFollowRule);
    const BranchDesign design{.aim = BranchDesign::Aim::Future, .horizon = 1, .repeats = kShortInnerPaths};
    for (int date = 1; date <= occasions_.dates(); ++date) {
      std::vector<std::vector<Start>> lists;
      for (ChoiceTree& tree : trees_) {
        if (!tree.layers[date].nodes.empty()) lists.emplace_back();
        for (Node& node : tree.layers[date].nodes) lists.back().push_back({&node, &orders});
      }
      const std::string purpose = fmt::format(" inner {}", date);
      const Recorded values = co_await run_lists(design, lists, purpose);
      for (std::size_t i = 0; i < lists.size(); ++i) {
        for (std::size_t slot = 0; slot < lists[i].size(); ++slot)
          lists[i][slot].node->value =
              MeanAndSpread(std::span(values[slot]).subspan(i * kShortInnerPaths, kShortInnerPaths)).mean;
      }
    }
    co_return true;
  }

  const Course& course_;
  const estimators::Subject subject_;
  const Occasions& occasions_;
  const bool runs_to_end_, averages_choices_;
  std::map<std::pair<BranchDesign::Aim, int>, Trial> trials_;
  std::string name_;  // It names the batch in hand.
  std::vector<ChoiceTree> trees_;
  double steps_ = 0, values_ = 0;  // These count the work and the memory so far.
};

}  // namespace

Task<Gap> bound_gap(const Course& course) {
  if (course.context.plain.run.dual_paths == 0U) co_return Gap();
  DualBound bound(course);
  try {
    co_return co_await bound.run();
  } catch (const NoBound& reason) {
    co_return Gap{
        .warning = fmt::format(
            "there is no bound on what a better rule could gain, since {}; so the interval of '{}' is open at one end",
            reason.what(), course.model.outputs[0].name)};
  }
}

}  // namespace mcsim::learning
