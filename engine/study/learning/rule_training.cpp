#include "engine/study/learning/rule_training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>

#include "engine/study/learning/trials.hpp"
#include "models/estimators/trials/branch.hpp"

namespace mcsim::learning {
namespace {

using estimators::WalkDesign;

/// A fork runs for this many dates, and the outlook stands for the rest. So its cost does not grow with the dates.
constexpr int kForkDates = 8;
/// A fit that only serves as a control, or to find the boundary, needs no more paths.
constexpr std::size_t kRoughFitPaths = 4096;

/// It holds what waiting and acting would bring to each path, less the controls, and over the discount.
struct Returns {
  std::vector<double> waiting, acting;
};

/// An outlook stands for the rest of a path, and is no part of the rule. So it sees what `using` hides.
Occasions seen_by_outlooks(Occasions occasions) {
  for (Occasions::Site& site : occasions.sites) {
    site.sees_payoff = true;
    for (Feature& feature : site.features) feature.is_hidden = false;
  }
  return occasions;
}

class RuleRound {
 public:
  RuleRound(const Course& course, const Round& round)
      : course_(course),
        round_(round),
        subject_(course.model, kRule, course.level),
        occasions_(subject_.occasions),
        in_full_(seen_by_outlooks(occasions_)),
        forks_(!std::ranges::all_of(occasions_.sites, &Occasions::Site::stops_for_known_value)),
        seed_(course.seed_for(round.name)),
        learnt_(std::make_shared<Learnt>(*course.model.learnt)),
        surveys_(occasions_.sites.begin(), occasions_.sites.end()),
        outlook_surveys_(in_full_.sites.begin(), in_full_.sites.end()),
        tallies_(occasions_.sites.size()),
        returns_{std::vector<double>(round.paths), std::vector<double>(round.paths)},
        targets_(round.paths),
        margins_(round.paths) {}

  Task<Lesson> run() {
    std::vector<Basis> bases = bases_on(round_.rankings);
    const auto conduct = !forks_         ? WalkDesign::Conduct::Wait
                         : bases.empty() ? WalkDesign::Conduct::Wander
                                         : WalkDesign::Conduct::Explore;
    Walks walks(course_, subject_,
                {conduct, features_to_show(occasions_, round_.is_last ? joined(bases) : std::vector<Basis>())},
                round_.paths, seed_);
    if (bases.empty()) {
      const std::vector<Ranking> rankings = co_await first_rankings(walks, occasions_);
      std::vector<Ranking> of_outlooks = rankings;
      if (!std::ranges::all_of(occasions_.sites, &Occasions::Site::sees_all))
        of_outlooks = co_await first_rankings(walks, in_full_);
      bases = bases_on(with_outlooks(rankings, of_outlooks));
    }
    start_rules(bases);
    for (int number = occasions_.count(); number-- > 0;) {
      Walks::Seen seen = co_await walks.at(number);
      if (forks_) {
        std::vector<Pass> passes = fork(number, seen, walks.steps_a_path());
        const std::vector<Outcome> outcomes = co_await course_.runner.run(passes);
        take_forks(outcomes, seen);
      } else {
        look_ahead(number, walks, seen);
      }
      fit(number, seen);
    }
    co_return lesson(walks);
  }

 private:
  /// It counts over all the occasions of a decision.
  struct Tally {
    std::size_t eligible = 0, most_eligible = 0;
    bool matters = false, has_floors = false;
  };

  std::vector<Basis> bases_on(const std::vector<Ranking>& rankings) const {
    std::vector<Basis> bases(rankings.size());
    std::ranges::transform(rankings, bases.begin(), [&](const Ranking& x) { return basis_for_rule(x, round_.paths); });
    return bases;
  }

  /// Where nothing is hidden, the margin's ranking serves the outlook too.
  std::vector<Ranking> with_outlooks(const std::vector<Ranking>& of_margins,
                                     const std::vector<Ranking>& of_outlooks) const {
    std::vector<Ranking> all = of_margins;
    for (std::size_t site = 0; site < of_margins.size(); ++site)
      all.push_back(occasions_.sites[site].sees_all ? of_margins[site] : of_outlooks[site]);
    return all;
  }

