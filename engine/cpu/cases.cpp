#include "engine/cpu/cases.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "engine/cpu/fusion.hpp"

namespace mcsim::cpu {
namespace {

using ir::Op;
using ir::Operand;

/// A longer chain is not searched, since the logic would cost more than it saves.
constexpr std::size_t kMostCases = 3;

bool is_number(Operand operand, double number) {
  return operand.is_literal() && std::bit_cast<std::uint64_t>(operand.number) == std::bit_cast<std::uint64_t>(number);
}

class Shortener {
 public:
  explicit Shortener(ir::Program& program) : program_(program), reads_(count_reads(program)) {}

  void shorten(ir::Block& block) {
    std::unordered_set<int> continued;
    for (ir::Statement& s : block) {
      shorten(s.body);
      shorten(s.otherwise);
      if (is_link(s) && !s.operands[2].is_literal() && reads_[s.operands[2].temp] == 1) {
        continued.insert(s.operands[2].temp);
      }
    }
    std::unordered_map<int, Chain> open;
    for (ir::Statement& s : std::exchange(block, {})) {
      if (!is_link(s)) {
        block.push_back(std::move(s));
        continue;
      }
      auto earlier = open.extract(s.operands[2].temp);
      Chain chain = earlier ? std::move(earlier.mapped()) : Chain{{}, s.operands[2]};
      override_with({s.operands[0], s.operands[1].number}, chain, block);
      if (continued.contains(s.result)) {
        open.emplace(s.result, std::move(chain));
      } else {
        write_out(chain, s.result, block);
      }
    }
  }

 private:
  struct Case {
    Operand flag;
    double number;
  };

  /// The number of the last case whose flag is 1.
  struct Chain {
    std::vector<Case> cases;
    Operand otherwise;
  };

  bool is_link(const ir::Statement& s) const {
    return s.kind == ir::Statement::Kind::Compute && s.op == Op::Select && s.operands[1].is_literal() &&
           program_.temps[s.result].type != ir::Type::Flag;
  }

  Operand append(ir::Block& block, ir::Type type, Op op, std::vector<Operand> operands) {
    const int result = static_cast<int>(program_.temps.size());
    program_.temps.push_back({type});
    block.push_back({.op = op, .result = result, .operands = std::move(operands)});
    return {result};
  }

  void override_with(Case next, Chain& chain, ir::Block& block) {
    const auto has_number = [&](const Case& c) { return is_number({-1, c.number}, next.number); };
    const bool is_short = !chain.cases.empty() && chain.cases.size() <= kMostCases;
    if (!is_short || !(is_number(chain.otherwise, next.number) || std::ranges::any_of(chain.cases, has_number))) {
      chain.cases.push_back(next);
      return;
    }
    for (std::size_t i = chain.cases.size(); i-- > 0;) {
      auto* const c = &chain.cases[i];
      if (has_number(*c)) {
        c->flag = append(block, ir::Type::Flag, Op::Or, {next.flag, c->flag});
        return;
      }
      c->flag = append(block, ir::Type::Flag, Op::Select, {next.flag, {-1, 0}, c->flag});
    }
  }

  void write_out(const Chain& chain, int result, ir::Block& block) {
    Operand value = chain.otherwise;
    for (const Case& c : chain.cases)
      value = append(block, ir::Type::Real, Op::Select, {c.flag, {-1, c.number}, value});
    block.back().result = result;
  }

  ir::Program& program_;
  std::vector<int> reads_;
};

}  // namespace

ir::Program shorten_selections(ir::Program program) {
  Shortener shortener(program);
  for (ir::Block* block : {&program.init, &program.step, &program.finish}) shortener.shorten(*block);
  return program;
}

}  // namespace mcsim::cpu
