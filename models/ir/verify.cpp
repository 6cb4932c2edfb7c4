#include "models/ir/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "models/ir/quantile_table.hpp"

namespace mcsim::ir {
namespace {

/// The widest type of each operand of a statement, and the type of its result if it has one.
struct Typing {
  std::vector<Type> operands;
  std::optional<Type> result;
};

// clang-format off
#define MCSIM_OP_TYPING(id, name, arity) \
  case Op::id: return {std::vector(arity, Real), op == Op::WholePart ? Whole : Real};
#define MCSIM_LAW_ARITY(id, name, arity) case Law::id: return arity;

/// A Select is given its narrowest result here. The caller widens it to hold both of the values.
Typing typing_of(Op op) {
  using enum Type;
  switch (op) {
    case Op::Add: case Op::Subtract: case Op::Multiply: case Op::Divide: return {{Real, Real}, Real};
    case Op::Negate: case Op::Parameter: return {{Real}, Real};
    case Op::Less: case Op::LessEqual: case Op::Equal: case Op::NotEqual: case Op::Unordered: return {{Real, Real}, Flag};
    case Op::And: case Op::Or: return {{Flag, Flag}, Flag};
    case Op::Not: return {{Flag}, Flag};
    case Op::Select: return {{Flag, Real, Real}, Flag};
    case Op::WholeAdd: case Op::WholeSubtract: case Op::WholeMultiply: return {{Whole, Whole}, Whole};
    case Op::Index: return {{Real, Whole}, Whole};
    MCSIM_FUNCTIONS(MCSIM_OP_TYPING)  // NOLINT(bugprone-branch-clone)
    MCSIM_TABLED_FUNCTIONS(MCSIM_OP_TYPING)  // NOLINT(bugprone-branch-clone)
  }
  return {};
}

int arity_of(Law law) {
  switch (law) {
    MCSIM_REJECTION_LAWS(MCSIM_LAW_ARITY)  // NOLINT(bugprone-branch-clone)
    default: return 0;
  }
}
// clang-format on

struct BrokenRule : std::logic_error {
  using std::logic_error::logic_error;
};

class Verifier {
 public:
  explicit Verifier(const Program& program)
      : program_(program),
        assigned_(program.temps.size()),
        visible_(program.temps.size()),
        labelled_(std::max(program.labels, 0)),
        of_setup_(program.variables.size()),
        is_set_(program.variables.size()),
        stored_(program.arrays.size()) {}

  void run() {
    for (const Array& array : program_.arrays) {
      require(!array.data || (array.shared && std::ssize(*array.data) == array.size),
              "an array of data must be shared, and have the size of its data");
    }
    check_top_level("setup", program_.setup);
    check_operand(program_.steps, Type::Whole);
    check_top_level("init", program_.init);
    if (program_.stopped) check_control_variable(*program_.stopped, Type::Flag, "`stopped` must be a Flag");
    const std::vector<bool> after_init = is_set_;
    check_top_level("step", program_.step);
    is_set_ = after_init;  // A path may take no step.
    check_top_level("finish", program_.finish);
    if (program_.reported_steps) {
      check_control_variable(*program_.reported_steps, Type::Real, "`reported_steps` must be a Real");
    }
  }

 private:
  using Kind = Statement::Kind;

  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    std::string place(section_);
    for (const std::size_t number : path_) place += fmt::format("[{}]", number);
    throw BrokenRule(fmt::format("{}: {}", place, rule));
  }

  /// Returns `id`, once it is known to name one of `count` things.
  int existing(int id, std::size_t count, std::string_view what) const {
    if (id < 0 || std::cmp_greater_equal(id, count)) require(false, fmt::format("there is no {} {}", what, id));
    return id;
  }

  bool in_setup() const { return section_ == "setup"; }

  void check_top_level(std::string_view name, const Block& block) {
    section_ = name;
    check_block(block);
  }

  void check_block(const Block& block) {
    for (path_.push_back(0); path_.back() < block.size(); ++path_.back()) check_statement(block[path_.back()]);
    path_.pop_back();
    for (const Statement& s : block) {
      if (s.result >= 0 && !program_.temps[s.result].uniform) visible_[s.result] = false;
    }
  }