  /// Gives each site a basis that lists the features of its margin and of its outlook.
  static std::vector<Basis> joined(const std::vector<Basis>& bases) {
    std::vector<Basis> both(bases.size() / 2);
    for (std::size_t i = 0; i < bases.size(); ++i)
      std::ranges::copy(bases[i].features, std::back_inserter(both[i % both.size()].features));
    return both;
  }

  void start_rules(const std::vector<Basis>& bases) {
    const std::size_t sites = occasions_.sites.size();
    for (std::size_t site = 0; site < sites; ++site) {
      const auto empty = [&](const Basis& basis) {
        Regression fit{basis};
        fit.table.resize(occasions_.sites[site].times * fit.stride());
        return fit;
      };
      learnt_->rules[site] = {
          round_.frames != nullptr ? (*round_.frames)[site] : empty(bases[site]), {}, empty(bases[sites + site])};
      if (!forks_) learnt_->rules[site].floors.assign(std::size_t{2} * occasions_.sites[site].times, -HUGE_VAL);
    }
  }

  /// Gives a pass in which the paths wait at this occasion, and one in which they act.
  std::vector<Pass> fork(int number, const Walks::Seen& seen, double steps_a_path) {
    if (!fork_trial_) {
      Model model = course_.model;
      model.learnt = learnt_;
      const estimators::BranchDesign design{estimators::BranchDesign::Aim::Fork, kForkDates + 1};
      fork_trial_.emplace(branch_program({model, kRule, course_.level}, design),
                          2 * steps_a_path * kForkDates / std::max(occasions_.dates(), kForkDates));
    }
    std::vector<Pass> passes;
    if (seen.present.empty()) return passes;
    const std::size_t site = occasions_.all[number].site, width = seen.start.size();
    std::vector<double> starts(round_.paths * width);
    for (const estimators::Order order : {estimators::kWait, estimators::kAct}) {
      for (std::size_t path = 0; path < round_.paths; ++path) {
        // A path that has stopped takes the start of another, and is then left out.
        const std::size_t from = std::isnan(seen.status[path]) ? seen.present[0] : path;
        double* start = &starts[path * width];
        for (std::size_t i = 0; i < width; ++i) start[i] = seen.start[i][from];
        start[site] = order;
        std::fill(start + site + 1, start + occasions_.sites.size(), estimators::kFollowRule);
      }
      passes.push_back(fork_trial_->pass(seed_, round_.paths, starts));
    }
    return passes;
  }

  void take_forks(const std::vector<Outcome>& outcomes, Walks::Seen& seen) {
    for (const std::uint32_t path : seen.present) {
      returns_.waiting[path] = outcomes[0].totals.samples.columns[0][path] / seen.discount(path);
      returns_.acting[path] = outcomes[1].totals.samples.columns[0][path] / seen.discount(path);
    }
    for (std::vector<std::uint32_t>* paths : {&seen.present, &seen.eligible})
      std::erase_if(*paths,
                    [&](std::uint32_t path) { return std::isnan(returns_.waiting[path] - returns_.acting[path]); });
  }

  void look_ahead(int number, const Walks& walks, Walks::Seen& seen) {
    const std::vector<double>& outcomes = walks.outcomes();
    if (futures_.empty()) {
      futures_ = outcomes;
      final_controls_ = walks.final_controls();
    }
    const double *gain = seen.features[kGain], *standing = seen.features[kStanding];
    bool never_falls = true, is_never_negative = true;
    for (const std::uint32_t path : seen.present) {
      returns_.waiting[path] = futures_[path] / seen.discount(path);
      targets_[path] = (final_controls_[path] - seen.control[path]) / seen.discount(path);
      returns_.acting[path] = standing[path] + gain[path];
      never_falls &= outcomes[path] / seen.discount(path) >= standing[path];
      is_never_negative &= outcomes[path] >= 0;
    }
    subtract_controls(seen.present, targets_, returns_.waiting);
    // Where acting brings no more than never acting surely does, the least noise in a regression would end the path.
    const Occasions::Occasion& occasion = occasions_.all[number];
    if (!occasions_.sites[occasion.site].sees_payoff || seen.present.empty()) return;
    double* floors = &learnt_->rules[occasion.site].floors[std::size_t{2} * occasion.own];
    if (never_falls) floors[0] = 0;
    if (is_never_negative) floors[1] = 0;
    const auto is_floored = [&](std::uint32_t path) {
      return !(gain[path] > floors[0] && returns_.acting[path] > floors[1]);
    };
    if (std::erase_if(seen.eligible, is_floored) > 0) tallies_[occasion.site].has_floors = true;
  }

