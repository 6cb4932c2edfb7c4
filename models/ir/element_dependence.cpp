// The block runs once on the host, on values that are either known numbers or unknown. Each value also has its sources:
// the elements of the input and the uniform values that it was made from.
#include "models/ir/element_dependence.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

namespace mcsim::ir {
namespace {

/// A set of sources is a node in a graph of unions, so that a union costs the same however large the sets are.
class SourceSets {
 public:
  static constexpr int kNone = -1;

  int leaf() { return add(kNone, kNone); }
  int join(int a, int b) { return a == kNone || a == b ? b : b == kNone ? a : add(a, b); }

  std::vector<int> leaves(int set) {
    ++search_;
    last_search_.resize(parts_.size());
    std::vector<int> found;
    for (std::vector<int> open{set}; !open.empty();) {
      const int node = open.back();
      open.pop_back();
      if (node == kNone || std::exchange(last_search_[node], search_) == search_) continue;
      if (parts_[node][0] == kNone) found.push_back(node);
      open.insert(open.end(), parts_[node].begin(), parts_[node].end());
    }
    std::ranges::sort(found);
    return found;
  }

 private:
  int add(int a, int b) {
    parts_.push_back({a, b});
    return static_cast<int>(parts_.size()) - 1;
  }

  std::vector<std::array<int, 2>> parts_;
  std::vector<int> last_search_;
  int search_ = 0;
};

struct Traced {
  std::optional<double> number;
  int sources = SourceSets::kNone;
};

class DependenceRun {
 public:
  DependenceRun(Builder& builder, ArrayId input)
      : builder_(builder),
        program_(builder.program()),
        inputs_(program_.arrays[static_cast<int>(input)].size),
        temps_(program_.temps.size()),
        variables_(program_.variables.size()),
        doubt_at_entry_(program_.labels),
        may_have_left_(program_.labels) {
    for (Traced& element : own_array(static_cast<int>(input))) element.sources = sets_.leaf();
  }

  std::vector<std::vector<int>> find(const Block& block, ArrayId output) {
    std::vector<Observation>& observations = builder_.observations();
    const std::size_t earlier = observations.size();
    run(block);
    observations.resize(earlier);
    for (const int leaf : sets_.leaves(decisive_)) {
      if (leaf >= inputs_) observations.push_back(uniform_leaves_.at(leaf));
    }
    std::vector<std::vector<int>> rows;
    for (const Traced& element : own_array(static_cast<int>(output))) {
      std::vector<int>& row = rows.emplace_back(sets_.leaves(element.sources));
      std::erase_if(row, [&](int leaf) { return leaf >= inputs_; });
    }
    return rows;
  }

 private:
  using Kind = Statement::Kind;
  static constexpr int kGoesOn = -1;

  std::vector<Traced>& own_array(int id) { return arrays_.try_emplace(id, program_.arrays[id].size).first->second; }

  int leaf_for(Observation what) {
    what.statements = program_.setup.size();
    return uniform_leaves_.emplace(sets_.leaf(), what).first->first;
  }

  Traced of(Operand x) {
    if (x.is_literal()) return {x.number};
    Traced& value = temps_[x.temp];
    if (!value.number && program_.temps[x.temp].uniform)
      value = {builder_.value_of({&builder_, x}), leaf_for({.temp = x.temp})};
    return value;
  }

  /// Gives a value that steers the run, if it is known.
  std::optional<double> decide(Operand x) {
    const Traced value = of(x);
    if (value.number) decisive_ = sets_.join(decisive_, value.sources);
    return value.number;
  }

  Traced computed(const Statement& s) {
    if (s.op == Op::Select) {
      if (const std::optional<double> flag = decide(s.operands[0])) return of(s.operands[*flag != 0 ? 1 : 2]);
    }
    std::array<double, kMaxArity> x{};
    bool is_known = true;
    int sources = SourceSets::kNone;
    for (std::size_t i = 0; i < s.operands.size(); ++i) {
      const Traced operand = of(s.operands[i]);
      is_known = is_known && operand.number;
      x[i] = operand.number.value_or(0);
      sources = sets_.join(sources, operand.sources);
    }
    if (is_known) return {evaluate(s.op, x.data()), sources};
    return program_.temps[s.result].type == Type::Real ? Traced{{}, sources} : Traced{};
  }