  void check_statement(const Statement& s) {
    existing(s.origin, program_.origins.size(), "origin");
    check_placement(s);
    Typing typing = check_target(s);
    require(s.operands.size() == typing.operands.size(), "the number of operands is wrong");
    for (std::size_t i = 0; i < s.operands.size(); ++i) check_operand(s.operands[i], typing.operands[i]);
    if (s.kind == Kind::Compute && s.op == Op::Select) {
      typing.result = std::max(type_of(program_, s.operands[1]), type_of(program_, s.operands[2]));
    }
    require((s.result >= 0) == typing.result.has_value(), "a statement must have a result just if it gives a value");
    if (typing.result) define(s, *typing.result);
    if (s.kind == Kind::Record) check_literal_index(s.operands[0], program_.columns, "column");
    if (s.kind == Kind::Tally) check_literal_index(s.operands[0], program_.tally_sizes[s.target], "bin");

    require(s.body.empty() || s.kind == Kind::If || s.kind == Kind::Loop, "only an If or a Loop has a body");
    require(s.otherwise.empty() || s.kind == Kind::If, "only an If has an else");
    if (s.kind == Kind::If) check_branches(s);
    if (s.kind == Kind::Loop) check_loop(s);
  }

  void check_placement(const Statement& s) const {
    const bool needs_path =
        s.kind == Kind::PathIndex || s.kind == Kind::Draw || s.kind == Kind::Record || s.kind == Kind::Tally;
    require(!needs_path || !in_setup(), "setup has no path to number, draw for, record or tally");
    require(s.kind != Kind::StepIndex || section_ == "step", "a StepIndex stands only in the step");
    require(s.kind != Kind::Compute || s.op != Op::Parameter || in_setup(), "a Parameter stands only in setup");
  }

  /// Checks what the statement names, notes what it sets, and returns the types that it needs.
  Typing check_target(const Statement& s) {
    using enum Type;
    switch (s.kind) {
      case Kind::Compute:
        return typing_of(s.op);
      case Kind::StepIndex:
        return {{}, Whole};
      case Kind::PathIndex:
        return {{}, Real};
      case Kind::Get:
        return {{}, read_variable(s.target)};
      case Kind::Set: {
        const Type type = use_variable(s.target);
        is_set_[s.target] = true;
        return {{type}};
      }
      case Kind::Load:
        read_array(s.target);
        return {{Whole}, Real};
      case Kind::Store: {
        const Array& array = use_array(s.target);
        require(!array.data && array.shared == in_setup(), "data is never written, and a shared array only by setup");
        stored_[s.target] = true;
        return s.operands.size() > 2 ? Typing{{Whole, Real, Whole}} : Typing{{Whole, Real}};
      }
      case Kind::Tabulate: {
        require(in_setup() && !use_array(s.target).data, "only setup fills a table, and never over data");
        stored_[s.target] = true;
        // The table's number stands in the place of the score, or of a count's two tails.
        Typing typing{{Whole}};
        typing.operands.resize(typing_of(s.op).operands.size() - (is_count_quantile(s.op) ? 1 : 0), Real);
        return typing;
      }
      case Kind::Search:
        require(read_array(s.target).shared, "only a shared array can be searched");
        return {{Real}, Whole};
      case Kind::Draw: {
        existing(s.target, program_.sites.size(), "site");
        Typing typing{{Whole, Whole}, Real};
        typing.operands.resize(2 + arity_of(s.law), Real);
        return typing;
      }
      case Kind::If:
        return {{Flag}};
      case Kind::Loop:
        require(!labelled_[existing(s.target, labelled_.size(), "label")], "two loops have one label");
        labelled_[s.target] = true;
        return {{Whole}, Whole};
      case Kind::Break:
        leave_loop(s.target);
        return {};
      case Kind::Fail: {
        // The optimiser drops the operands that only serve the message, so there may be fewer of them than labels.
        const std::size_t most = 1 + program_.origins[s.origin].labels.size();
        Typing typing{{Flag}};
        typing.operands.resize(std::clamp<std::size_t>(s.operands.size(), 1, most), Real);
        return typing;
      }
      case Kind::Tally:
        existing(s.target, program_.tally_sizes.size(), "tally");
        [[fallthrough]];
      case Kind::Record:
        return {{Whole, Real}};
      case Kind::Trace:
        existing(s.target, program_.probes.size(), "probe");
        return {std::vector(s.operands.size(), Real)};
    }
    return {};
  }