  void fit(int number, const Walks::Seen& seen) {
    const Occasions::Occasion& occasion = occasions_.all[number];
    Rule& rule = learnt_->rules[occasion.site];
    Tally& tally = tallies_[occasion.site];
    const bool is_surveyed = !round_.is_last && surveys_[occasion.site].wants(occasion.own);
    tally.eligible += seen.eligible.size();
    tally.most_eligible = std::max(tally.most_eligible, seen.eligible.size());
    for (const std::uint32_t path : seen.eligible) {
      // A difference that is only rounding is a tie.
      const double difference = returns_.acting[path] - returns_.waiting[path];
      targets_[path] = std::abs(difference) > 1e-12 * std::abs(returns_.acting[path]) ? difference : 0;
      tally.matters |= targets_[path] != 0;
    }
    const Observations advantages{seen.features, seen.eligible, targets_.data()};
    if (is_surveyed) surveys_[occasion.site].add(advantages);
    seen.eligible.empty() ? guess_margin(occasion)
                          : fit_margin(rule.margin.basis, advantages, rule.margin.rows_of(occasion.own));

    const bool is_of_waiting = occasions_.sites[occasion.site].stops_for_known_value();
    for (const std::uint32_t path : seen.present)
      targets_[path] = returns_.waiting[path] - seen.features[kStanding][path];
    const std::span<const double> rows = rule.margin.rows_of(occasion.own);
    for (const std::uint32_t path : seen.eligible) {
      const double margin = value_at(rule.margin.basis, rows, seen.features, path);
      const bool acts = margin > 0;
      if (!is_of_waiting) targets_[path] += acts ? returns_.acting[path] - returns_.waiting[path] - margin : 0;
      if (forks_ || !acts) continue;
      futures_[path] = returns_.acting[path] * seen.discount(path);
      final_controls_[path] = seen.control[path];
    }
    if (seen.present.empty()) return;
    const Observations values{seen.features, seen.present, targets_.data()};
    const bool sees_all = occasions_.sites[occasion.site].sees_all;
    if (is_surveyed && (forks_ || !sees_all)) (sees_all ? surveys_ : outlook_surveys_)[occasion.site].add(values);
    lay_out_frame(rule.outlook.basis, values, rule.outlook.rows_of(occasion.own));
    fit_rows(rule.outlook.basis, forks_ ? values : values.first(rough_paths(rule.outlook.basis)),
             rule.outlook.rows_of(occasion.own));
  }

  static std::size_t rough_paths(const Basis& basis) { return kRoughFitPaths * basis.cells() * basis.size(); }

  /// Only the sign of the margin matters, so a first fit tells the second which paths are near the boundary.
  void fit_margin(const Basis& basis, const Observations& data, std::span<double> rows) {
    constexpr double kShareNearBoundary = 0.3;
    if (round_.frames == nullptr) lay_out_frame(basis, data, rows);
    fit_rows(basis, data.first(rough_paths(basis)), rows);
    for (const std::uint32_t path : data.paths) margins_[path] = std::abs(value_at(basis, rows, data.x, path));
    std::vector<double> sizes;
    for (const std::uint32_t path : data.first(1024).paths) sizes.push_back(margins_[path]);
    const auto near =
        sizes.begin() + static_cast<std::ptrdiff_t>(kShareNearBoundary * static_cast<double>(sizes.size()));
    std::nth_element(sizes.begin(), near, sizes.end());
    const double width = *near * *near;
    for (const std::uint32_t path : data.paths)
      margins_[path] = width > 0 ? width / (width + margins_[path] * margins_[path]) : 1;
    fit_rows(basis, {data.x, data.paths, data.y, margins_.data()}, rows);
  }

