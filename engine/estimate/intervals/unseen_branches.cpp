#include "engine/estimate/intervals/unseen_branches.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "engine/estimate/intervals/branches.hpp"
#include "engine/estimate/intervals/pushed_draws.hpp"
#include "engine/estimate/intervals/reaction_choices.hpp"
#include "models/lower/language/branch_marks.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

using Kind = ir::Statement::Kind;

constexpr std::uint64_t kPathsToAWalk = 256;
/// A path that passes a kink, such as the strike of an option, typically goes this much further into its tail.
constexpr double kOvershoot = 1.05;
constexpr int kLeaningBits = 6;
/// This bounds a look for what is seldom there: about a millisecond of one core.
constexpr std::uint64_t kGlanceOperations = 50'000;

/// It shows how near a comparison has come to turning.
struct Approach {
  double nearest = rng::infinity(), furthest = 0;
  bool is_whole = true, is_equality = false;

  void note(const ir::Statement& comparison, double a, double b) {
    nearest = std::min(nearest, rng::abs(a - b));
    furthest = std::max(furthest, rng::abs(a - b));
    is_whole = is_whole && a == rng::floor(a) && b == rng::floor(b);
    is_equality = comparison.op == ir::Op::Equal || comparison.op == ir::Op::NotEqual;
  }
  /// Two continuous values are never equal.
  bool may_turn() const { return (is_whole || !is_equality) && nearest < furthest / 3; }
};

/// It says how a walk differs from the plain path with that number.
struct Twist {
  std::uint64_t path = 0;
  double push = 1;
  /// If set, the push shifts the draws outside the later steps, each site to the side that a bit of this names.
  std::optional<unsigned> leaning;
  int forced = -1;  ///< The comparison with this temporary goes the other way, the first time that the path meets it.
  ChosenDraws chosen;

  Twist with(double other_push) const { return {path, other_push, leaning}; }
};

class Search {
 public:
  Search(const Job& job, std::span<const Estimate> seen, std::span<const int> constants, std::uint64_t paths)
      : job_(job),
        seen_(seen),
        constants_(constants),
        evaluator_(job.setup),
        most_walks_(paths / kPathsToAWalk),
        branches_(job.program, seen),
        site_keys_(job.program.sites.size()),
        reach_(seen.size()) {}

  std::vector<Margins> run() {
    if (picks_reactions(job_.program)) fire_idle_reactions();
    walk_plain_paths();
    const std::map<int, Approach> plain_approaches = approaches_;
    const std::set<Side> met = push_paths();
    // A push leads away from a narrow window in the middle of a law, so such a comparison is turned by force.
    for (const auto& [temp, approach] : plain_approaches) {
      const bool has_turned = met.contains({temp, 0}) && met.contains({temp, 1});
      if (!has_turned && approach.may_turn() && !is_spent()) measure_forced(temp);
    }
    if (branches_.has_discrete) lean_paths();
    return std::move(reach_);
  }

 private:
  struct Walk {
    std::vector<double> columns;  ///< It is empty if the path failed, or was cut short.
    std::set<Side> sides;
  };
  /// It sees each result, with the number of draws before it, and tells whether the walk has shown enough.
  using Watch = std::function<bool(const ir::Statement&, double, std::uint64_t)>;

  void fire_idle_reactions() {
    constexpr std::uint64_t kPaths = 3;
    constexpr std::size_t kMostReactions = 32;
    ReactionChoices choices(job_.program, evaluator_);
    for (std::uint64_t path = 0; path < kPaths && !is_spent(); ++path) {
      const Walk plain = walk({path}, [&](const ir::Statement& s, double x, std::uint64_t draws) {
        operations_ += choices.see(s, x, draws);
        return choices.have_all_fired();
      });
      std::vector<ChosenDraws> idle = choices.end_path();
      if (idle.empty()) return;
      for (std::size_t i = 0; i < std::min(idle.size(), kMostReactions) && !is_spent(); ++i) {
        measure_change(plain, plain, walk({.path = path, .chosen = std::move(idle[i])}));
      }
    }
  }

