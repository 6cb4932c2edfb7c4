// A value that depends only on setup and on one bounded index is the same whenever that index recurs, on any path.
// Setup can then work it out once for each index. An index is a step's number, a loop's counter, a checked subscript,
// or the cell that a search has found.
#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "models/ir/cost.hpp"
#include "models/ir/loops/effects.hpp"
#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

using Kind = Statement::Kind;

/// Setup runs for each point of a sweep, so it evaluates at most this many statements for all the tables.
constexpr double kMostTabulated = 1 << 19;
/// A value gets a table if it takes more instructions than this. Reading a Whole needs a conversion too.
constexpr int kDearReal = 9, kDearWhole = 12, kDearCheck = 3;

class IndexTables {
 public:
  explicit IndexTables(Program& program) : program_(program), sizes_(index_sizes(program)) {}

  bool run() {
    const auto blocks = {&program_.init, &program_.step, &program_.finish};
    for (Block* block : blocks) classify(*block);
    for (auto& [root, index] : indices_) fill_tables(root, index);
    if (tables_.empty()) return has_changed_;
    for (Block* block : blocks) read_tables(*block, nullptr);
    return true;
  }

 private:
  struct Index {
    double size = 0;
    Block statements;  ///< These give the values that depend on it, in order.
  };
  struct Indexed {
    int root = -1;
    double low = 0, high = 0;  ///< A Whole lies between these.
    bool is_read = false;      ///< Something other than a value of the index or a check reads it.
    bool is_checked = false;
  };
  struct Table {
    int array = 0;
    Operand first;  ///< For the flag of a check, it is the first index that fails, or the size if none does.
  };

  /// Gives the one index that all the operands depend on, but for uniform ones, or -1.
  int root_of(const std::vector<Operand>& operands) const {
    int root = -1;
    for (const Operand x : operands) {
      if (is_uniform(program_, x)) continue;
      const auto found = indexed_.find(x.temp);
      if (found == indexed_.end() || (root >= 0 && root != found->second.root)) return -1;
      root = found->second.root;
    }
    return root;
  }

  std::pair<double, double> range_of(Operand x) const {
    if (x.is_literal()) return {x.number, x.number};
    const auto found = indexed_.find(x.temp);
    if (found != indexed_.end()) return {found->second.low, found->second.high};
    return {-kMaxCount, kMaxCount};
  }

  std::pair<double, double> range_of(const Statement& s) const {
    if (program_.temps[s.result].type == Type::Flag) return {0, 1};
    if (s.kind == Kind::Search) return {0, program_.arrays[s.target].size};
    if (s.kind != Kind::Compute || s.operands.size() < 2) return {-kMaxCount, kMaxCount};
    const auto [a_low, a_high] = range_of(s.operands[s.operands.size() - 2]);
    const auto [b_low, b_high] = range_of(s.operands.back());
    if (s.op == Op::Index) return {0, std::max(b_high, 0.0)};
    if (s.op == Op::Select) return {std::min(a_low, b_low), std::max(a_high, b_high)};
    if (s.op == Op::WholeAdd) return {a_low + b_low, a_high + b_high};
    if (s.op == Op::WholeSubtract) return {a_low - b_high, a_high - b_low};
    if (s.op == Op::WholeMultiply) return {0, std::max(a_high, 0.0) * std::max(b_high, 0.0)};
    return {-kMaxCount, kMaxCount};
  }

  /// Gives the number of values that the statement's result can have as an index, or infinity.
  double size_as_index(const Statement& s) const {
    if (s.kind == Kind::StepIndex) return most_turns(program_.steps, sizes_);
    if (s.kind == Kind::Loop) return most_turns(s.operands[0], sizes_);
    if (s.kind == Kind::Search) return program_.arrays[s.target].size + 1;
    return s.result >= 0 && s.result < std::ssize(sizes_) && sizes_[s.result] > 0 ? sizes_[s.result] : HUGE_VAL;
  }

