#include "models/estimators/sensitivities/reach.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "models/ir/evaluator.hpp"
#include "models/ir/flow.hpp"
#include "models/ir/quantile_table.hpp"
#include "models/lower/language/branch_marks.hpp"

namespace mcsim::estimators {
namespace {

using ir::Op;
using ir::Statement;

std::vector<const Statement*> all_statements(const ir::Program& program) {
  std::vector<const Statement*> all;
  const auto add = [&](const Statement& s) { all.push_back(&s); };
  ir::for_each_statement(program.setup, add);
  ir::for_each_path_statement(program, add);
  return all;
}

bool same_bits(double a, double b) { return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b); }

bool same_form(const Statement* a, const Statement* b) {
  return a->kind == b->kind && a->op == b->op && a->law == b->law && a->result == b->result && a->target == b->target &&
         std::ranges::equal(a->operands, b->operands, {}, &ir::Operand::temp, &ir::Operand::temp);
}

bool may_jump(Op op) {
  using enum Op;
  const std::initializer_list<Op> ops = {
      Less,      LessEqual, Equal, NotEqual, Index,       Sign,  Floor,
      WholePart, Ceil,      Round, Modulo,   FloorDivide, Atan2, MCSIM_LAW_FUNCTIONS(MCSIM_ENUMERATOR)};
  return std::ranges::count(ops, op) > 0 || ir::is_tabled(op);
}

/// Ignores the order of statements, so it errs towards Rough.
class ReachFinder : public ir::Flow<Reach> {
 public:
  ReachFinder(const LoweredModel& model, std::span<const Direction> directions)
      : Flow(model.program),
        model_(model),
        program_(model.program),
        statements_(all_statements(program_)),
        definitions_(program_.temps.size()),
        is_still_(program_.temps.size()),
        columns_(program_.columns),
        counted_(program_.columns) {
    for (const Statement* s : statements_) {
      if (s->result >= 0) definitions_[s->result] = s;
    }
    for (const Direction& direction : directions) {
      const ParameterValue& parameter = model.parameters[direction.parameter];
      if (parameter.temps.empty()) seed_arrays_.insert(parameter.array);
      if (!parameter.temps.empty())
        seed_temps_.insert({parameter.temps[direction.element], parameter.temps[direction.mirror]});
    }
    find_interpolations();
  }

  Reaches run(std::span<const LoweredModel> neighbours) {
    for (std::size_t i = 0; i < is_still_.size(); ++i) is_still_[i] = !neighbours.empty() && program_.temps[i].uniform;
    const bool comparable = std::ranges::all_of(neighbours, [&](const auto& other) { return compare(other.program); });
    for (const int temp : seed_temps_) temps_[temp] = Reach::Slope;
    for (const int array : seed_arrays_) arrays_[array] = Reach::Slope;
    settle(program_, comparable ? Reach::None : Reach::Rough);
    Reaches found{std::move(temps_), std::move(columns_)};
    for (const Reach reach : counted_) found.moves_given.push_back(reach != Reach::None);
    return found;
  }

 private:
  /// A table clamps its argument with two selects, and searches for it. If it also uses the distance past the knot
  /// that it found, then it interpolates, and what those three decide makes no jump.
  void find_interpolations() {
    std::vector<bool> is_read(program_.temps.size());
    for (const Statement* s : statements_) {
      for (const ir::Operand& x : s->operands) {
        if (!x.is_literal()) is_read[x.temp] = true;
      }
    }
    std::set<int> measured;
    for (const Statement* s : statements_) {
      if (s->kind == Kind::Compute && s->op == Op::Subtract && is_read[s->result]) measured.insert(s->operands[0].temp);
    }
    const auto select_at = [&](ir::Operand x) {
      const Statement* s = x.is_literal() ? nullptr : definitions_[x.temp];
      return s != nullptr && s->kind == Kind::Compute && s->op == Op::Select ? s : nullptr;
    };
    for (const Statement* s : statements_) {
      if (s->kind != Kind::Search || !measured.contains(s->operands[0].temp)) continue;
      const Statement* outer = select_at(s->operands[0]);
      const Statement* inner = outer != nullptr ? select_at(outer->operands[1]) : nullptr;
      if (inner != nullptr) interpolating_.insert({s, outer, inner});
    }
  }

