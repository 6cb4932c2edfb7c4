#include "engine/cpu/analysis.hpp"

#include <algorithm>
#include <utility>

#include "engine/cpu/fusion.hpp"

namespace mcsim::cpu {
namespace {

class Analyser {
 public:
  explicit Analyser(const ir::Program& program)
      : program_(program), refills_(program.stopped.has_value()), broken_(program.labels), order_(program) {
    facts_.temps.resize(program.temps.size());
    facts_.variables.resize(program.variables.size());
    facts_.regions.resize(3);
    facts_.regions[kStepRegion].is_loop = true;
  }

  Analysis run() && {
    find_step_resets();
    lay_out(program_.init, kInitRegion);
    lay_out(program_.step, kStepRegion);
    lay_out(program_.finish, kFinishRegion);
    find_temp_lives();
    for (int id = 0; id < std::ssize(facts_.variables); ++id) find_variable_life(id);
    find_what_varies();
    return std::move(facts_);
  }

 private:
  using Kind = ir::Statement::Kind;

  int lines() const { return static_cast<int>(facts_.lines.size()); }
  const Region& region_of(int line) const { return facts_.regions[facts_.lines[line].region]; }

  /// A variable that each step sets afresh, such as a site's count of visits, needs no value from init, and may then
  /// have its home in the step.
  void find_step_resets() {
    std::vector<bool> read(program_.variables.size());
    if (program_.stopped) read[*program_.stopped] = true;
    if (program_.reported_steps) read[*program_.reported_steps] = true;
    const auto note = [&](const ir::Statement& s) {
      if (s.kind == Kind::Get) read[s.target] = true;
    };
    ir::for_each_statement(program_.init, note);
    ir::for_each_statement(program_.finish, note);
    reset_by_step_.resize(read.size());
    for (const ir::Statement& s : program_.step) {
      if (s.kind == Kind::Set && !read[s.target]) reset_by_step_[s.target] = true;
      note(s);
      ir::for_each_statement(s.body, note);
      ir::for_each_statement(s.otherwise, note);
    }
  }

  void lay_out(const ir::Block& block, int region) {
    for (const ir::Statement* next : order_.of(block)) {
      const ir::Statement& s = *next;
      const bool is_idle = s.kind == Kind::Set && region == kInitRegion && reset_by_step_[s.target];
      if (is_idle || s.kind == Kind::Trace) continue;
      if (s.kind == Kind::Get || s.kind == Kind::Set) facts_.variables[s.target].uses.push_back(lines());
      if (s.kind == Kind::Set) facts_.variables[s.target].sets.push_back(lines());
      if (s.kind == Kind::Break) broken_[s.target] = true;
      if (s.result >= 0) facts_.temps[s.result] = {lines(), lines()};
      facts_.lines.push_back({&s, region});
      if (s.kind == Kind::If || s.kind == Kind::Loop)
        lay_out_inner(s.body, {&s, region, 0, false, s.kind == Kind::Loop});
      if (!s.otherwise.empty()) lay_out_inner(s.otherwise, {&s, region, 0, true, false});
    }
    facts_.regions[region].end = lines();
    facts_.lines.push_back({nullptr, region});
  }

  void lay_out_inner(const ir::Block& block, const Region& region) {
    facts_.regions.push_back(region);
    lay_out(block, static_cast<int>(facts_.regions.size()) - 1);
  }

  /// The end of the outermost loop that holds the line and lies within `home`, or else the line.
  int reach(int line, int home) const {
    for (int r = facts_.lines[line].region; r != home; r = facts_.regions[r].parent) {
      if (facts_.regions[r].is_loop) line = facts_.regions[r].end;
    }
    return line;
  }

  void find_temp_lives() {
    for (int line = 0; line < lines(); ++line) {
      const ir::Statement* s = facts_.lines[line].statement;
      if (s == nullptr) continue;
      // A loop reads its count at every turn, and a Fail reads only its flag.
      const int at = s->kind == Kind::Loop ? region_of(line + 1).end : line;
      for (const ir::Operand& operand : std::span(s->operands).first(s->kind == Kind::Fail ? 1 : s->operands.size())) {
        if (ir::is_uniform(program_, operand)) continue;
        TempFacts& temp = facts_.temps[operand.temp];
        temp.last_use = std::max(temp.last_use, reach(at, facts_.lines[temp.line].region));
      }
    }
  }

  int find_home(const VariableFacts& variable) const {
    if (variable.sets.empty() || variable.sets.front() != variable.uses.front()) return -1;
    int home = facts_.lines[variable.uses.front()].region;
    for (const int line : variable.uses) {
      if (line < facts_.regions[home].end) continue;
      // Setting it on both sides of an If is as good as setting it before.
      const bool other_side = region_of(line).is_otherwise && region_of(line).owner == facts_.regions[home].owner;
      if (!other_side || facts_.lines[line].statement->kind != Kind::Set) return -1;
      home = facts_.regions[home].parent;
    }
    return home;
  }