  void walk_plain_paths() {
    constexpr std::uint64_t kPaths = 16, kFewPaths = 2;
    for (std::uint64_t path = 0; path < kPaths && !is_over(); ++path) {
      if (path >= kFewPaths && has_glanced(kGlanceOperations / 4)) return;
      const Walk plain = walk({path}, [&](const ir::Statement& s, double x, std::uint64_t /*draws*/) {
        if (path == 0 && can_lean(s)) leaning_draws_[site_of(s)].insert(evaluator_.value(s.operands[1]));
        if (branches_.kinds[s.result] == Branch::None || branches_.sought.erase({s.result, way_of(s, x)}) == 0) {
          return false;
        }
        return !branches_.has_discrete && is_over();
      });
      taken_.insert(plain.sides.begin(), plain.sides.end());
    }
  }

  /// Gives the sides that any walk took.
  std::set<Side> push_paths() {
    constexpr std::uint64_t kPaths = 128, kFewWalks = 10;
    constexpr std::array kPushes = {2.0, 3.0, 4.0, 5.0};
    std::set<Side> met = taken_;
    for (std::uint64_t path = 0; path < kPaths && !is_over(); ++path) {
      if (walks_ >= kFewWalks && has_glanced(kGlanceOperations)) break;
      const Twist twist{path, kPushes[path % kPushes.size()]};
      const Walk far = walk(twist);
      met.insert(far.sides.begin(), far.sides.end());
      std::set<int> staircases;
      for (const Side& side : is_far_out(far) ? far.sides : std::set<Side>()) {
        if (!is_new(side)) continue;
        branches_.sought.erase(side);
        const bool is_staircase = branches_.kinds[side.first] == Branch::Staircase;
        if (!is_staircase || staircases.insert(side.first).second) measure_side(twist, side);
      }
      follow_constants(twist, far);
    }
    return met;
  }

  /// A term may need several draws to be rare at once, though each of its branches is often taken. A push seldom moves
  /// them all the right way, so this tries the combinations of their directions.
  void lean_paths() {
    constexpr std::uint64_t kFewPaths = 2;
    const std::uint64_t end = operations_ + kGlanceOperations;
    const std::size_t sites = std::min<std::size_t>(leaning_draws_.size(), kLeaningBits);
    for (unsigned leaning = 0; sites > 0 && leaning < 1U << sites && !is_spent(); ++leaning) {
      if (leaning >= kFewPaths && operations_ > end) return;
      // The first two lean all one way.
      const Twist twist{leaning, 2, leaning % 2 == 0 ? leaning : ~(leaning - 1)};
      const Walk far = walk(twist);
      follow_constants(twist, far);
      if (!is_far_out(far)) continue;
      const auto [low, high] = find_edge(twist, [&](const Walk& walked) { return is_far_out(walked); });
      const Walk before = walk(twist.with(low));
      measure_change(before, before, walk(twist.with(high)));
    }
  }

  /// The runs of a pair or a difference each have a copy of a site, with one name, and must be pushed alike.
  std::string_view site_of(const ir::Statement& draw) const { return job_.program.sites[draw.target].name; }

  std::uint64_t address_of(const ir::Statement& draw, std::uint64_t path) {
    std::uint64_t& key = site_keys_[draw.target];
    if (key == 0) key = ir::site_key(0, site_of(draw));
    const auto whole = [&](int i) { return static_cast<std::uint64_t>(evaluator_.value(draw.operands[i])); };
    return key + (path << 54U) + (whole(0) << 27U) + whole(1);
  }

  bool can_lean(const ir::Statement& s) const { return s.kind == Kind::Draw && evaluator_.value(s.operands[0]) == 0; }

