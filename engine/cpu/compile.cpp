#include "engine/cpu/compile.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <optional>

#include "engine/cpu/analysis.hpp"
#include "engine/cpu/cases.hpp"
#include "engine/cpu/emitter.hpp"
#include "engine/cpu/fusion.hpp"
#include "engine/cpu/values.hpp"
#include "rng/philox.hpp"

namespace mcsim::cpu {
namespace {

/// With more rows than this, a block may need them to be shorter than a register.
constexpr std::size_t kMostRowsAsRegisters = 1 << 16;

bool is_logical(ir::Op op) { return op >= ir::Op::And && op <= ir::Op::Not; }
bool gives_flag(ir::Op op) { return op >= ir::Op::Less && op <= ir::Op::Not; }

/// Such a loop is only there to be left early.
bool runs_once(const ir::Statement& loop) { return loop.operands[0].is_literal() && loop.operands[0].number == 1; }

class Compiler {
 public:
  explicit Compiler(Code& code)
      : code_(code),
        program_(shorten_selections(code.job.program)),
        facts_(analyse(program_)),
        out_(code),
        values_(program_, code.job.setup, facts_, out_),
        spares_(program_.sites.size()),
        store_lines_(program_.arrays.size()),
        loop_exits_(program_.labels),
        open_(facts_.regions.size()) {}

  void run() {
    out_.registers.constant(0);  // what an unused input reads
    code_.failed = out_.registers.take(Bank::Masks, kForever);
    code_.ended = out_.registers.take(Bank::Masks, kForever);
    code_.step_index = out_.registers.take(program_.stopped ? Bank::Vectors : Bank::Scalars, kForever);
    if (program_.reported_steps || program_.stopped) code_.path_steps = out_.registers.take(Bank::Vectors, kForever);
    ir::for_each_path_statement(program_, [&](const ir::Statement& s) {
      if (s.kind == Kind::PathIndex && !code_.path_index)
        code_.path_index = out_.registers.take(Bank::Vectors, kForever);
    });
    code_.rows = program_.columns;
    for (const ir::Array& array : program_.arrays) {
      first_rows_.push_back(static_cast<int>(code_.rows));
      if (!array.shared) code_.rows += array.size;
    }
    for (int line = 0; line < std::ssize(facts_.lines); ++line) {
      const ir::Statement* s = facts_.lines[line].statement;
      if (s != nullptr && s->kind == Kind::Store) store_lines_[s->target].push_back(line);
    }
    if (program_.stopped) out_.emit(Opcode::Merge, code_.step_index, {out_.registers.constant(0)});
    for (out_.line = 0; out_.line < std::ssize(facts_.lines); ++out_.line) {
      if (const ir::Statement* s = facts_.lines[out_.line].statement) {
        translate(*s);
      } else {
        close_region();
      }
      out_.registers.release(out_.line);
    }
    out_.link();
  }

 private:
  using Kind = ir::Statement::Kind;

  /// What a region's last line needs from its first.
  struct Open {
    Register waiting;        // the lanes that have been set aside
    std::vector<int> jumps;  // taken when no lane is left in the region
    int head = 0;
  };

  int region() const { return facts_.lines[out_.line].region; }
  /// An instruction that may leave `within` with no lanes.
  void emit_exit(Opcode opcode, Register out, std::initializer_list<Register> x, int within) {
    open_[within].jumps.push_back(out_.here());
    out_.emit(opcode, out, x);
  }

  // Statements.

  Bank bank_of_number(int temp) const { return facts_.temps[temp].varies ? Bank::Vectors : Bank::Scalars; }

  /// A choice between a mask and 0 or 1 is a mask, whatever its type.
  bool is_select_of_flags(const ir::Statement& s) {
    if (s.op != ir::Op::Select) return false;
    const auto is_mask = [&](ir::Operand x) { return values_.source(x).bank == Bank::Masks; };
    const auto is_bit = [&](ir::Operand x) {
      return x.is_literal() ? x.number == 1 || (x.number == 0 && !std::signbit(x.number)) : is_mask(x);
    };
    const auto sides = std::span(s.operands).subspan(1);
    return program_.temps[s.result].type == ir::Type::Flag ||
           (std::ranges::all_of(sides, is_bit) && std::ranges::any_of(sides, is_mask));
  }

  /// Whether the last instruction made the operand, now in that register, for this line alone.
  bool is_fresh_term(ir::Operand operand, Register r) {
    if (r.bank != Bank::Vectors || code_.instructions.empty()) return false;
    const Instruction& last = code_.instructions.back();
    if (!same(last.out, r)) return false;
    return values_.source(operand).bank == Bank::Masks || values_.ends_here(operand.temp);
  }

