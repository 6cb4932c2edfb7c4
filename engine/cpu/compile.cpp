#include "engine/cpu/compile.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <optional>

#include "engine/cpu/analysis.hpp"
#include "engine/cpu/registers.hpp"
#include "rng/philox.hpp"

namespace mcsim::cpu {
namespace {

/// A block has fewer lanes where its rows and registers would take more doubles than this.
constexpr std::size_t kBlockDoubles = 4 << 20;

bool is_logical(ir::Op op) { return op >= ir::Op::And && op <= ir::Op::Not; }
bool gives_flag(ir::Op op) { return op >= ir::Op::Less && op <= ir::Op::Not; }

bool is_sum(ir::Op op) { return op == ir::Op::Add || op == ir::Op::WholeAdd; }

/// Whether AddTo has a kernel for it.
bool can_add_to(ir::Op op) {
  return op == ir::Op::Multiply || op == ir::Op::WholeMultiply || op == ir::Op::Abs || op == ir::Op::Select;
}

bool same(Register a, Register b) { return a.bank == b.bank && a.index == b.index; }

/// Such a loop is only there to be left early.
bool runs_once(const ir::Statement& loop) { return loop.operands[0].is_literal() && loop.operands[0].number == 1; }

int cost_of(const Instruction& i) {
  if (i.opcode == Opcode::Draw) return ir::takes_one_word(i.law) ? 20 : 50;
  if (i.opcode == Opcode::Compute && i.out.bank == Bank::Vectors && i.op >= ir::Op::Exp) return 10;
  return i.opcode == Opcode::Repeat ? 50 : 1;
}

class Compiler {
 public:
  explicit Compiler(Code& code)
      : code_(code),
        program_(code.job.program),
        facts_(analyse(program_)),
        temps_(program_.temps.size()),
        variables_(program_.variables.size()),
        spares_(program_.sites.size()),
        aliased_until_(program_.variables.size()),
        feeds_(program_.temps.size(), -1),
        loop_exits_(program_.labels),
        open_(facts_.regions.size()) {}

  void run() {
    registers_.constant(0);  // what an unused input reads
    code_.failed = registers_.take(Bank::Masks, kForever);
    code_.ended = registers_.take(Bank::Masks, kForever);
    code_.step_index = registers_.take(program_.stopped ? Bank::Vectors : Bank::Scalars, kForever);
    if (program_.reported_steps) code_.reported_steps = registers_.take(Bank::Vectors, kForever);
    ir::for_each_path_statement(program_, [&](const ir::Statement& s) {
      if (s.kind == Kind::PathIndex && !code_.path_index) code_.path_index = registers_.take(Bank::Vectors, kForever);
    });
    code_.rows = program_.columns;
    for (const ir::Array& array : program_.arrays) {
      first_rows_.push_back(static_cast<int>(code_.rows));
      if (!array.shared) code_.rows += array.size;
    }
    find_feeds();
    for (line_ = 0; line_ < std::ssize(facts_.lines); ++line_) {
      if (const ir::Statement* s = facts_.lines[line_].statement) {
        translate(*s);
      } else {
        close_region();
      }
      registers_.release(line_);
    }
    link();
  }

 private:
  using Kind = ir::Statement::Kind;

  /// What a region's last line needs from its first.
  struct Open {
    Register waiting;        // the lanes that have been set aside
    std::vector<int> jumps;  // taken when no lane is left in the region
    int head = 0;
  };

  int region() const { return facts_.lines[line_].region; }
  int here() const { return static_cast<int>(code_.instructions.size()); }

  Instruction& emit(Opcode opcode, Register out, std::span<const Register> x, int target = 0) {
    Instruction i{.opcode = opcode, .arity = static_cast<std::uint8_t>(x.size()), .target = target, .out = out};
    std::ranges::copy(x, i.x);
    return code_.instructions.emplace_back(i);
  }