  /// At a push of 2, a leaning path lies kLeaningSds from the plain one, however many draws share that.
  Push push_of(const Twist& twist, const ir::Statement& draw) const {
    constexpr double kLeaningSds = 10;
    if (!twist.leaning) return {twist.push};
    const auto site = leaning_draws_.find(site_of(draw));
    if (site == leaning_draws_.end() || !can_lean(draw)) return {};
    const unsigned bit = (*twist.leaning >> (std::distance(leaning_draws_.begin(), site) % kLeaningBits)) & 1U;
    double draws = 0;
    for (const auto& [other, visits] : leaning_draws_) draws += static_cast<double>(visits.size());
    return {1, (bit != 0 ? 1 : -1) * (twist.push - 1) * kLeaningSds / rng::sqrt(draws)};
  }

  /// Tells whether the side is still to be measured, and notes that it will be.
  bool is_new(const Side& side) {
    const bool is_staircase = branches_.kinds[side.first] == Branch::Staircase;
    return is_staircase ? taken_.insert(side).second : branches_.sought.contains(side);
  }

  bool is_still_constant(int column) const { return reach_[column].below + reach_[column].above == 0; }

  bool has_constants() const {
    return std::ranges::any_of(constants_, [&](int column) { return is_still_constant(column); });
  }

  void follow_constants(const Twist& twist, const Walk& far) {
    for (const int column : constants_) {
      if (is_still_constant(column) && differs(far, column)) measure_departure(twist, column);
    }
  }

  bool differs(const Walk& walked, std::size_t column) const {
    return !walked.columns.empty() && rng::abs(walked.columns[column] - seen_[column].mean) > 0;
  }

  /// A run that had taken a branch with so large an effect would have a wider range. A smaller one adds next to
  /// nothing.
  bool is_unseen(std::size_t column, double effect) const {
    return seen_[column].count > 1 && effect > 2 * (seen_[column].max - seen_[column].min);
  }

  bool is_far_out(const Walk& walked) const {
    for (std::size_t column = 0; column < walked.columns.size(); ++column) {
      const Estimate& e = seen_[column];
      if (e.sd > 0 && is_unseen(column, rng::abs(walked.columns[column] - e.mean))) return true;
    }
    return false;
  }

  /// A search is kept small beside the run, which may be one of thousands in a sweep.
  bool is_spent() const {
    constexpr std::uint64_t kFewOperations = 100'000, kMostOperations = 4'000'000;
    return operations_ > (walks_ > most_walks_ ? kFewOperations : kMostOperations);
  }

  bool is_over() const {
    return is_spent() || (branches_.sought.empty() && !branches_.has_staircase && !has_constants());
  }

  /// Most models with dynamics have a table or a bound with a side that no path takes, so those get only a glance.
  bool has_glanced(std::uint64_t operations) const {
    const auto is_choice = [&](const Side& side) { return is_discrete(branches_.kinds[side.first]); };
    return !job_.program.step.empty() && operations_ > operations && !has_constants() &&
           std::ranges::none_of(branches_.sought, is_choice);
  }

  double way_of(const ir::Statement& s, double result) const {
    const Branch branch = branches_.kinds[s.result];
    if (branch == Branch::Staircase) return rng::is_nan(result) ? 0 : result;
    return (branch == Branch::Kink ? result == evaluator_.value(s.operands[0]) : result > 0) ? 1 : 0;
  }

  Walk walk(Twist twist, const Watch& watch = {}) {
    Walk walked;
    std::atomic<bool> abort = false;
    std::uint64_t draws = 0;
    ++walks_;
    const auto alter = [&](const ir::Statement& s, double& x) {
      ++operations_;
      if (is_spent() || (watch && watch(s, x, draws))) abort = true;
      if (s.kind == Kind::Draw) {
        if (twist.push != 1) x = pushed_draw(s, x, push_of(twist, s), address_of(s, twist.path), evaluator_);
        if (const auto chosen = twist.chosen.find(draws++); chosen != twist.chosen.end()) x = chosen->second;
      }
      if (branches_.kinds[s.result] == Branch::None) return;
      if (s.result == twist.forced) {
        x = 1 - x;
        twist.forced = -1;
      }
      if (branches_.kinds[s.result] == Branch::Comparison && twist.push == 1) {
        approaches_[s.result].note(s, evaluator_.value(s.operands[0]), evaluator_.value(s.operands[1]));
      }
      walked.sides.insert({s.result, way_of(s, x)});
    };
    ir::PathResult result = evaluator_.run_path(job_.seed, twist.path, {.abort = &abort, .alter = alter});
    if (!result.failure && !result.aborted) walked.columns = std::move(result.columns);
    return walked;
  }

