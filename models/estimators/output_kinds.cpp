#include "models/estimators/output_kinds.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

namespace mcsim {
namespace {

/// Each bit stands for something that a value may be.
using Possible = unsigned;
constexpr Possible kZero = 1, kOne = 2, kOther = 4, kRandom = 8;

/// A NaN stands for a path that is not counted.
Possible possible_of(double x) { return x == 0 ? kZero : x == 1 ? kOne : x == x ? kOther : 0; }

std::string_view entry_name(const OutputLayout& output) {
  return std::string_view(output.name).substr(0, output.name.find('['));
}

class KindFinder {
 public:
  explicit KindFinder(const LoweredModel& model)
      : model_(model),
        program_(model.program),
        temps_(program_.temps.size()),
        variables_(program_.variables.size()),
        arrays_(program_.arrays.size()),
        loops_(program_.labels),
        columns_(program_.columns),
        first_columns_(program_.temps.size()) {}

  std::vector<OutputKind> kinds() {
    while (std::exchange(changed_, false)) {
      follow(program_.setup, 0);
      follow(program_.init, 0);
      follow(program_.step, program_.stopped ? variables_[*program_.stopped] & kRandom : 0);
      follow(program_.finish, 0);
    }
    std::vector<OutputKind> kinds(columns_.size());
    std::ranges::transform(columns_, kinds.begin(), [](Possible x) {
      if ((x & kRandom) == 0 || x == (kRandom | kZero) || x == (kRandom | kOne)) return OutputKind::Fixed;
      return (x & kOther) != 0 ? OutputKind::Amount : OutputKind::Condition;
    });
    return kinds;
  }

 private:
  using Kind = ir::Statement::Kind;

  void add(Possible& to, Possible more) {
    changed_ = changed_ || (to | more) != to;
    to |= more;
  }

  Possible of(const ir::Operand& x) const { return x.is_literal() ? possible_of(x.number) : temps_[x.temp]; }

  /// Tries the operation on each combination of zeros and ones.
  Possible computed(const ir::Statement& s, Possible operands) const {
    if (s.op == ir::Op::Select) return of(s.operands[1]) | of(s.operands[2]);
    if ((operands & kOther) != 0 || s.op == ir::Op::Parameter) return kOther;
    Possible results = 0;
    for (unsigned ones = 0; ones < 1U << s.operands.size(); ++ones) {
      double x[ir::kMaxArity] = {};
      bool can_be = true;
      for (std::size_t i = 0; i < s.operands.size(); ++i) {
        x[i] = (ones >> i) & 1U;
        can_be = can_be && (of(s.operands[i]) & possible_of(x[i])) != 0;
      }
      if (can_be) results |= possible_of(ir::evaluate(s.op, x));
    }
    return results;
  }

  Possible result_of(const ir::Statement& s, Possible operands) const {
    if (s.kind == Kind::Get) return variables_[s.target];
    if (s.kind == Kind::Load) return program_.arrays[s.target].data ? kOther : arrays_[s.target];
    if (program_.temps[s.result].type == ir::Type::Flag) return kZero | kOne;
    if (s.kind == Kind::Draw) return kOther | kRandom;
    return s.kind == Kind::Compute ? computed(s, operands) : kOther;
  }

  /// A series or a long vector computes its column, as its first one plus some number.
  void record(const ir::Operand& column, Possible value) {
    if (column.is_literal()) return add(columns_[static_cast<int>(column.number)], value);
    const int first = first_columns_[column.temp];
    const auto owner = std::ranges::find_if(model_.outputs, [&](const OutputLayout& output) {
      return first >= output.first_column && first < output.first_column + output.columns();
    });
    for (auto output = owner; output != model_.outputs.end() && entry_name(*output) == entry_name(*owner); ++output) {
      for (int i = 0; i < output->columns(); ++i) add(columns_[output->first_column + i], value);
    }
  }

  /// `control` tells whether a draw decides if the block runs.
  void follow(const ir::Block& block, Possible control) {
    for (const ir::Statement& s : block) {
      Possible operands = s.kind == Kind::Loop ? loops_[s.target] : 0;
      for (const ir::Operand& x : s.operands) operands |= of(x);
      const Possible random = (operands | control) & kRandom;
      if (s.result >= 0) add(temps_[s.result], result_of(s, operands) | (operands & kRandom));
      if (s.kind == Kind::Compute && s.op == ir::Op::WholeAdd && s.operands[1].is_literal()) {
        first_columns_[s.result] = static_cast<int>(s.operands[1].number);
      }
      if (s.kind == Kind::Set) add(variables_[s.target], operands | random);
      if (s.kind == Kind::Store) add(arrays_[s.target], of(s.operands[1]) | random);
      if (s.kind == Kind::Break) add(loops_[s.target], random);
      if (s.kind == Kind::Record) record(s.operands[0], of(s.operands[1]) | random);
      follow(s.body, random);
      follow(s.otherwise, random);
    }
  }

  const LoweredModel& model_;
  const ir::Program& program_;
  std::vector<Possible> temps_, variables_, arrays_, loops_, columns_;
  std::vector<int> first_columns_;  // There is one for each temporary.
  bool changed_ = true;
};

}  // namespace

std::vector<OutputKind> output_kinds(const LoweredModel& model) { return KindFinder(model).kinds(); }

}  // namespace mcsim