  Instruction& emit(Opcode opcode, Register out, std::initializer_list<Register> x = {}, int target = 0) {
    return emit(opcode, out, std::span(x.begin(), x.size()), target);
  }

  /// An instruction that may leave `within` with no lanes.
  void emit_exit(Opcode opcode, Register out, std::initializer_list<Register> x, int within) {
    open_[within].jumps.push_back(here());
    emit(opcode, out, x);
  }

  Register emit_scratch(ir::Op op, Bank bank, std::initializer_list<Register> x) {
    const Register out = registers_.take(bank, line_);
    emit(Opcode::Compute, out, x).op = op;
    return out;
  }

  // Operands.

  Register source(ir::Operand operand) {
    return ir::is_uniform(program_, operand) ? registers_.constant(code_.job.setup.value(operand))
                                             : temps_[operand.temp];
  }

  Register number(ir::Operand operand) {
    const Register r = source(operand);
    if (r.bank != Bank::Masks) return r;
    return emit_scratch(ir::Op::Select, Bank::Vectors, {r, registers_.constant(1), registers_.constant(0)});
  }

  Register flag(Register r) {
    return r.bank != Bank::Vectors ? r : emit_scratch(ir::Op::NotEqual, Bank::Masks, {r, registers_.constant(0)});
  }
  Register flag(ir::Operand operand) { return flag(source(operand)); }

  // Variables share registers with the temporaries that come from them and go to them, where their lives allow.

  Bank bank_of_variable(int id) const {
    if (!facts_.variables[id].varies) return Bank::Scalars;
    return program_.variables[id] == ir::Type::Flag ? Bank::Masks : Bank::Vectors;
  }

  Register variable(int id) {
    std::optional<Register>& r = variables_[id];
    if (!r) r = registers_.take(bank_of_variable(id), facts_.variables[id].last_use);
    return *r;
  }

  /// Whether the variable keeps what it holds after this line for as long as the temporary lives.
  bool outlasts(int id, int line, int temp) const {
    const std::vector<int>& sets = facts_.variables[id].sets;
    const auto next = std::ranges::upper_bound(sets, line);
    return next == sets.end() || *next >= facts_.temps[temp].last_use;
  }

  Register alias(int temp, int id) {
    aliased_until_[id] = std::max(aliased_until_[id], facts_.temps[temp].last_use);
    return temps_[temp] = registers_.hold(variable(id), facts_.temps[temp].last_use);
  }

  /// Finds the temporaries whose next stop is a variable that nothing touches in between.
  void find_feeds() {
    for (int id = 0; id < std::ssize(facts_.variables); ++id) {
      int previous = -1;
      for (const int line : facts_.variables[id].uses) {
        const ir::Statement& s = *facts_.lines[line].statement;
        if (s.kind == Kind::Set && !facts_.merges[line] && !ir::is_uniform(program_, s.operands[0])) {
          const int temp = s.operands[0].temp;
          const int made = facts_.temps[temp].line;
          const bool next = previous < made && facts_.lines[made].region == facts_.lines[line].region;
          if (next && outlasts(id, line, temp)) feeds_[temp] = id;
        }
        previous = line;
      }
    }
  }

  Register result(int temp, Bank bank) {
    const int id = feeds_[temp];
    if (id >= 0 && bank_of_variable(id) == bank && aliased_until_[id] <= line_) return alias(temp, id);
    return temps_[temp] = registers_.take(bank, facts_.temps[temp].last_use);
  }

  void get(const ir::Statement& s) {
    if (outlasts(s.target, line_, s.result)) {
      alias(s.result, s.target);
      return;
    }
    const Register from = variable(s.target);
    emit(Opcode::Copy, result(s.result, from.bank), {from});
  }

  void set(const ir::Statement& s) {
    const Register to = variable(s.target);
    const Register from = to.bank == Bank::Masks ? flag(s.operands[0]) : number(s.operands[0]);
    if (same(from, to)) return;
    emit(facts_.merges[line_] ? Opcode::Merge : Opcode::Copy, to, {from});
  }