  /// Gives two pushes that are close together, of which only the higher makes the path pass the test.
  template <class Test>
  std::pair<double, double> find_edge(const Twist& twist, const Test& test) {
    constexpr int kHalvings = 12;
    double low = 1, high = twist.push;
    for (int i = 0; i < kHalvings && !is_spent(); ++i) {
      const double middle = (low + high) / 2;
      (test(walk(twist.with(middle))) ? high : low) = middle;
    }
    return {low, high};
  }

  void note(std::size_t column, double value, double effect) {
    double& reach = value > seen_[column].mean ? reach_[column].above : reach_[column].below;
    reach = std::max(reach, effect);
  }

  /// The change from `earlier` to `before` is the trend. Only what stands far out from that is the branch's doing.
  void measure_change(const Walk& earlier, const Walk& before, const Walk& after) {
    constexpr double kTrends = 4;
    if (earlier.columns.empty() || before.columns.empty()) return;
    for (std::size_t column = 0; column < after.columns.size(); ++column) {
      const double value = after.columns[column], change = rng::abs(value - before.columns[column]);
      const double effect = std::min(change, rng::abs(value - seen_[column].mean));
      const bool stands_out = change > kTrends * rng::abs(before.columns[column] - earlier.columns[column]);
      if (stands_out && is_unseen(column, effect)) note(column, value, effect);
    }
  }

  void measure_side(const Twist& twist, const Side& side) {
    // A push may have passed several stairs, so there the edge is where the output leaves.
    const auto [low, high] = find_edge(twist, [&](const Walk& walked) {
      return branches_.kinds[side.first] == Branch::Staircase ? is_far_out(walked) : walked.sides.contains(side);
    });
    const Walk earlier = walk(twist.with(low / kOvershoot)), before = walk(twist.with(low));
    measure_change(before, before, walk(twist.with(high)));
    measure_change(earlier, before, walk(twist.with(high * kOvershoot)));
  }

  void measure_forced(int comparison) {
    constexpr std::uint64_t kPaths = 4;
    for (std::uint64_t path = 0; path < kPaths; ++path) {
      const Walk plain = walk({path});
      measure_change(plain, plain, walk({.path = path, .forced = comparison}));
    }
  }

  void measure_departure(const Twist& twist, int first) {
    const double edge = find_edge(twist, [&](const Walk& walked) { return differs(walked, first); }).second;
    for (const Walk& walked : {walk(twist.with(edge)), walk(twist.with(kOvershoot * edge))}) {
      for (const int column : constants_) {
        if (column < first || !differs(walked, column)) continue;
        note(column, walked.columns[column], rng::abs(walked.columns[column] - seen_[column].mean));
      }
    }
  }

  const Job& job_;
  const std::span<const Estimate> seen_;
  const std::span<const int> constants_;
  ir::Evaluator evaluator_;
  const std::uint64_t most_walks_;
  std::uint64_t walks_ = 0, operations_ = 0;
  Branches branches_;
  std::set<Side> taken_;
  std::map<int, Approach> approaches_;
  /// It has a plain path's draws outside its later steps, as the visits to each site.
  std::map<std::string_view, std::set<double>> leaning_draws_;
  std::vector<std::uint64_t> site_keys_;  // Each is 0 until it is needed.
  std::vector<Margins> reach_;
};

}  // namespace

bool has_branches(const ir::Program& program) {
  return std::ranges::any_of(program.origins, is_branch_mark) || picks_reactions(program);
}

std::vector<Margins> reach_of_unseen_branches(const Job& job, std::span<const Estimate> seen,
                                              std::span<const int> constants, std::uint64_t paths) {
  return Search(job, seen, constants, paths).run();
}

}  // namespace mcsim