  /// With no path to learn from, an occasion takes the rule of the next. The last acts wherever that gains anything.
  void guess_margin(const Occasions::Occasion& occasion) {
    if (round_.frames != nullptr) return;
    Regression& margin = learnt_->rules[occasion.site].margin;
    const std::span<double> rows = margin.rows_of(occasion.own);
    if (occasion.own + 1 < occasions_.sites[occasion.site].times) {
      std::ranges::copy(margin.rows_of(occasion.own + 1), rows.begin());
    } else if (margin.basis.features[0] == kGain) {
      for (std::size_t row = 0; row < rows.size(); row += margin.basis.width()) {
        for (int piece = 0; piece <= margin.basis.knots; ++piece)
          rows[row + margin.basis.pieces_at(0) + std::size_t{3} * piece + 1] = 1;
      }
    }
  }

  /// Counts the steps of a path's forks and their mirror images, for each step of the path itself.
  double cost_of_forks() const {
    const double dates = occasions_.dates();
    return forks_ ? 4 * occasions_.count() / dates * std::min<double>(kForkDates, (dates + 1) / 2) : 0;
  }

  /// With more dates, each is learnt with less noise and matters less. But with very many, a rule that stops has as
  /// many chances to stop by mistake.
  std::uint64_t suited_paths(const std::vector<Ranking>& rankings) const {
    const auto features = static_cast<double>(std::ranges::max(rankings, {}, &Ranking::needed).needed);
    const double wanted = forks_ ? 0x1p18 / cost_of_forks() : 0x1p18 * features / occasions_.dates();
    const double least = forks_ ? 0x1p12 : std::clamp(0x1p7 * occasions_.dates(), 0x1p13, 0x1p15);
    const double paths = std::clamp(wanted, least, 0x1p16);
    // Where few paths may act, it takes more to have as many to learn from.
    double share = 0;
    for (const Tally& tally : tallies_)
      share = std::max(share, static_cast<double>(tally.most_eligible) / static_cast<double>(round_.paths));
    return static_cast<std::uint64_t>(paths / std::clamp(4 * share, 0.125, 1.0));
  }

  Lesson lesson(const Walks& walks) {
    constexpr std::size_t kFewPaths = 200;
    Lesson lesson{.rankings = round_.is_last ? round_.rankings
                                             : with_outlooks(rankings_of(surveys_), rankings_of(outlook_surveys_))};
    lesson.suited_paths = suited_paths(lesson.rankings);
    lesson.steps_a_path = walks.steps_a_path();
    lesson.runs_a_path = 2 + cost_of_forks();
    if (walks.warning()) lesson.warnings.push_back(*walks.warning());
    for (std::size_t site = 0; site < tallies_.size(); ++site) {
      // The forks' program still reads the tables where they are.
      Rule& rule = lesson.rules.emplace_back(learnt_->rules[site]);
      lesson.fits.push_back(std::move(rule.margin));
      const Tally& tally = tallies_[site];
      if (!tally.has_floors) rule.floors.clear();
      const std::string& name = occasions_.sites[site].name;
      if (tally.eligible == 0 && !tally.has_floors) {
        lesson.warnings.push_back(
            fmt::format("the decision '{}' could act on none of the {} training paths", name, round_.paths));
      } else if (!tally.matters) {
        lesson.warnings.push_back(
            fmt::format("the decision '{}' improves '{}' on no training path", name, course_.model.outputs[0].name));
      } else if (tally.most_eligible < kFewPaths) {
        lesson.warnings.push_back(
            fmt::format("at most {} training paths could act on the decision '{}' at any time, so its rule is rough; "
                        "raise run.training_paths",
                        tally.most_eligible, name));
      }
    }
    return lesson;
  }

  const Course& course_;
  const Round& round_;
  const estimators::Subject subject_;
  const Occasions& occasions_;
  const Occasions in_full_;
  const bool forks_;
  const std::uint64_t seed_;
  const std::shared_ptr<Learnt> learnt_;  // The new rule, which is complete from the occasion in hand to the last.
  std::optional<Trial> fork_trial_;
  std::vector<FeatureSurvey> surveys_, outlook_surveys_;
  std::vector<Tally> tallies_;
  /// With no forks, these are what each path gets under the new rule, and its control up to where it gets it.
  std::vector<double> futures_, final_controls_;
  Returns returns_;
  std::vector<double> targets_, margins_;
};

}  // namespace

Task<Lesson> train_rule(const Course& course, const Round& round) {
  RuleRound training(course, round);
  co_return co_await training.run();
}

}  // namespace mcsim::learning