  void check_operand(Operand operand, Type widest) const {
    require(operand.is_literal() || visible_[existing(operand.temp, visible_.size(), "temporary")],
            "an operand is not in scope");
    require(type_of(program_, operand) <= widest, "an operand's type is too wide");
  }

  void check_literal_index(Operand index, int count, std::string_view what) const {
    if (index.is_literal()) existing(static_cast<int>(index.number), count, what);
  }

  void define(const Statement& s, Type type) {
    const Temp& temp = program_.temps[existing(s.result, assigned_.size(), "temporary")];
    require(!assigned_[s.result], "a temporary is assigned twice");
    require(temp.type >= type, "the result's type is too narrow");
    require(!temp.uniform || (in_setup() && path_.size() == 1 && s.kind != Kind::Loop),
            "a uniform temporary must be assigned at the top level of setup");
    assigned_[s.result] = visible_[s.result] = true;
  }

  Type use_variable(int id) {
    existing(id, program_.variables.size(), "variable");
    if (in_setup()) of_setup_[id] = true;
    require(of_setup_[id] == in_setup(), "a variable belongs either to setup or to the paths");
    return program_.variables[id];
  }

  Type read_variable(int id) {
    const Type type = use_variable(id);
    require(is_set_[id], "a variable may be read before it is set");
    return type;
  }

  void check_control_variable(int id, Type type, std::string_view rule) { require(read_variable(id) == type, rule); }

  const Array& use_array(int id) const {
    const Array& array = program_.arrays[existing(id, program_.arrays.size(), "array")];
    require(array.shared || !in_setup(), "setup cannot use an array of the paths");
    return array;
  }

  const Array& read_array(int id) const {
    const Array& array = use_array(id);
    require(array.data || stored_[id], "an array is read before anything is stored in it");
    return array;
  }

  /// Where two ways through the code meet, a variable is set only if both have set it.
  static void join(std::vector<bool>& is_set, const std::vector<bool>& other) {
    for (std::size_t i = 0; i < is_set.size(); ++i) is_set[i] = is_set[i] && other[i];
  }

  /// Code that never runs may read any variable, and takes nothing from what is set where it joins other code.
  void mark_unreachable() { is_set_.assign(is_set_.size(), true); }

  void check_branches(const Statement& s) {
    const Operand flag = s.operands[0];
    std::vector<bool> other = is_set_;
    if (flag.is_literal() && flag.number == 0) mark_unreachable();
    check_block(s.body);
    std::swap(other, is_set_);
    if (flag.is_literal() && flag.number == 1) mark_unreachable();
    check_block(s.otherwise);
    join(is_set_, other);
  }

  void check_loop(const Statement& s) {
    const bool surely_runs = s.operands[0].is_literal() && s.operands[0].number >= 1;
    set_on_exit_[s.target] = surely_runs ? std::vector(is_set_.size(), true) : is_set_;
    check_block(s.body);
    if (surely_runs && s.operands[0].number == kMaxCount) mark_unreachable();  // An endless loop never runs out.
    join(is_set_, set_on_exit_.extract(s.target).mapped());
    visible_[s.result] = false;
  }

  void leave_loop(int label) {
    require(set_on_exit_.contains(label), "a Break must name a loop that encloses it");
    join(set_on_exit_[label], is_set_);
    mark_unreachable();
  }

  const Program& program_;
  std::string_view section_ = "program";
  std::vector<std::size_t> path_;  ///< It holds the statement's number in each of the blocks around it.
  std::vector<bool> assigned_, visible_, labelled_, of_setup_, is_set_, stored_;
  /// For the label of each enclosing loop, the variables that every way out of it so far has set.
  std::map<int, std::vector<bool>> set_on_exit_;
};

}  // namespace

std::optional<std::string> verify(const Program& program) {
  try {
    Verifier(program).run();
  } catch (const BrokenRule& broken) {
    return broken.what();
  }
  return {};
}

}  // namespace mcsim::ir
