#include "engine/estimate/intervals/unseen_branches.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "engine/estimate/intervals/pushed_draws.hpp"
#include "models/lower/language/branch_marks.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

using Kind = ir::Statement::Kind;

constexpr std::uint64_t kPathsToAWalk = 256;
/// A path that passes a kink, such as the strike of an option, typically goes this much further into its tail.
constexpr double kOvershoot = 1.05;

/// A flag, a kink and a count have two sides, and a staircase has any number.
enum class Branch : std::uint8_t { None, Flag, Comparison, Kink, Count, Staircase };

Branch branch_of(const ir::Statement& s, const ir::Program& program) {
  using enum ir::Op;
  if (s.kind == Kind::Search) return Branch::Staircase;
  if (s.kind == Kind::Draw)
    return s.law == ir::Law::Poisson || s.law == ir::Law::Binomial ? Branch::Count : Branch::None;
  if (s.kind != Kind::Compute) return Branch::None;
  if (s.op >= Less && s.op <= NotEqual) return Branch::Comparison;
  if (program.temps[s.result].type == ir::Type::Flag) return Branch::Flag;
  if (s.op == Pos || s.op == Max || s.op == Min) return Branch::Kink;
  return s.op == Floor || s.op == Ceil || s.op == Round || s.op == Sign ? Branch::Staircase : Branch::None;
}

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

class Search {
 public:
  Search(const Job& job, std::span<const Estimate> seen, std::uint64_t paths)
      : job_(job),
        seen_(seen),
        evaluator_(job.setup),
        most_walks_(paths / kPathsToAWalk),
        branches_(job.program.temps.size()),
        reach_(seen.size()) {
    const std::vector<bool> is_marked = marked_origins(job.program);
    for (const ir::Block* block : {&job.program.init, &job.program.step, &job.program.finish}) {
      ir::for_each_statement(*block, [&](const ir::Statement& s) {
        if (s.result < 0 || !is_marked[s.origin]) return;
        const Branch branch = branches_[s.result] = branch_of(s, job.program);
        sides_ += branch != Branch::None ? 2 : 0;
        has_staircase_ = has_staircase_ || branch == Branch::Staircase;
      });
    }
  }

  std::vector<Margins> run() {
    constexpr std::uint64_t kPlainPaths = 16, kPushedPaths = 128;
    constexpr std::array kPushes = {2.0, 3.0, 4.0, 5.0};
    for (std::uint64_t path = 0; path < kPlainPaths && !is_over(); ++path) taken_.merge(walk(path, 1).sides);
    const std::map<int, Approach> plain_approaches = approaches_;
    std::set<Side> met = taken_;
    for (std::uint64_t path = 0; path < kPushedPaths && !is_over(); ++path) {
      const double push = kPushes[path % kPushes.size()];
      const Walk far = walk(path, push);
      met.insert(far.sides.begin(), far.sides.end());
      for (const Side& side : far.sides) {
        if (!taken_.contains(side) && is_far_out(far)) measure_side(path, push, *taken_.insert(side).first);
      }
      for (std::size_t column = 0; column < seen_.size(); ++column) {
        if (is_still_constant(column) && differs(far, column)) measure_departure(path, push, column);
      }
    }
    // A push leads away from a narrow window in the middle of a law, so such a comparison is turned by force.
    for (const auto& [temp, approach] : plain_approaches) {
      const bool has_turned = met.contains({temp, 0}) && met.contains({temp, 1});
      if (!has_turned && approach.may_turn() && !is_spent()) measure_forced(temp);
    }
    return std::move(reach_);
  }

 private:
  /// A branch's temporary, and the way that it went.
  using Side = std::pair<int, double>;
  struct Walk {
    std::vector<double> columns;  ///< It is empty if the path failed.
    std::set<Side> sides;
  };

  bool is_still_constant(std::size_t column) const {
    return seen_[column].count > 1 && seen_[column].sd == 0 && reach_[column].below + reach_[column].above == 0;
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
    if (is_spent()) return true;
    for (std::size_t column = 0; column < seen_.size(); ++column) {
      if (is_still_constant(column)) return false;
    }
    return !has_staircase_ && taken_.size() == sides_;
  }

