#include "models/estimators/jumps.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <utility>

#include "models/estimators/draw_counts.hpp"

namespace mcsim::estimators {
namespace {

class JumpFinder {
 public:
  explicit JumpFinder(const ir::Program& program) : program_(program) {}

  std::vector<bool> columns() {
    while (std::exchange(changed_, false)) {
      for (const ir::Block* block : {&program_.init, &program_.step, &program_.finish}) follow(*block, Level::Fixed);
    }
    const bool stops = count_draws(program_).stops;
    std::vector<bool> jumps(program_.columns);
    for (int i = 0; i < program_.columns; ++i) {
      jumps[i] = stops || columns_[columns_.contains(i) ? i : kComputedColumn] == Level::Jumping;
    }
    return jumps;
  }

 private:
  enum class Level : std::uint8_t { Fixed, Random, Jumping };
  using Kind = ir::Statement::Kind;
  static constexpr int kComputedColumn = -1;  // stands for all that a loop or a series records

  void raise(Level& level, Level to) {
    changed_ = changed_ || to > level;
    level = std::max(level, to);
  }

  bool is_discrete(const ir::Statement& s) const {
    using enum ir::Op;
    constexpr std::array kSteps = {
        Sign, Floor, Ceil, Round, Modulo, FloorDivide, PoissonQuantile, BinomialQuantile, NegativeBinomialQuantile};
    return s.kind == Kind::Compute &&
           (program_.temps[s.result].type != ir::Type::Real || std::ranges::count(kSteps, s.op) > 0);
  }

  void follow(const ir::Block& block, Level control) {
    for (const ir::Statement& s : block) {
      Level level = s.kind == Kind::Draw ? Level::Random : Level::Fixed;
      for (const ir::Operand& x : s.operands) level = std::max(level, x.is_literal() ? Level::Fixed : temps_[x.temp]);
      if (s.kind == Kind::Get) level = variables_[s.target];
      if (s.kind == Kind::Load) level = std::max(level, arrays_[s.target]);
      if (s.kind == Kind::Loop) level = std::max(level, loops_[s.target]);
      if (level == Level::Random && is_discrete(s)) level = Level::Jumping;
      if (s.result >= 0) raise(temps_[s.result], level);
      const Level effect = std::max(level, control);
      if (s.kind == Kind::Set) raise(variables_[s.target], effect);
      if (s.kind == Kind::Store) raise(arrays_[s.target], effect);
      if (s.kind == Kind::Break) raise(loops_[s.target], effect);
      if (s.kind == Kind::Record) {
        raise(columns_[s.operands[0].is_literal() ? static_cast<int>(s.operands[0].number) : kComputedColumn], effect);
      }
      follow(s.body, effect);
      follow(s.otherwise, effect);
    }
  }

  const ir::Program& program_;
  std::map<int, Level> temps_, variables_, arrays_, loops_, columns_;
  bool changed_ = true;
};

}  // namespace

std::vector<bool> columns_that_may_jump(const ir::Program& program) { return JumpFinder(program).columns(); }

}  // namespace mcsim::estimators