  void find_variable_life(int id) {
    VariableFacts& variable = facts_.variables[id];
    const bool is_reported = program_.reported_steps == id;
    variable.home = program_.stopped == id || is_reported ? -1 : find_home(variable);
    for (const int line : variable.uses) {
      if (facts_.lines[line].statement->kind == Kind::Get) {
        variable.last_read = std::max(variable.last_read, reach(line, variable.home));
      }
      variable.last_use = std::max(variable.last_read, line);
    }
    if (variable.home < 0) variable.last_use = kForever;
    if (variable.home < 0 && (refills_ || is_reported)) variable.last_read = kForever;
    const auto in_step = [&](int line) { return facts_.lines[line].region == kStepRegion; };
    variable.runs_on = refills_ && variable.home < 0 && program_.variables[id] != ir::Type::Flag &&
                       std::ranges::any_of(variable.sets, in_step);
  }

  // Varying spreads through a graph whose nodes are the temporaries, the variables, the lines that set a variable
  // (which "vary" if they must merge), and one node that always varies.
  int variable_node(int id) const { return static_cast<int>(facts_.temps.size()) + id; }
  int line_node(int line) const { return variable_node(static_cast<int>(facts_.variables.size())) + line; }
  int always() const { return line_node(lines()); }

  void depends(int node, ir::Operand operand) {
    if (!operand.is_literal()) edges_.emplace_back(operand.temp, node);
  }

  /// A Set must merge if a region around it may run without some lanes that read the variable afterwards.
  void add_set_edges(int line, const ir::Statement& set) {
    const VariableFacts& variable = facts_.variables[set.target];
    depends(variable_node(set.target), set.operands[0]);
    edges_.emplace_back(variable.runs_on ? always() : line_node(line), variable_node(set.target));
    for (int r = facts_.lines[line].region; r != variable.home; r = facts_.regions[r].parent) {
      const Region& region = facts_.regions[r];
      if (variable.last_read <= region.end || (r == kStepRegion && variable.runs_on)) break;
      if (region.owner != nullptr) depends(line_node(line), region.owner->operands[0]);
      const bool parts_lanes = region.owner == nullptr ? refills_ : region.is_loop && broken_[region.owner->target];
      if (parts_lanes) edges_.emplace_back(always(), line_node(line));
    }
  }

  void add_edges(int line, const ir::Statement& s) {
    const bool source = s.kind == Kind::Draw || s.kind == Kind::PathIndex || (s.kind == Kind::StepIndex && refills_) ||
                        (s.kind == Kind::Load && !program_.arrays[s.target].shared);
    if (source) {
      edges_.emplace_back(always(), s.result);
    } else if (s.kind == Kind::Get) {
      edges_.emplace_back(variable_node(s.target), s.result);
    } else if (s.kind == Kind::Set) {
      add_set_edges(line, s);
    } else if (s.result >= 0 && s.kind != Kind::Loop) {  // the lanes that are still in a loop are at the same turn
      for (const ir::Operand& operand : s.operands) depends(s.result, operand);
    }
  }

  void find_what_varies() {
    for (int line = 0; line < lines(); ++line) {
      if (const ir::Statement* s = facts_.lines[line].statement) add_edges(line, *s);
    }
    std::ranges::sort(edges_);
    std::vector<bool> varies(always() + 1);
    for (std::vector<int> pending = {always()}; !pending.empty();) {
      const int node = pending.back();
      pending.pop_back();
      for (auto e = std::ranges::lower_bound(edges_, std::pair(node, 0)); e != edges_.end() && e->first == node; ++e) {
        if (!varies[e->second]) pending.push_back(e->second);
        varies[e->second] = true;
      }
    }
    for (int id = 0; id < std::ssize(facts_.temps); ++id) facts_.temps[id].varies = varies[id];
    for (int id = 0; id < std::ssize(facts_.variables); ++id) facts_.variables[id].varies = varies[variable_node(id)];
    facts_.merges.assign(varies.begin() + line_node(0), varies.end());
  }

  const ir::Program& program_;
  bool refills_;
  std::vector<bool> broken_;  // by label
  FusingOrder order_;
  std::vector<bool> reset_by_step_;  // by variable
  std::vector<std::pair<int, int>> edges_;
  Analysis facts_;
};

}  // namespace

Analysis analyse(const ir::Program& program) { return Analyser(program).run(); }

}  // namespace mcsim::cpu