  void classify(const Statement& s) {
    const bool reads_setup = (s.kind == Kind::Load || s.kind == Kind::Search) && program_.arrays[s.target].shared;
    if (const int root = s.kind == Kind::Compute || reads_setup ? root_of(s.operands) : -1; root >= 0) {
      const auto [low, high] = range_of(s);
      indexed_[s.result] = {root, low, high};
      indices_[root].statements.push_back(s);
      return;
    }
    for (const Operand x : s.operands) {
      const auto found = indexed_.find(x.temp);
      if (found != indexed_.end()) (s.kind == Kind::Fail ? found->second.is_checked : found->second.is_read) = true;
    }
    if (const double size = size_as_index(s); size >= 2 && size <= kMostTabulated) {
      indices_[s.result].size = size;
      indexed_[s.result] = {s.result, 0, size - 1};
    }
  }

  /// On the way it joins the neighbouring checks of an index, and gives a divisor of a small index its reciprocal.
  void classify(Block& block) {
    constexpr double kMostReciprocals = 4096;
    Block rewritten;
    rewritten.reserve(block.size());
    std::map<int, std::size_t> last_check;  // The key is the root, and the value a place in `rewritten`.
    for (Statement& s : block) {
      const std::size_t first_new = rewritten.size();
      const bool divides = s.kind == Kind::Compute && s.op == Op::Divide && root_of(s.operands) < 0;
      if (const int root = divides ? root_of({s.operands[1]}) : -1;
          root >= 0 && indices_[root].size <= kMostReciprocals) {
        s.op = Op::DivideBy;
        s.operands.push_back(append_inverse(program_, rewritten, s.operands[1]));
        has_changed_ = true;
      }
      if (s.kind == Kind::If || s.kind == Kind::Loop || s.kind == Kind::Break) last_check.clear();
      if (const int root = s.kind == Kind::Fail ? root_of(s.operands) : -1; root >= 0) {
        if (last_check.contains(root)) {
          const Operand earlier = std::exchange(rewritten[last_check[root]].operands[0], {});
          indexed_[earlier.temp].is_checked = false;
          s.operands = {append(program_, rewritten, {.op = Op::Or, .operands = {earlier, s.operands[0]}}, Type::Flag)};
          has_changed_ = true;
        }
        last_check[root] = rewritten.size();
      }
      rewritten.push_back(std::move(s));
      for (std::size_t i = first_new; i < rewritten.size(); ++i) classify(rewritten[i]);
      classify(rewritten.back().body);
      classify(rewritten.back().otherwise);
    }
    block = std::move(rewritten);
  }

  /// Chooses the values that get tables. What a chosen one needs anyway counts for nothing in those that follow from
  /// it.
  std::set<int> dear_values(const Index& index) {
    constexpr int kAmple = 1000, kCheckedConversion = 10;
    std::map<int, int> costs;
    std::set<int> dear;
    for (const Statement& s : index.statements) {
      const bool converts =
          s.kind == Kind::Compute && s.op == Op::Index && type_of(program_, s.operands[0]) == Type::Real;
      int cost = converts ? kCheckedConversion : size_of(s);
      for (const Operand x : s.operands) cost += costs[x.temp];
      const Indexed& value = indexed_[s.result];
      const bool is_whole = program_.temps[s.result].type == Type::Whole;
      const bool is_dear =
          value.is_read ? cost > (is_whole ? kDearWhole : kDearReal) : value.is_checked && cost > kDearCheck;
      if (is_dear && (!is_whole || value.high - std::min(value.low, 0.0) < 0x1p30)) dear.insert(s.result);
      costs[s.result] = value.is_read && dear.contains(s.result) ? 0 : std::min(cost, kAmple);
    }
    return dear;
  }

  /// A Whole is stored with this added, so that it is not negative.
  Operand offset_of(int temp) {
    return {.number = program_.temps[temp].type == Type::Whole ? std::max(0.0, -indexed_[temp].low) : 0};
  }

