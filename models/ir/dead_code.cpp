#include <set>
#include <unordered_set>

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
        breaks_(program.labels) {}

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
    for (Block* block : blocks) sweep(*block);
  }

 private:
  using Kind = Statement::Kind;
  struct Node {
    const Statement* statement;
    int parent;
  };

  /// The Sets that a later one replaces before anything could read them.
  static std::set<const Statement*> replaced_sets(const Block& block) {
    std::set<const Statement*> replaced;
    std::set<int> set_later;
    for (std::size_t i = block.size(); i-- > 0;) {
      const Statement* s = &block[i];
      if (s->kind == Kind::Set && !set_later.insert(s->target).second) replaced.insert(s);
      if (s->kind == Kind::Get) set_later.erase(s->target);
      if (s->kind == Kind::If || s->kind == Kind::Loop || s->kind == Kind::Break) set_later.clear();
    }
    return replaced;
  }

  void index(const Block& block, int parent) {
    const auto replaced = replaced_sets(block);
    for (const Statement& s : block) {
      const int id = static_cast<int>(nodes_.size());
      nodes_.push_back({&s, parent});
      if (s.result >= 0) definition_[s.result] = id;
      if (s.kind == Kind::Set && !replaced.contains(&s)) sets_[s.target].push_back(id);
      if (s.kind == Kind::Store || s.kind == Kind::Tabulate) stores_[s.target].push_back(id);
      if (s.kind == Kind::Draw) draws_[s.target].push_back(id);
      if (s.kind == Kind::Break) breaks_[s.target].push_back(id);
      if (s.kind == Kind::Fail || s.kind == Kind::Record || s.kind == Kind::Tally || s.kind == Kind::Trace) {
        to_mark_.push_back(id);
      }
      index(s.body, id);
      index(s.otherwise, id);
    }
  }

  void need(Operand operand) {
    if (!operand.is_literal()) to_mark_.push_back(definition_[operand.temp]);
  }

  void need_all(std::vector<int>& nodes) {
    to_mark_.insert(to_mark_.end(), nodes.begin(), nodes.end());
    nodes.clear();
  }

  void mark(const Node& node) {
    const Statement& s = *node.statement;
    if (!live_.insert(&s).second) return;
    if (node.parent >= 0) to_mark_.push_back(node.parent);
    for (const Operand& operand : s.operands) need(operand);
    if (s.kind == Kind::Get) need_all(sets_[s.target]);
    if (s.kind == Kind::Load || s.kind == Kind::Search) need_all(stores_[s.target]);
    if (s.kind == Kind::Loop) need_all(breaks_[s.target]);
    // A back end may count on a draw for the spare word that it leaves to the site's next one.
    if (s.kind == Kind::Draw && program_.sites[s.target].consecutive) need_all(draws_[s.target]);
  }

  void sweep(Block& block) {
    Block kept;
    for (Statement& s : block) {
      if (!live_.contains(&s)) continue;
      sweep(s.body);
      sweep(s.otherwise);
      kept.push_back(std::move(s));
    }
    block = std::move(kept);
  }

  Program& program_;
  std::vector<Node> nodes_;
  std::vector<int> definition_;
  std::vector<std::vector<int>> sets_, stores_, draws_, breaks_;
  std::vector<int> to_mark_;
  std::unordered_set<const Statement*> live_;
};

}  // namespace

void remove_dead_code(Program& program) { DeadCode(program).remove(); }

}  // namespace mcsim::ir
