#include "engine/estimate/intervals/reaction_choices.hpp"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "models/lower/language/branch_marks.hpp"
#include "rng/math.hpp"

namespace mcsim {

// A program may hold the step several times, as for a pair or a difference. The first is the model's own.
ReactionChoices::ReactionChoices(const ir::Program& program, const ir::Evaluator& evaluator)
    : evaluator_(evaluator), roles_(program.temps.size()) {
  using Kind = ir::Statement::Kind;
  int waits = 0, comparisons = 0;
  ir::for_each_path_statement(program, [&](const ir::Statement& s) {
    const std::string_view site = s.kind == Kind::Draw ? program.sites[s.target].name : std::string_view();
    if (site.starts_with("reactions.wait")) ++waits;
    if (waits > 1 || s.result < 0) return;
    Role& role = roles_[s.result];
    if (site.starts_with("reactions.wait")) role = Role::Wait;
    if (site.starts_with("reactions.pick")) role = Role::Pick;
    if (site.starts_with("reactions.leap")) role = Role::Leap;
    has_leaps_ = has_leaps_ || role == Role::Leap;
    const ir::Origin& origin = program.origins[s.origin];
    if (waits == 0 && is_reaction_choice(origin, ChoicePart::Share)) role = Role::Share;
    has_sums_ = has_sums_ || role == Role::Share;
    if (!is_reaction_choice(origin, ChoicePart::Other)) return;
    if (s.kind == Kind::Load && tree_ < 0) tree_ = s.target;
    if (s.kind == Kind::Compute && s.op == ir::Op::Multiply) role = Role::Point;
    if (s.kind == Kind::Compute && s.op == ir::Op::Less) role = comparisons++ == 0 ? Role::Arrival : Role::Top;
  });
}

std::size_t ReactionChoices::see(const ir::Statement& s, double result, std::uint64_t draws) {
  const auto operand = [&](int i) { return evaluator_.value(s.operands[i]); };
  switch (roles_[s.result]) {
    case Role::None:
      break;
    case Role::Wait:
      wait_draw_ = draws;
      break;
    case Role::Arrival:
      end_choice();
      // A lone reaction has no pick.
      choice_ = {result != 0, wait_draw_, wait_draw_, 0.5, operand(0) < rng::infinity() ? 1.0 : 0.0};
      choice_.leaves = std::exchange(shares_, {});
      if (tree_ >= 0) {
        const std::span<const double> leaves = evaluator_.array(tree_);
        choice_.leaves.assign(leaves.begin(), leaves.end());
      }
      return choice_.leaves.size() / 4;
    case Role::Share:
      shares_.push_back(s.op == ir::Op::Fma ? operand(0) * operand(1) : operand(0));
      break;
    case Role::Pick:
      choice_.pick_draw = draws;
      choice_.pick = result;
      break;
    case Role::Point:
      choice_.total = operand(operand(0) == choice_.pick ? 1 : 0);
      break;
    case Role::Top:
      choice_.tops.push_back(operand(1));
      break;
    case Role::Leap:
      // A reaction's count is drawn just after its top was compared.
      if (result > 0) fired_.insert(choice_.tops.size() - 1);
      chances_.try_emplace(choice_.tops.size() - 1, Chance{operand(2), {{draws, 1}}});
      break;
  }
  return 0;
}

void ReactionChoices::end_choice() {
  constexpr double kNoWait = 0x1p-200;
  Choice choice = std::exchange(choice_, {});
  if (!(choice.total > 0)) return;
  std::vector<double>& tops = choice.tops;
  std::ranges::sort(tops);
  for (const double leaf : choice.leaves) tops.push_back(leaf + (tops.empty() ? 0 : tops.back()));
  if (tree_ < 0 && !has_sums_ && !has_leaps_) tops.push_back(choice.total);
  reactions_ = tops.size();
  const double point = choice.pick * choice.total;
  for (std::size_t i = 0; i < tops.size(); ++i) {
    const double bottom = i > 0 ? tops[i - 1] : 0;
    if (!(bottom < tops[i]) || fired_.contains(i)) continue;
    if (choice.arrives && bottom <= point && point < tops[i]) fired_.insert(i);
    if (chances_.contains(i)) continue;
    chances_[i] = {(tops[i] - bottom) / choice.total,
                   {{choice.wait_draw, kNoWait}, {choice.pick_draw, (bottom + tops[i]) / 2 / choice.total}}};
  }
}

std::vector<ChosenDraws> ReactionChoices::end_path() {
  end_choice();
  shares_.clear();
  std::multimap<double, ChosenDraws> by_share;
  for (auto& [reaction, chance] : std::exchange(chances_, {})) {
    if (!fired_.contains(reaction)) by_share.emplace(chance.share, std::move(chance.draws));
  }
  std::vector<ChosenDraws> unfired;
  unfired.reserve(by_share.size());
  for (auto& [share, draws] : by_share) unfired.push_back(std::move(draws));
  return unfired;
}

}  // namespace mcsim
