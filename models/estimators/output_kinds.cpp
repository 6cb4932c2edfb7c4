#include "models/estimators/output_kinds.hpp"

#include <algorithm>
#include <string_view>
#include "models/ir/flow.hpp"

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

class KindFinder : public ir::Flow<Possible> {
 public:
  explicit KindFinder(const LoweredModel& model)
      : Flow(model.program),
        model_(model),
        program_(model.program),
        columns_(program_.columns),
        first_columns_(program_.temps.size()) {
    const auto note_first_column = [&](const ir::Statement& s) {
      if (s.kind != Kind::Compute || s.op != ir::Op::WholeAdd || !s.operands[1].is_literal()) return;
      first_columns_[s.result] = static_cast<int>(s.operands[1].number);
    };
    ir::for_each_statement(program_.setup, note_first_column);
    ir::for_each_path_statement(program_, note_first_column);
  }

  std::vector<OutputKind> kinds() {
    settle(program_);
    std::vector<OutputKind> kinds(columns_.size());
    std::ranges::transform(columns_, kinds.begin(), [](Possible x) {
      if ((x & kRandom) == 0 || x == (kRandom | kZero) || x == (kRandom | kOne)) return OutputKind::Fixed;
      return (x & kOther) != 0 ? OutputKind::Amount : OutputKind::Condition;
    });
    return kinds;
  }

 private:
  Possible of(ir::Operand x) const override { return x.is_literal() ? possible_of(x.number) : temps_[x.temp]; }

  Possible as_control(Possible x) const override { return x & kRandom; }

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

  Possible values_of(const ir::Statement& s, Possible operands) const {
    if (s.kind == Kind::Get) return variables_[s.target];
    if (s.kind == Kind::Load) return program_.arrays[s.target].data ? kOther : arrays_[s.target];
    if (program_.temps[s.result].type == ir::Type::Flag) return kZero | kOne;
    if (s.kind == Kind::Draw) return kOther | kRandom;
    return s.kind == Kind::Compute ? computed(s, operands) : kOther;
  }

  Possible of_result(const ir::Statement& s, Possible read) const override {
    return values_of(s, read) | (read & kRandom);
  }

  /// A series or a long vector computes its column, as its first one plus some number.
  void record(const ir::Operand& column, Possible value) {
    if (column.is_literal()) return raise(columns_[static_cast<int>(column.number)], value);
    const int first = first_columns_[column.temp];
    const auto owner = std::ranges::find_if(model_.outputs, [&](const OutputLayout& output) {
      return first >= output.first_column && first < output.first_column + output.columns();
    });
    for (auto output = owner; output != model_.outputs.end() && entry_name(*output) == entry_name(*owner); ++output) {
      for (int i = 0; i < output->columns(); ++i) raise(columns_[output->first_column + i], value);
    }
  }

  /// An index or a column passes on only whether it is random.
  void follow_effect(const ir::Statement& s, Possible read, Possible control) override {
    if (s.kind == Kind::Store || s.kind == Kind::Record) read = of(s.operands[1]) | (read & kRandom);
    s.kind == Kind::Record ? record(s.operands[0], read | control) : Flow::follow_effect(s, read, control);
  }

  const LoweredModel& model_;
  const ir::Program& program_;
  std::vector<Possible> columns_;
  std::vector<int> first_columns_;  // There is one for each temporary.
};

}  // namespace

std::vector<OutputKind> output_kinds(const LoweredModel& model) { return KindFinder(model).kinds(); }

}  // namespace mcsim