  // Statements.

  Bank bank_of_number(int temp) const { return facts_.temps[temp].varies ? Bank::Vectors : Bank::Scalars; }

  /// A choice between a mask and 0 or 1 is a mask, whatever its type.
  bool is_select_of_flags(const ir::Statement& s) {
    if (s.op != ir::Op::Select) return false;
    const auto is_mask = [&](ir::Operand x) { return source(x).bank == Bank::Masks; };
    const auto is_bit = [&](ir::Operand x) {
      return x.is_literal() ? x.number == 1 || (x.number == 0 && !std::signbit(x.number)) : is_mask(x);
    };
    const auto sides = std::span(s.operands).subspan(1);
    return program_.temps[s.result].type == ir::Type::Flag ||
           (std::ranges::all_of(sides, is_bit) && std::ranges::any_of(sides, is_mask));
  }

  /// Whether the last instruction made the operand, now in that register, for this line alone.
  bool is_fresh_term(ir::Operand operand, Register r) const {
    if (r.bank != Bank::Vectors || code_.instructions.empty()) return false;
    const Instruction& last = code_.instructions.back();
    if (last.opcode != Opcode::Compute || !can_add_to(last.op) || !same(last.out, r)) return false;
    if (temps_[operand.temp].bank == Bank::Masks) return true;
    const TempFacts& temp = facts_.temps[operand.temp];
    return facts_.lines[temp.line].statement->kind == Kind::Compute && temp.last_use == line_ &&
           feeds_[operand.temp] < 0;
  }

  /// Saves a pass over the lanes, by leaving a sum to the instruction that makes one of its terms.
  bool fuse_sum(const ir::Statement& s, std::span<const Register> x) {
    if (!is_sum(s.op) || same(x[0], x[1])) return false;
    for (int k = 0; k < 2; ++k) {
      if (!is_fresh_term(s.operands[k], x[k])) continue;
      Instruction& last = code_.instructions.back();
      last.opcode = Opcode::AddTo;
      last.x[last.arity++] = x[1 - k];
      last.out = result(s.result, Bank::Vectors);
      return true;
    }
    return false;
  }

  void compute(const ir::Statement& s) {
    const bool selects_flags = is_select_of_flags(s);
    std::vector<Register> x;
    for (const ir::Operand& operand : s.operands) {
      const bool is_flag = is_logical(s.op) || selects_flags || (s.op == ir::Op::Select && x.empty());
      x.push_back(is_flag ? flag(operand) : number(operand));
    }
    const bool to_mask = facts_.temps[s.result].varies && (gives_flag(s.op) || selects_flags);
    registers_.release(line_);  // so that the result can take an input's place
    if (fuse_sum(s, x)) return;
    emit(Opcode::Compute, result(s.result, to_mask ? Bank::Masks : bank_of_number(s.result)), x).op = s.op;
  }

  void draw(const ir::Statement& s) {
    std::vector<Register> x;
    for (const ir::Operand& operand : s.operands) x.push_back(number(operand));
    const ir::Site& site = program_.sites[s.target];
    if (ir::takes_one_word(s.law) && site.consecutive && site.pairing != ir::Site::Pairing::Path) {
      std::optional<Register>& spare = spares_[s.target];
      if (!spare) spare = registers_.take(Bank::Vectors, kForever);
      x.push_back(*spare);
    }
    // The ziggurat's slow path reads the step and the visit again, so the result must not overwrite them.
    if (x[0].bank == Bank::Vectors || x[1].bank == Bank::Vectors) {
      if (feeds_[s.result] >= 0 && aliased_until_[feeds_[s.result]] == line_) feeds_[s.result] = -1;
    }
    emit(Opcode::Draw, result(s.result, Bank::Vectors), x, s.target).law = s.law;
  }

