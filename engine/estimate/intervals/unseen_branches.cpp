#include "engine/estimate/intervals/unseen_branches.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "models/lower/language/branch_marks.hpp"
#include "rng/math.hpp"

namespace mcsim {
namespace {

using Kind = ir::Statement::Kind;

constexpr std::uint64_t kPathsToAWalk = 256;
/// A path that passes a kink, such as the strike of an option, typically goes this much further into its tail.
constexpr double kOvershoot = 1.05;

bool is_count(const ir::Statement& s) {
  return s.kind == Kind::Draw && (s.law == ir::Law::Poisson || s.law == ir::Law::Binomial);
}

bool is_kink(const ir::Statement& s) {
  return s.kind == Kind::Compute && (s.op == ir::Op::Pos || s.op == ir::Op::Max || s.op == ir::Op::Min);
}

/// Tells which way a branch has gone, from its result.
int way_of(const ir::Statement& s, double result, const ir::Evaluator& evaluator) {
  if (s.kind == Kind::Search) return static_cast<int>(result);
  return (is_kink(s) ? result == evaluator.value(s.operands[0]) : result > 0) ? 1 : 0;
}

/// Gives the draw whose normal score is `push` times that of this one, or one like it.
double pushed(const ir::Statement& draw, double x, double push, const ir::Evaluator& evaluator) {
  constexpr double kLeast = 0x1p-53;
  const auto pushed_share = [&](double u) {
    return std::clamp(rng::norm_cdf(push * rng::norm_ppf(u)), kLeast, 1 - kLeast);
  };
  if (draw.law == ir::Law::Normal) return push * x;
  if (draw.law == ir::Law::Uniform) return pushed_share(x);
  if (draw.law == ir::Law::Exponential) return -rng::log(pushed_share(std::min(rng::exp(-x), 1 - kLeast)));
  if (draw.law != ir::Law::Gamma) return x;
  const double shape = evaluator.value(draw.operands[2]);
  return shape * rng::pow(x / shape, push);
}

class Search {
 public:
  Search(const Job& job, std::span<const Estimate> seen, std::uint64_t paths)
      : job_(job),
        seen_(seen),
        evaluator_(job.setup),
        most_walks_(paths / kPathsToAWalk),
        is_branch_(job.program.temps.size()),
        reach_(seen.size()) {
    const std::vector<bool> is_marked = marked_origins(job.program);
    for (const ir::Block* block : {&job.program.init, &job.program.step, &job.program.finish}) {
      ir::for_each_statement(*block, [&](const ir::Statement& s) {
        if (s.result < 0 || !is_marked[s.origin]) return;
        const bool is_flag = s.kind == Kind::Compute && job.program.temps[s.result].type == ir::Type::Flag;
        if (is_kink(s)) kinks_.insert(s.result);
        is_branch_[s.result] = is_flag || is_kink(s) || is_count(s);
        sides_ += is_branch_[s.result] ? 2 : 0;
        has_tables_ = has_tables_ || s.kind == Kind::Search;
        if (s.kind == Kind::Search) is_branch_[s.result] = true;
      });
    }
  }

  std::vector<Margins> run() {
    constexpr std::uint64_t kPlainPaths = 16, kPushedPaths = 128;
    constexpr std::array kPushes = {2.0, 3.0, 4.0, 5.0};
    for (std::uint64_t path = 0; path < kPlainPaths && !is_over(); ++path) taken_.merge(walk(path, 1).sides);
    for (std::uint64_t path = 0; path < kPushedPaths && !is_over(); ++path) {
      const double push = kPushes[path % kPushes.size()];
      const Walk far = walk(path, push);
      for (const Side& side : far.sides) {
        if (!taken_.contains(side) && is_far_out(far)) measure_jump(path, push, *taken_.insert(side).first);
      }
      for (std::size_t column = 0; column < seen_.size(); ++column) {
        if (is_still_constant(column) && differs(far, column)) measure_departure(path, push, column);
      }
    }
    return std::move(reach_);
  }

 private:
  /// A branch's temporary, and the way that it went.
  using Side = std::pair<int, int>;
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

  bool is_far_out(const Walk& walked) const {
    for (std::size_t column = 0; column < walked.columns.size(); ++column) {
      const Estimate& e = seen_[column];
      if (e.sd > 0 && rng::abs(walked.columns[column] - e.mean) > e.max - e.min) return true;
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
    return !has_tables_ && taken_.size() == sides_;
  }

  Walk walk(std::uint64_t path, double push) {
    constexpr double kPushOfOneCount = 1.9;
    Walk walked;
    std::set<int> raised_counts;
    std::vector<int> last_way(is_branch_.size(), -1);
    std::atomic<bool> abort = false;
    ++walks_;
    const auto alter = [&](const ir::Statement& s, double& x) {
      ++operations_;
      if (is_spent()) abort = true;
      if (s.kind == Kind::Draw && push > 1) x = pushed(s, x, push, evaluator_);
      if (!is_branch_[s.result]) return;
      const auto is_positive = [&](ir::Operand argument) { return evaluator_.value(argument) > 0; };
      if (is_count(s) && x == 0 && push > kPushOfOneCount &&
          std::all_of(s.operands.begin() + 2, s.operands.end(), is_positive) && raised_counts.insert(s.result).second) {
        x = 1;
      }
      const int way = way_of(s, x, evaluator_);
      if (std::exchange(last_way[s.result], way) != way) walked.sides.emplace(s.result, way);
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

  void note(std::size_t column, double value, double size) {
    double& reach = value > seen_[column].mean ? reach_[column].above : reach_[column].below;
    reach = std::max(reach, size);
  }

  // A run that had taken a branch with so large a jump would have a wider range. A smaller jump adds next to nothing.
  void measure_jump(std::uint64_t path, double push, const Side& side) {
    const auto [low, high] = find_edge(path, push, [&](const Walk& walked) { return walked.sides.contains(side); });
    const Walk before = walk(path, low);
    if (!kinks_.contains(side.first)) return measure_change(before, before, walk(path, high));
    const Walk earlier = walk(path, low / kOvershoot);
    measure_change(earlier, before, walk(path, high * kOvershoot));
  }

  /// The change from `earlier` to `before` is the trend, which is not the branch's doing.
  void measure_change(const Walk& earlier, const Walk& before, const Walk& after) {
    if (earlier.columns.empty() || before.columns.empty()) return;
    for (std::size_t column = 0; column < after.columns.size(); ++column) {
      const Estimate& e = seen_[column];
      const double value = after.columns[column];
      const double trend = 2 * before.columns[column] - earlier.columns[column];
      const double size = std::min(rng::abs(value - trend), rng::abs(value - e.mean));
      if (e.sd > 0 && size > e.max - e.min) note(column, value, size);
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
  std::vector<bool> is_branch_;  // There is one for each temporary.
  std::size_t sides_ = 0;
  bool has_tables_ = false;  // A search of a table has any number of sides.
  std::set<int> kinks_;
  std::set<Side> taken_;
  std::vector<Margins> reach_;
};

}  // namespace

bool has_branches(const ir::Program& program) { return std::ranges::any_of(program.origins, is_branch_mark); }

std::vector<Margins> reach_of_unseen_branches(const Job& job, std::span<const Estimate> seen, std::uint64_t paths) {
  return Search(job, seen, paths).run();
}

}  // namespace mcsim
