// Gathers the decisions and the conditional means.
#include <algorithm>

#include "validation/reference/sections.hpp"

namespace mcsim::reference {
namespace {

class LearnerWriter : SectionWriter {
 public:
  explicit LearnerWriter(const SectionWriter& shared) : SectionWriter(shared) {}

  void write(const Sights& sights) {
    write_choices(sights.of_rule);
    write_means(sights);
    script_.learnt = model_.learnt;
  }

 private:
  /// The entry is a Decision or a ConditionalMean.
  template <class Entry>
  Learner learner_of(const Entry& entry, Schedule schedule, const Expr& target, const Sights::Sight& sight) {
    script_.grid.include(schedule);
    Learner learner{entry.name, std::move(schedule), resolver_.resolve(target, "")};
    if (entry.discount) learner.discount = resolver_.resolve(*entry.discount, "");
    for (const Expr& expr : entry.visible.empty() ? sight.visible : entry.visible) {
      const Node* value = resolver_.resolve(expr, "");
      learner.visible.push_back({value, resolver_.shape_of(*value)});
    }
    return learner;
  }

  void write_choices(const Sights::Sight& sight) {
    for (const Decision& decision : model_.decisions) {
      const Output& output = *find_entry(model_.outputs, decision.objective().name);
      Choice choice{learner_of(decision, times_of(decision), output.value, sight)};
      choice.sign = decision.maximize ? 1 : -1;
      if (decision.condition) choice.condition = resolver_.resolve(*decision.condition, "");
      choice.body = resolver_.resolve(decision.body, "decisions." + decision.name);
      script_.choices.push_back(std::move(choice));
    }
  }

  Mean::Turn turn_of(const Mean& mean, const Sights::Sight& of_rule) const {
    const auto reads = [&](const Node* node) { return node && mentions(*node, {mean.slot}); };
    if (std::ranges::any_of(script_.events, [&](const Trigger& x) { return reads(x.when) || reads(x.body); }))
      return Mean::Turn::BeforeEvents;
    const bool steers =
        of_rule.means_behind.contains(mean.name) ||
        std::ranges::any_of(script_.choices, [&](const Choice& x) { return reads(x.condition) || reads(x.body); });
    return steers ? Mean::Turn::BeforeDecisions : Mean::Turn::Last;
  }

  void write_means(const Sights& sights) {
    for (const Sights::Sight& sight : sights.of_means) {
      const ConditionalMean& entry = model_.conditional_means[sight.place];
      Mean mean{learner_of(entry, schedule_of(list(entry.times)), entry.of, sight), sight.place,
                variable(entry.name).slot};
      mean.turn = turn_of(mean, sights.of_rule);
      for (Mean& earlier : script_.means) {
        if (sight.means_behind.contains(earlier.name)) earlier.turn = std::min(earlier.turn, mean.turn);
      }
      script_.means.push_back(std::move(mean));
    }
  }
};

}  // namespace

void write_learners(const SectionWriter& shared, const Sights& sights) { LearnerWriter(shared).write(sights); }

}  // namespace mcsim::reference