  void look_up(Opcode opcode, const ir::Statement& s, int target) {
    const Register x = number(s.operands[0]);
    emit(opcode, result(s.result, bank_of_number(s.result)), {x}, target);
  }

  void open_loop(const ir::Statement& s) {
    const int body = facts_.lines[line_ + 1].region;
    const Register exit = open_[body].waiting = loop_exits_[s.target] = registers_.take(Bank::Masks, kForever);
    const Register counter = temps_[s.result] = registers_.take(Bank::Scalars, kForever);
    emit(Opcode::Enter, exit, {counter});
    open_[body].head = here();
    if (!runs_once(s)) emit_exit(Opcode::Turn, exit, {counter, number(s.operands[0])}, body);
  }

  void open_branch(const ir::Statement& s) {
    const int body = facts_.lines[line_ + 1].region;
    if (s.otherwise.empty() && s.body.size() == 1 && s.body[0].kind == Kind::Break) {
      emit_exit(Opcode::Leave, loop_exits_[s.body[0].target], {flag(s.operands[0])}, region());
      line_ = facts_.regions[body].end;
      return;
    }
    open_[body].waiting = registers_.take(Bank::Masks, kForever);
    emit_exit(Opcode::Branch, open_[body].waiting, {flag(s.operands[0])}, body);
  }

  void translate(const ir::Statement& s) {
    const auto operand = [&](int k) { return number(s.operands[k]); };
    switch (s.kind) {
      case Kind::Compute:
        return compute(s);
      case Kind::StepIndex:
        temps_[s.result] = code_.step_index;
        return;
      case Kind::PathIndex:
        temps_[s.result] = code_.path_index.value_or(Register{});
        return;
      case Kind::Get:
        return get(s);
      case Kind::Set:
        return set(s);
      case Kind::Load:
        if (program_.arrays[s.target].shared) return look_up(Opcode::Load, s, s.target);
        return look_up(Opcode::LoadRow, s, first_rows_[s.target]);
      case Kind::Search:
        return look_up(Opcode::Search, s, s.target);
      case Kind::Store:
      case Kind::Record:
        emit(Opcode::SetRow, {}, {operand(0), operand(1)}, s.kind == Kind::Store ? first_rows_[s.target] : 0);
        return;
      case Kind::Tally:
        emit(Opcode::Tally, {}, {operand(0), operand(1)}, s.target);
        return;
      case Kind::Draw:
        return draw(s);
      case Kind::If:
        return open_branch(s);
      case Kind::Loop:
        return open_loop(s);
      case Kind::Break:
        return emit_exit(Opcode::Leave, loop_exits_[s.target], {registers_.constant(1)}, region());
      case Kind::Fail:
        return emit_exit(Opcode::Leave, code_.failed, {flag(s.operands[0])}, region());
      case Kind::Trace:
        return;
    }
  }

  // The ends of regions.

  void land_jumps() {
    for (const int from : open_[region()].jumps) code_.instructions[from].target = here() - from;
  }

  void close_region() {
    const Region& closed = facts_.regions[region()];
    if (closed.owner == nullptr) return close_routine();
    const Open& open = open_[region()];
    land_jumps();
    if (closed.is_loop) {
      if (!runs_once(*closed.owner)) emit(Opcode::Repeat, {}, {temps_[closed.owner->result]}, open.head - here());
    } else if (!closed.is_otherwise && !closed.owner->otherwise.empty()) {
      const int otherwise = facts_.lines[line_ + 1].region;
      open_[otherwise].waiting = open.waiting;
      return emit_exit(Opcode::Else, open.waiting, {}, otherwise);
    }
    emit_exit(Opcode::Join, open.waiting, {}, closed.parent);
  }