  static void keep_needed(Block& statements, std::set<int> needed) {
    for (std::size_t i = statements.size(); i-- > 0;) {
      if (!needed.contains(statements[i].result)) continue;
      for (const Operand x : statements[i].operands) needed.insert(x.temp);
    }
    std::erase_if(statements, [&](const Statement& s) { return !needed.contains(s.result); });
  }

  /// A table that reads nothing of setup is filled now, once for all the points of a sweep, and leaves `dear`.
  void fill_constant_tables(int root, const Index& index, std::set<int>& dear) {
    const auto size = static_cast<std::size_t>(index.size);
    std::map<int, std::vector<double>> columns = {{root, std::vector<double>(size)}};
    std::iota(columns[root].begin(), columns[root].end(), 0.0);
    const auto is_known = [&](Operand x) { return x.is_literal() || columns.contains(x.temp); };
    for (const Statement& s : index.statements) {
      if (s.kind != Kind::Compute || !std::ranges::all_of(s.operands, is_known)) continue;
      std::vector<double>& column = columns[s.result];
      for (std::size_t i = 0; i < size; ++i) {
        std::array<double, kMaxArity> x{};
        std::ranges::transform(s.operands, x.begin(),
                               [&](Operand y) { return y.is_literal() ? y.number : columns[y.temp][i]; });
        column.push_back(evaluate(s.op, x.data()));
      }
      if (indexed_[s.result].is_checked || dear.erase(s.result) == 0) continue;
      std::vector<double> stored = column;
      if (const double offset = offset_of(s.result).number; offset != 0) {
        for (double& value : stored) value += offset;
      }
      tables_[s.result] = {static_cast<int>(program_.arrays.size())};
      program_.arrays.push_back(
          {static_cast<int>(size), true, std::make_shared<const std::vector<double>>(std::move(stored))});
    }
  }

  void fill_tables(int root, Index& index) {
    std::set<int> dear = dear_values(index);
    keep_needed(index.statements, dear);
    const double work = index.size * static_cast<double>(index.statements.size() + dear.size());
    if (dear.empty() || work > work_left_) return;
    work_left_ -= work;
    fill_constant_tables(root, index, dear);
    keep_needed(index.statements, dear);
    if (dear.empty()) return;

    Block setup, loop, body, after;
    const Operand counter =
        append(program_, loop, {.kind = Kind::Loop, .target = program_.labels++, .operands = {{.number = index.size}}},
               Type::Whole);
    std::map<int, Operand> copies = {{root, counter}};
    for (Statement s : index.statements) {
      const int temp = s.result;
      for (Operand& x : s.operands) x = copies.contains(x.temp) ? copies[x.temp] : x;
      // Setup meets every index, also those that a branch or a check keeps from the paths.
      if (s.kind == Kind::Load) {
        const Operand size{.number = static_cast<double>(program_.arrays[s.target].size)};
        s.operands[0] = append(program_, body, {.op = Op::Index, .operands = {s.operands[0], size}}, Type::Whole);
      }
      const Operand value = copies[temp] = append(program_, body, std::move(s), program_.temps[temp].type);
      if (!dear.contains(temp)) continue;
      Table& table = tables_[temp] = {static_cast<int>(program_.arrays.size())};
      program_.arrays.push_back({static_cast<int>(index.size), true});
      const Operand offset = offset_of(temp);
      const Operand stored =
          offset.number == 0 ? value
                             : append(program_, body, {.op = Op::WholeAdd, .operands = {value, offset}}, Type::Whole);
      body.push_back({.kind = Kind::Store, .target = table.array, .operands = {counter, stored}});
      if (indexed_[temp].is_checked)
        table.first = first_where(value, counter, {.number = index.size}, setup, body, after);
    }
    loop.back().body = std::move(body);
    for (Block* part : {&setup, &loop, &after}) std::ranges::move(*part, std::back_inserter(program_.setup));
  }