  bool fuse_with_last(const ir::Statement& s, std::span<const Register> x, Bank bank) {
    for (int k = 0; k < std::ssize(x); ++k) {
      const auto reads = std::ranges::count_if(x, [&](Register r) { return same(r, x[k]); });
      if (reads != 1 || !is_fresh_term(s.operands[k], x[k]) || !fuse(code_.instructions.back(), s.op, x, k)) continue;
      code_.instructions.back().out = values_.result(s.result, bank);
      return true;
    }
    return false;
  }

  void compute(const ir::Statement& s) {
    const bool selects_flags = is_select_of_flags(s);
    std::vector<Register> x;
    for (const ir::Operand& operand : s.operands) {
      const bool is_flag = is_logical(s.op) || selects_flags || (s.op == ir::Op::Select && x.empty());
      x.push_back(is_flag ? values_.flag(operand) : values_.number(operand));
    }
    const bool to_mask = facts_.temps[s.result].varies && (gives_flag(s.op) || selects_flags);
    out_.registers.release(out_.line);  // so that the result can take an input's place
    const Bank bank = to_mask ? Bank::Masks : bank_of_number(s.result);
    if (fuse_with_last(s, x, bank)) return;
    out_.emit(Opcode::Compute, values_.result(s.result, bank), x).op = s.op;
  }

  void draw(const ir::Statement& s) {
    std::vector<Register> x;
    for (const ir::Operand& operand : s.operands) x.push_back(values_.number(operand));
    const ir::Site& site = program_.sites[s.target];
    if (ir::takes_one_word(s.law) && site.consecutive && site.pairing != ir::Site::Pairing::Path) {
      std::optional<Register>& spare = spares_[s.target];
      if (!spare) spare = out_.registers.take(Bank::Vectors, kForever);
      x.push_back(*spare);
    }
    // The ziggurat's slow path reads the step and the visit again, so the result must not overwrite them.
    if (x[0].bank == Bank::Vectors || x[1].bank == Bank::Vectors) values_.keep_from_inputs(s.result);
    out_.emit(Opcode::Draw, values_.result(s.result, Bank::Vectors), x, s.target).law = s.law;
  }

  /// A sum that only serves as the index joins the load, if one of its terms is a scalar.
  void load(Opcode opcode, const ir::Statement& s, int target) {
    const ir::Operand index = s.operands[0];
    Register x[] = {values_.number(index), out_.registers.constant(0)};
    if (!ir::is_uniform(program_, index) && values_.ends_here(index.temp) && !code_.instructions.empty()) {
      const Instruction last = code_.instructions.back();
      const int scalar = last.x[1].bank == Bank::Scalars ? 1 : 0;
      if (last.opcode == Opcode::Compute && last.op == ir::Op::WholeAdd && same(last.out, x[0]) &&
          last.x[scalar].bank == Bank::Scalars) {
        x[0] = last.x[1 - scalar];
        x[1] = last.x[scalar];
        code_.instructions.pop_back();
      }
    }
    out_.emit(opcode, values_.result(s.result, bank_of_number(s.result)), {x[0], x[1]}, target);
  }

  /// A row at a fixed place serves as the value's register, if nothing is stored in its array meanwhile.
  void load_own(const ir::Statement& s) {
    const std::vector<int>& stores = store_lines_[s.target];
    const auto next_store = std::ranges::upper_bound(stores, out_.line);
    const bool is_unchanged = next_store == stores.end() || *next_store > facts_.temps[s.result].last_use;
    if (!s.operands[0].is_literal() || !is_unchanged || code_.rows > kMostRowsAsRegisters)
      return load(Opcode::LoadRow, s, first_rows_[s.target]);
    values_.place_temp(s.result, out_.row(first_rows_[s.target] + static_cast<int>(s.operands[0].number)));
  }

  void open_loop(const ir::Statement& s) {
    const int body = facts_.lines[out_.line + 1].region;
    const Register exit = open_[body].waiting = loop_exits_[s.target] = out_.registers.take(Bank::Masks, kForever);
    const Register counter = out_.registers.take(Bank::Scalars, kForever);
    values_.place_temp(s.result, counter);
    out_.emit(Opcode::Enter, exit, {counter});
    open_[body].head = out_.here();
    if (!runs_once(s)) emit_exit(Opcode::Turn, exit, {counter, values_.number(s.operands[0])}, body);
  }

  void open_branch(const ir::Statement& s) {
    const int body = facts_.lines[out_.line + 1].region;
    if (s.otherwise.empty() && s.body.size() == 1 && s.body[0].kind == Kind::Break) {
      emit_exit(Opcode::Leave, loop_exits_[s.body[0].target], {values_.flag(s.operands[0])}, region());
      out_.line = facts_.regions[body].end;
      return;
    }
    open_[body].waiting = out_.registers.take(Bank::Masks, kForever);
    emit_exit(Opcode::Branch, open_[body].waiting, {values_.flag(s.operands[0])}, body);
  }