  void close_routine() {
    if (program_.stopped && region() != kFinishRegion) {
      const Register steps = code_.step_index;
      const Register out_of_steps = registers_.take(Bank::Masks, line_);
      if (region() == kStepRegion) {
        // Lanes that wait for finish count on, so the block reads a path's steps as soon as it ends.
        emit(Opcode::Count, out_of_steps, {steps, number(program_.steps)});
      } else {
        emit(Opcode::Compute, out_of_steps, {number(program_.steps), steps}).op = ir::Op::LessEqual;
      }
      const Register ends = emit_scratch(ir::Op::Or, Bank::Masks, {out_of_steps, flag(variable(*program_.stopped))});
      emit_exit(Opcode::Leave, code_.ended, {ends}, region());
    }
    if (code_.reported_steps && program_.reported_steps && region() == kFinishRegion) {
      emit(Opcode::Copy, *code_.reported_steps, {variable(*program_.reported_steps)});
    }
    land_jumps();
    end_routine(region() == kInitRegion ? code_.init : region() == kStepRegion ? code_.step : code_.finish);
    if (region() == kStepRegion) emit_keep();
  }

  /// From here on, a variable that runs on in idle lanes stands for its copy.
  void emit_keep() {
    for (int id = 0; id < std::ssize(facts_.variables); ++id) {
      const VariableFacts& facts = facts_.variables[id];
      if (!facts.runs_on || (facts.uses.back() < line_ && program_.reported_steps != id)) continue;
      const Register copy = registers_.take(Bank::Vectors, kForever);
      emit(Opcode::Merge, copy, {variable(id)});
      variables_[id] = copy;
    }
    end_routine(code_.keep);
  }

  void end_routine(Routine& routine) {
    emit(Opcode::Return, {});
    routine.entry = std::exchange(routine_entry_, here());
    for (int i = routine.entry; i < here(); ++i) routine.cost += cost_of(code_.instructions[i]);
  }

  /// Chooses the block's width, now that the registers are counted, and the kernels.
  void link() {
    code_.lanes = kMaxLanes;
    while (code_.lanes > 8 && (code_.rows + registers_.vectors()) * code_.lanes > kBlockDoubles) code_.lanes /= 2;
    const int stride = std::max(code_.lanes, kWidestStrip);
    const auto place = [&](Register& r) { r.index *= r.bank == Bank::Vectors ? stride : 1; };
    for (Instruction& i : code_.instructions) {
      place(i.out);
      for (Register& r : i.x) place(r);
      code_.kernels.bind(i);
    }
    place(code_.step_index);
    if (code_.path_index) place(*code_.path_index);
    if (code_.reported_steps) place(*code_.reported_steps);
    code_.vectors = static_cast<std::size_t>(registers_.vectors()) * stride;
    code_.masks = registers_.masks();
    code_.scalars = registers_.scalars();
  }

  Code& code_;
  const ir::Program& program_;
  Analysis facts_;
  Registers registers_;
  std::vector<Register> temps_;
  std::vector<std::optional<Register>> variables_, spares_;
  std::vector<int> aliased_until_;  // by variable: the last line that reads its register through a temporary
  std::vector<int> feeds_;          // by temporary: the variable that it may be computed into
  std::vector<int> first_rows_;     // by array
  std::vector<Register> loop_exits_;
  std::vector<Open> open_;
  int line_ = 0;
  int routine_entry_ = 0;
};

}  // namespace

Code compile(const Job& job, const Kernels& kernels) {
  Code code{job, kernels};
  Compiler(code).run();
  for (int id = 0; id < std::ssize(job.program.arrays); ++id) {
    const ir::Array& array = job.program.arrays[id];
    code.tables.push_back({array.shared ? job.setup.array(id).data() : nullptr, array.size});
  }
  for (const ir::Site& site : job.program.sites) {
    const rng::Key key = rng::expand_key(ir::site_key(job.seed, site.name));
    code.sites.push_back({.pairing = static_cast<int>(site.pairing)});
    std::memcpy(code.sites.back().key, key.round, sizeof key.round);
  }
  return code;
}

}  // namespace mcsim::cpu
