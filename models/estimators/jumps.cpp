#include "models/estimators/jumps.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include "models/ir/flow.hpp"

namespace mcsim::estimators {
namespace {

enum class Level : std::uint8_t { Fixed, Random, Jumping };

Level operator|(Level a, Level b) { return std::max(a, b); }

class JumpFinder : public ir::Flow<Level> {
 public:
  explicit JumpFinder(const ir::Program& program) : Flow(program), program_(program) {}

  std::vector<bool> columns() {
    settle(program_);
    std::vector<bool> jumps(program_.columns);
    for (int i = 0; i < program_.columns; ++i) {
      jumps[i] = program_.stopped || columns_[columns_.contains(i) ? i : kComputedColumn] == Level::Jumping;
    }
    return jumps;
  }

 private:
  static constexpr int kComputedColumn = -1;  // stands for all that a loop or a series records

  bool is_discrete(const ir::Statement& s) const {
    using enum ir::Op;
    constexpr std::array kSteps = {
        Sign, Floor, Ceil, Round, Modulo, FloorDivide, PoissonQuantile, BinomialQuantile, NegativeBinomialQuantile};
    return s.kind == Kind::Compute &&
           (program_.temps[s.result].type != ir::Type::Real || std::ranges::count(kSteps, s.op) > 0);
  }

  Level of_result(const ir::Statement& s, Level read) const override {
    if (s.kind == Kind::Draw) return read | Level::Random;
    return read == Level::Random && is_discrete(s) ? Level::Jumping : read;
  }

  Level as_control(Level level) const override { return level; }

  void follow_effect(const ir::Statement& s, Level read, Level control) override {
    if (s.kind != Kind::Record) return Flow::follow_effect(s, read, control);
    const ir::Operand column = s.operands[0];
    raise(columns_[column.is_literal() ? static_cast<int>(column.number) : kComputedColumn], read | control);
  }

  const ir::Program& program_;
  std::map<int, Level> columns_;
};

}  // namespace

std::vector<bool> columns_that_may_jump(const ir::Program& program) { return JumpFinder(program).columns(); }

}  // namespace mcsim::estimators