  void translate(const ir::Statement& s) {
    const auto operand = [&](int k) { return values_.number(s.operands[k]); };
    switch (s.kind) {
      case Kind::Compute:
        return compute(s);
      case Kind::StepIndex:
        return values_.place_temp(s.result, code_.step_index);
      case Kind::PathIndex:
        return values_.place_temp(s.result, code_.path_index.value_or(Register{}));
      case Kind::Get:
        return values_.get(s);
      case Kind::Set:
        return values_.set(s);
      case Kind::Load:
        if (program_.arrays[s.target].shared) return load(Opcode::Load, s, s.target);
        return load_own(s);
      case Kind::Search: {
        const Register x = operand(0);
        out_.emit(Opcode::Search, values_.result(s.result, bank_of_number(s.result)), {x}, s.target);
        return;
      }
      case Kind::Store:
      case Kind::Record:
        out_.emit(Opcode::SetRow, {}, {operand(0), operand(1)}, s.kind == Kind::Store ? first_rows_[s.target] : 0);
        return;
      case Kind::Tally:
        out_.emit(Opcode::Tally, {}, {operand(0), operand(1)}, s.target);
        return;
      case Kind::Draw:
        return draw(s);
      case Kind::If:
        return open_branch(s);
      case Kind::Loop:
        return open_loop(s);
      case Kind::Break:
        return emit_exit(Opcode::Leave, loop_exits_[s.target], {out_.registers.constant(1)}, region());
      case Kind::Fail:
        return emit_exit(Opcode::Leave, code_.failed, {values_.flag(s.operands[0])}, region());
      case Kind::Tabulate:
      case Kind::Trace:
        return;
    }
  }

  // The ends of regions.

  void land_jumps() {
    for (const int from : open_[region()].jumps) code_.instructions[from].target = out_.here() - from;
  }

  void close_region() {
    const Region& closed = facts_.regions[region()];
    if (closed.owner == nullptr) return close_routine();
    const Open& open = open_[region()];
    land_jumps();
    if (closed.is_loop) {
      if (!runs_once(*closed.owner))
        out_.emit(Opcode::Repeat, {}, {values_.source({closed.owner->result})}, open.head - out_.here());
    } else if (!closed.is_otherwise && !closed.owner->otherwise.empty()) {
      const int otherwise = facts_.lines[out_.line + 1].region;
      open_[otherwise].waiting = open.waiting;
      return emit_exit(Opcode::Else, open.waiting, {}, otherwise);
    }
    emit_exit(Opcode::Join, open.waiting, {}, closed.parent);
  }

  void close_routine() {
    if (program_.stopped && region() != kFinishRegion) {
      const Register steps = code_.step_index;
      const Register out_of_steps = out_.registers.take(Bank::Masks, out_.line);
      if (region() == kStepRegion) {
        out_.emit(Opcode::Count, out_of_steps, {steps, values_.number(program_.steps)});
      } else {
        out_.emit(Opcode::Compute, out_of_steps, {values_.number(program_.steps), steps}).op = ir::Op::LessEqual;
      }
      const Register ends =
          out_.emit_scratch(ir::Op::Or, Bank::Masks, {out_of_steps, values_.flag(values_.variable(*program_.stopped))});
      emit_exit(Opcode::Leave, code_.ended, {ends}, region());
    }
    if (code_.path_steps && program_.reported_steps && region() == kFinishRegion) {
      out_.emit(Opcode::Copy, *code_.path_steps, {values_.variable(*program_.reported_steps)});
    }
    land_jumps();
    (region() == kInitRegion ? code_.init : region() == kStepRegion ? code_.step : code_.finish) = out_.end_routine();
    if (region() == kStepRegion) emit_keep();
  }

  /// From here on, a variable that runs on in idle lanes stands for its copy.
  void emit_keep() {
    for (int id = 0; id < std::ssize(facts_.variables); ++id) {
      const VariableFacts& facts = facts_.variables[id];
      if (!facts.runs_on || (facts.uses.back() < out_.line && program_.reported_steps != id)) continue;
      const Register copy = out_.registers.take(Bank::Vectors, kForever);
      out_.emit(Opcode::Merge, copy, {values_.variable(id)});
      values_.place_variable(id, copy);
    }
    // Lanes that wait for finish count on.
    if (code_.path_steps && program_.stopped && !program_.reported_steps) {
      out_.emit(Opcode::Merge, *code_.path_steps, {code_.step_index});
    }
    code_.keep = out_.end_routine();
  }

  Code& code_;
  const ir::Program program_;
  Analysis facts_;
  Emitter out_;
  Values values_;
  std::vector<std::optional<Register>> spares_;  // by site
  std::vector<int> first_rows_;                  // by array
  std::vector<std::vector<int>> store_lines_;    // by array
  std::vector<Register> loop_exits_;
  std::vector<Open> open_;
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