  /// Notes what differs in a neighbour. False if the two are not alike statement for statement.
  bool compare(const ir::Program& other) {
    const std::vector<const Statement*> others = all_statements(other);
    if (!std::ranges::equal(statements_, others, same_form) || other.arrays.size() != program_.arrays.size())
      return false;
    std::size_t setup_size = 0;
    ir::for_each_statement(program_.setup, [&](const Statement&) { ++setup_size; });
    for (std::size_t i = 0; i < others.size(); ++i) {
      const auto number = &ir::Operand::number;
      if (std::ranges::equal(statements_[i]->operands, others[i]->operands, same_bits, number, number)) continue;
      from_host_[statements_[i]] = i < setup_size ? Reach::Slope | Reach::Host : Reach::Rough;
    }
    for (std::size_t i = 0; i < other.arrays.size(); ++i) {
      const auto& a = program_.arrays[i].data;
      const auto& b = other.arrays[i].data;
      if (a != b && !(a && b && std::ranges::equal(*a, *b, same_bits))) arrays_[i] = Reach::Slope | Reach::Host;
    }
    ir::Evaluator here(program_);
    ir::Evaluator there(other);
    here.run_setup();
    there.run_setup();
    for (int i = 0; i < std::ssize(is_still_); ++i) {
      if (is_still_[i]) is_still_[i] = same_bits(here.value({i}), there.value({i}));
    }
    return true;
  }

  Reach as_control(Reach reach) const override {
    return (reach & (Reach::Host | Reach::Steps)) |
           (has(reach, Reach::Slope | Reach::Rough) ? Reach::Rough : Reach::None);
  }

  Reach of_operands(const Statement& s) const override {
    Reach reach = from_host_.contains(&s) ? from_host_.at(&s) : Reach::None;
    for (const ir::Operand& x : std::span(s.operands).subspan(interpolating_.contains(&s) ? 1 : 0)) {
      reach = reach | of(x);
    }
    return reach;
  }

  Reach carried(const Statement& s, Reach read) const {
    switch (s.kind) {
      case Kind::Compute:
        if (s.op == Op::Unordered) return Reach::None;
        if (has(read, Reach::Slope) && is_users_ordering(program_, s))
          return Reach::Steps | (read & (Reach::Host | Reach::Rough));
        return may_jump(s.op) ? as_control(read) : read;
      case Kind::Get:
      case Kind::Load:
        return read;
      default:
        return interpolating_.contains(&s) ? Reach::None : as_control(read);
    }
  }

  Reach of_result(const Statement& s, Reach read) const override {
    const Reach reach = carried(s, read);
    const bool is_settled = is_still_[s.result] && has(reach, Reach::Host | Reach::Rough);
    return seed_temps_.contains(s.result) || is_settled ? Reach::None : reach;
  }

  /// The least value of a sum of products of Wholes.
  int least(ir::Operand x) const {
    if (x.is_literal()) return static_cast<int>(x.number);
    const Statement& s = *definitions_[x.temp];
    if (s.kind != Kind::Compute || (s.op != Op::WholeAdd && s.op != Op::WholeMultiply)) return 0;
    return s.op == Op::WholeAdd ? least(s.operands[0]) + least(s.operands[1])
                                : least(s.operands[0]) * least(s.operands[1]);
  }

  /// The columns that a Record may write: a computed one stands for all those of its entry in the model.
  std::pair<int, int> columns_of(ir::Operand column) const {
    const int first = least(column);
    int end = first + 1;
    if (column.is_literal()) return {first, end};
    std::optional<std::string> entry;
    for (const OutputLayout& output : model_.outputs) {
      const std::string name = output.name.substr(0, output.name.find('['));
      const int output_end = output.first_column + output.columns();
      if (output.first_column <= first && first < output_end) entry = name;
      if (entry == name) end = std::max(end, output_end);
    }
    return {first, end};
  }

  /// `control` is not None if the parameter has a say in whether the statement runs.
  void follow_effect(const Statement& s, Reach read, Reach control) override {
    if (s.kind == Kind::Store && seed_arrays_.contains(s.target)) return;
    if (s.kind != Kind::Record) return Flow::follow_effect(s, read, control);
    const bool not_counted = s.operands[1].is_literal() && std::isnan(s.operands[1].number);
    const auto [first, end] = columns_of(s.operands[0]);
    for (int column = first; column < end; ++column) {
      raise(columns_[column], read | control);
      if (not_counted) raise(counted_[column], control);
    }
  }

  const LoweredModel& model_;
  const ir::Program& program_;
  std::set<int> seed_temps_, seed_arrays_;
  std::vector<const Statement*> statements_, definitions_;
  std::set<const Statement*> interpolating_;
  std::map<const Statement*, Reach> from_host_;
  std::vector<bool> is_still_;  // a uniform temporary that is the same in the neighbours
  std::vector<Reach> columns_, counted_;
};

}  // namespace

Reaches find_reach(const LoweredModel& model, std::span<const Direction> directions,
                   std::span<const LoweredModel> neighbours) {
  return ReachFinder(model, directions).run(neighbours);
}

}  // namespace mcsim::estimators