  double way_of(const ir::Statement& s, double result) const {
    if (branches_[s.result] == Branch::Staircase) return rng::is_nan(result) ? 0 : result;
    return (branches_[s.result] == Branch::Kink ? result == evaluator_.value(s.operands[0]) : result > 0) ? 1 : 0;
  }

  /// The comparison with the temporary `forced` goes the other way, the first time that the path meets it.
  Walk walk(std::uint64_t path, double push, int forced = -1) {
    Walk walked;
    std::atomic<bool> abort = false;
    std::uint64_t address = path << 32;
    ++walks_;
    const auto alter = [&](const ir::Statement& s, double& x) {
      ++operations_;
      if (is_spent()) abort = true;
      if (s.kind == Kind::Draw && push != 1) x = pushed_draw(s, x, push, address++, evaluator_);
      if (branches_[s.result] == Branch::None) return;
      if (s.result == forced) {
        x = 1 - x;
        forced = -1;
      }
      if (branches_[s.result] == Branch::Comparison && push == 1) {
        approaches_[s.result].note(s, evaluator_.value(s.operands[0]), evaluator_.value(s.operands[1]));
      }
      walked.sides.emplace(s.result, way_of(s, x));
    };
    ir::PathResult result = evaluator_.run_path(job_.seed, path, {.abort = &abort, .alter = alter});
    if (!result.failure && !result.aborted) walked.columns = std::move(result.columns);
    return walked;
  }

  /// Gives two pushes that are close together, of which only the higher makes the path pass the test.
  template <class Test>
  std::pair<double, double> find_edge(std::uint64_t path, double high, const Test& test) {
    constexpr int kHalvings = 12;
    double low = 1;
    for (int i = 0; i < kHalvings && !is_spent(); ++i) {
      const double middle = (low + high) / 2;
      (test(walk(path, middle)) ? high : low) = middle;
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

  void measure_side(std::uint64_t path, double push, const Side& side) {
    // A push may have passed several stairs, so there the edge is where the output leaves.
    const auto [low, high] = find_edge(path, push, [&](const Walk& walked) {
      return branches_[side.first] == Branch::Staircase ? is_far_out(walked) : walked.sides.contains(side);
    });
    const Walk earlier = walk(path, low / kOvershoot), before = walk(path, low);
    measure_change(before, before, walk(path, high));
    measure_change(earlier, before, walk(path, high * kOvershoot));
  }

  void measure_forced(int comparison) {
    constexpr std::uint64_t kPaths = 4;
    for (std::uint64_t path = 0; path < kPaths; ++path) {
      const Walk plain = walk(path, 1);
      measure_change(plain, plain, walk(path, 1, comparison));
    }
  }

  void measure_departure(std::uint64_t path, double push, std::size_t first) {
    const double edge = find_edge(path, push, [&](const Walk& walked) { return differs(walked, first); }).second;
    for (const Walk& walked : {walk(path, edge), walk(path, kOvershoot * edge)}) {
      for (std::size_t column = first; column < seen_.size(); ++column) {
        if (seen_[column].sd != 0 || !differs(walked, column)) continue;
        note(column, walked.columns[column], rng::abs(walked.columns[column] - seen_[column].mean));
      }
    }
  }

  const Job& job_;
  const std::span<const Estimate> seen_;
  ir::Evaluator evaluator_;
  const std::uint64_t most_walks_;
  std::uint64_t walks_ = 0, operations_ = 0;
  std::vector<Branch> branches_;  // There is one for each temporary.
  std::size_t sides_ = 0;
  bool has_staircase_ = false;
  std::set<Side> taken_;
  std::map<int, Approach> approaches_;
  std::vector<Margins> reach_;
};

}  // namespace

bool has_branches(const ir::Program& program) { return std::ranges::any_of(program.origins, is_branch_mark); }

std::vector<Margins> reach_of_unseen_branches(const Job& job, std::span<const Estimate> seen, std::uint64_t paths) {
  return Search(job, seen, paths).run();
}

}  // namespace mcsim
