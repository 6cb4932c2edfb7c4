#include "validation/reference/learners.hpp"

#include <cmath>

#include "validation/reference/fitted.hpp"

namespace mcsim::reference {

LearnerRunner::LearnerRunner(const Script& script, Interpreter& interpreter, EventRunner& events, Watcher& watcher)
    : script_(script),
      in_(interpreter),
      events_(events),
      watcher_(watcher),
      passed_of_choices_(script.choices.size()),
      passed_of_means_(script.means.size()) {}

std::optional<std::size_t> LearnerRunner::take_occasion(const Learner& learner, std::size_t& passed,
                                                        const Instant& now) const {
  if (learner.schedule.at(passed) > now.t + now.slack) return std::nullopt;
  return passed++;
}

/// With jitter it errs as a sum in doubles may, since its terms can cancel.
double LearnerRunner::fitted(const Regression& regression, std::size_t occasion, const View& view) {
  const auto [value, size] = fitted_at(regression, occasion, view.features);
  in_.work += 8 * regression.basis.features.size() + 2 * regression.basis.products.size();
  return view.discount * (value + in_.wobble() * 0x1p-48 * size);
}

void LearnerRunner::update_means(Mean::Turn turn, const Instant& now) {
  for (std::size_t i = 0; i < script_.means.size(); ++i) {
    const Mean& mean = script_.means[i];
    const auto occasion = mean.turn == turn ? take_occasion(mean, passed_of_means_[i], now) : std::nullopt;
    if (!occasion) continue;
    const View view = view_of(mean, nullptr, in_, watcher_, now);
    const bool is_guessed = !in_.stopped && script_.learnt && !script_.learnt->means[mean.place].table.empty();
    in_.slots[mean.slot] = is_guessed ? fitted(script_.learnt->means[mean.place], *occasion, view)
                                      : view.discount * view.features[kStanding];
  }
}

void LearnerRunner::settle_means() {
  for (std::size_t i = 0; i < script_.means.size(); ++i) {
    const Mean& mean = script_.means[i];
    if (mean.schedule.at(passed_of_means_[i]) < kInfinity) in_.slots[mean.slot] = in_.evaluate(*mean.target);
  }
}

/// It is a NaN where acting brings nothing that waiting is not sure to bring.
double LearnerRunner::margin_of(std::size_t decision, std::size_t occasion, const Instant& now) {
  const Choice& choice = script_.choices[decision];
  const View view = view_of(choice, choice.body, in_, watcher_, now);
  if (!script_.learnt) return 0;
  const Rule& rule = script_.learnt->rules[decision];
  if (2 * occasion < rule.floors.size()) {
    const double gain = view.features[kGain], total = gain + view.features[kStanding];
    if (gain <= rule.floors[2 * occasion] || total <= rule.floors[2 * occasion + 1]) return std::nan("");
  }
  return fitted(rule.margin, occasion, view);
}

void LearnerRunner::decide(const Instant& now) {
  for (std::size_t i = 0; i < script_.choices.size() && !in_.stopped; ++i) {
    const Choice& choice = script_.choices[i];
    const auto occasion = take_occasion(choice, passed_of_choices_[i], now);
    if (!occasion || (choice.condition && !is_true(in_.evaluate(*choice.condition).number()))) continue;
    const double margin = margin_of(i, *occasion, now);
    const bool acts = in_.guide ? in_.guide->decide(choice.name, margin) : margin > 0;
    if (!acts) continue;
    events_.run_statements(*choice.body);
    events_.fire(now);
  }
}

}  // namespace mcsim::reference
