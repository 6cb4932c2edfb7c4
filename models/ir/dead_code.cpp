#include <cstddef>
#include <utility>
#include <vector>

#include "models/ir/passes.hpp"

namespace mcsim::ir {
namespace {

/// Marks from the effects backwards, then sweeps.
class DeadCode {
 public:
  explicit DeadCode(Program& program)
      : program_(program),
        definition_(program.temps.size()),
        sets_(program.variables.size()),
        stores_(program.arrays.size()),
        draws_(program.sites.size()),
        breaks_(program.labels),
        last_set_(program.variables.size()) {}

  void remove() {
    const auto blocks = {&program_.setup, &program_.init, &program_.step, &program_.finish};
    for (const Block* block : blocks) index(*block, -1);
    need(program_.steps);
    if (program_.stopped) need_all(sets_[*program_.stopped]);
    if (program_.reported_steps) need_all(sets_[*program_.reported_steps]);
    while (!to_mark_.empty()) {
      const int next = to_mark_.back();
      to_mark_.pop_back();
      mark(nodes_[next]);
    }
    std::size_t next = 0;
    for (Block* block : blocks) sweep(*block, next);
  }

 private:
  using Kind = Statement::Kind;
  struct Node {
    const Statement* statement;
    int parent;
    bool is_live = false;
  };

  /// A Set takes the place of one that nothing could have read.
  void note_set(int variable, int id) {
    if (std::exchange(last_set_[variable], stretch_) == stretch_) sets_[variable].pop_back();
    sets_[variable].push_back(id);
  }

  void index(const Block& block, int parent) {
    ++stretch_;
    for (const Statement& s : block) {
      const int id = static_cast<int>(nodes_.size());
      nodes_.push_back({&s, parent});
      if (s.result >= 0) definition_[s.result] = id;
      if (s.kind == Kind::Set) note_set(s.target, id);
      if (s.kind == Kind::Get) last_set_[s.target] = 0;
      if (s.kind == Kind::Store || s.kind == Kind::Tabulate) stores_[s.target].push_back(id);
      if (s.kind == Kind::Draw) draws_[s.target].push_back(id);
      if (s.kind == Kind::Break) breaks_[s.target].push_back(id);
      if (s.kind == Kind::Fail || s.kind == Kind::Record || s.kind == Kind::Tally || s.kind == Kind::Trace) {
        to_mark_.push_back(id);
      }
      if (s.kind != Kind::If && s.kind != Kind::Loop && s.kind != Kind::Break) continue;
      index(s.body, id);
      index(s.otherwise, id);
      ++stretch_;
    }
  }

  void need(Operand operand) {
    if (!operand.is_literal()) to_mark_.push_back(definition_[operand.temp]);
  }

  void need_all(std::vector<int>& nodes) {
    to_mark_.insert(to_mark_.end(), nodes.begin(), nodes.end());
    nodes.clear();
  }

  void mark(Node& node) {
    const Statement& s = *node.statement;
    if (std::exchange(node.is_live, true)) return;
    if (node.parent >= 0) to_mark_.push_back(node.parent);
    for (const Operand& operand : s.operands) need(operand);
    if (s.kind == Kind::Get) need_all(sets_[s.target]);
    if (s.kind == Kind::Load || s.kind == Kind::Search) need_all(stores_[s.target]);
    if (s.kind == Kind::Loop) need_all(breaks_[s.target]);
    // A back end may count on a draw for the spare word that it leaves to the site's next one.
    if (s.kind == Kind::Draw && program_.sites[s.target].consecutive) need_all(draws_[s.target]);
  }

  /// It meets the statements in the order in which index() did, and `next` counts them.
  void sweep(Block& block, std::size_t& next) {
    auto end = block.begin();
    for (Statement& s : block) {
      const bool is_live = nodes_[next++].is_live;
      sweep(s.body, next);
      sweep(s.otherwise, next);
      if (!is_live) continue;
      if (&*end != &s) *end = std::move(s);
      ++end;
    }
    block.erase(end, block.end());
  }

  Program& program_;
  std::vector<Node> nodes_;
  std::vector<int> definition_;
  std::vector<std::vector<int>> sets_, stores_, draws_, breaks_;
  std::vector<int> to_mark_;
  /// For each variable, this is the stretch of straight code in which it was last set, or 0 if it has been read since.
  std::vector<int> last_set_;
  int stretch_ = 1;
};

}  // namespace

void remove_dead_code(Program& program) { DeadCode(program).remove(); }

}  // namespace mcsim::ir