  Traced loaded(const Statement& s) {
    const Traced index = of(s.operands[0]);
    if (program_.arrays[s.target].shared) {
      if (!index.number) return {};
      if (!shared_.contains(s.target)) {
        const int leaf = program_.arrays[s.target].data ? SourceSets::kNone : leaf_for({.array = s.target});
        shared_[s.target] = {builder_.values_of(static_cast<ArrayId>(s.target)), leaf};
      }
      const auto& [values, leaf] = shared_[s.target];
      const auto place = static_cast<std::size_t>(*index.number);
      return place < values.size() ? Traced{values[place], sets_.join(index.sources, leaf)} : Traced{};
    }
    Traced value;
    const std::span<Traced> elements = elements_at(s);
    if (elements.size() == 1) return elements.front();
    for (const Traced& element : elements) value.sources = sets_.join(value.sources, element.sources);
    return value;
  }

  /// Gives the elements of a path's own array that a Load or a Store may mean.
  std::span<Traced> elements_at(const Statement& s) {
    const std::span<Traced> all = own_array(s.target);
    const std::optional<double> index = decide(s.operands[0]);
    return index && *index < static_cast<double>(all.size()) ? all.subspan(static_cast<std::size_t>(*index), 1) : all;
  }

  /// A write that may not happen leaves what was there, too.
  void write(std::span<Traced> places, const Traced& value) {
    const bool is_certain = doubts_ == 0 && open_exits_ == 0 && places.size() == 1;
    for (Traced& place : places) place = is_certain ? value : Traced{{}, sets_.join(place.sources, value.sources)};
  }

  void run_in_doubt(const Block& block) {
    ++doubts_;
    run(block);
    --doubts_;
  }

  int run_loop(const Statement& loop) {
    doubt_at_entry_[loop.target] = doubts_;
    const std::optional<double> count = decide(loop.operands[0]);
    int left = kGoesOn, turn = 0;
    for (; count && turn < *count && left == kGoesOn && open_exits_ == 0; ++turn) {
      temps_[loop.result] = {turn};
      left = run(loop.body);
    }
    if (left == kGoesOn && (!count || turn < *count)) {
      // Any number of turns may follow. A source gets everywhere within as many turns as the body has writes.
      temps_[loop.result] = {};
      for_each_statement(loop.body, [&](const Statement& s) {
        if (s.kind == Kind::Set || s.kind == Kind::Store) run_in_doubt(loop.body);
      });
      run_in_doubt(loop.body);
    }
    open_exits_ -= std::exchange(may_have_left_[loop.target], 0);
    return left == loop.target ? kGoesOn : left;
  }

  /// Gives the label of the loop that the block is sure to leave, if any.
  int run(const Block& block) {
    for (const Statement& s : block) {
      int left = kGoesOn;
      if (s.kind == Kind::Loop) {
        left = run_loop(s);
      } else if (s.kind == Kind::If) {
        const std::optional<double> flag = decide(s.operands[0]);
        if (flag) left = run(*flag != 0 ? s.body : s.otherwise);
        if (!flag) run_in_doubt(s.body);
        if (!flag) run_in_doubt(s.otherwise);
      } else if (s.kind == Kind::Break) {
        if (doubts_ == doubt_at_entry_[s.target]) return s.target;
        open_exits_ += 1 - std::exchange(may_have_left_[s.target], 1);
      } else if (s.kind == Kind::Set) {
        write({&variables_[s.target], 1}, of(s.operands[0]));
      } else if (s.kind == Kind::Store) {
        write(elements_at(s), of(s.operands[1]));
      } else if (s.result >= 0) {
        temps_[s.result] = s.kind == Kind::Compute ? computed(s)
                           : s.kind == Kind::Load  ? loaded(s)
                           : s.kind == Kind::Get   ? variables_[s.target]
                                                   : Traced{};
      }
      if (left != kGoesOn) return left;
    }
    return kGoesOn;
  }

  Builder& builder_;
  const Program& program_;
  const int inputs_;  // The first leaves stand for the elements of the input.
  SourceSets sets_;
  std::vector<Traced> temps_, variables_;
  std::map<int, std::vector<Traced>> arrays_;
  std::map<int, std::pair<std::span<const double>, int>> shared_;
  std::map<int, Observation> uniform_leaves_;
  int decisive_ = SourceSets::kNone;
  int doubts_ = 0;      // So many of the branches and loops around the statement may not run.
  int open_exits_ = 0;  // So many of the loops around it may have been left already.
  std::vector<int> doubt_at_entry_, may_have_left_;  // These go by label.
};

}  // namespace

std::vector<std::vector<int>> element_dependence(Builder& builder, const Block& block, ArrayId input, ArrayId output) {
  return DependenceRun(builder, input).find(block, output);
}

}  // namespace mcsim::ir