  /// Gives the uniform value of the first `counter` of a loop of setup for which `flag` was 1, or else `none`.
  Operand first_where(Operand flag, Operand counter, Operand none, Block& before, Block& body, Block& after) {
    const auto variable = static_cast<int>(program_.variables.size());
    program_.variables.push_back(Type::Real);
    before.push_back({.kind = Kind::Set, .target = variable, .operands = {none}});
    Block update;
    const Operand so_far = append(program_, update, {.kind = Kind::Get, .target = variable}, Type::Real);
    const Operand least = append(program_, update, {.op = Op::Min, .operands = {so_far, counter}}, Type::Real);
    update.push_back({.kind = Kind::Set, .target = variable, .operands = {least}});
    body.push_back({.kind = Kind::If, .operands = {flag}, .body = std::move(update)});
    const Operand first = append(program_, after, {.kind = Kind::Get, .target = variable}, Type::Real);
    program_.temps[first.temp].uniform = true;
    return first;
  }

  Operand append_read(Block& block, int temp) {
    const Operand stored =
        append_load(program_, block, tables_[temp].array, {indexed_[temp].root}, program_.temps[temp].type);
    const Operand offset = offset_of(temp);
    if (offset.number == 0) return stored;
    return append(program_, block, {.op = Op::WholeSubtract, .operands = {stored, offset}}, Type::Whole);
  }

  /// Gives the count of the loop whose body this is, or of the steps, if every turn runs all of it.
  std::optional<Operand> full_count(const Statement* loop) const {
    if (loop == nullptr) return program_.stopped ? std::nullopt : std::optional(program_.steps);
    return loop->kind == Kind::Loop && runs_in_full(*loop) ? std::optional(loop->operands[0]) : std::nullopt;
  }

  /// `parent` is the statement that holds the block, if any.
  void read_tables(Block& block, const Statement* parent) {
    const auto is_check = [&](const Statement& s) {
      return s.kind == Kind::Fail && tables_.contains(s.operands[0].temp) && indexed_[s.operands[0].temp].is_checked;
    };
    const std::optional<Operand> count = std::ranges::any_of(block, is_check) ? full_count(parent) : std::nullopt;
    std::set<int> counters;
    if (parent != nullptr) counters.insert(parent->result);
    Block rewritten;
    rewritten.reserve(block.size());
    for (Statement& s : block) {
      read_tables(s.body, &s);
      read_tables(s.otherwise, &s);
      if (s.kind == Kind::StepIndex && parent == nullptr) counters.insert(s.result);
      if (tables_.contains(s.result) && indexed_[s.result].is_read) make_alias(s, append_read(rewritten, s.result));
      if (is_check(s)) {
        // A check that every turn makes fails if the turns reach its first failing index. Any other is looked up,
        // unless no index fails it.
        const int flag = s.operands[0].temp, root = indexed_[flag].root;
        const bool is_certain = count && counters.contains(root);
        const Operand end = is_certain ? *count : Operand{.number = indices_[root].size};
        s.operands = {
            append(program_, rewritten, {.op = Op::Less, .operands = {tables_[flag].first, end}}, Type::Flag)};
        if (!is_certain) {
          s.kind = Kind::If;
          const Operand fails = append_read(s.body, flag);
          s.body.push_back({.kind = Kind::Fail, .operands = {fails}});
        }
      }
      rewritten.push_back(std::move(s));
    }
    block = std::move(rewritten);
  }

  Program& program_;
  const std::vector<double> sizes_;
  std::map<int, Index> indices_;  // The key is the temporary that holds the index, which is called its root.
  std::map<int, Indexed> indexed_;
  std::map<int, Table> tables_;
  double work_left_ = kMostTabulated;
  bool has_changed_ = false;
};

}  // namespace

bool make_index_tables(Program& program) { return IndexTables(program).run(); }

}  // namespace mcsim::ir
