// Which register holds each temporary and variable. A variable shares its register with the temporaries that come from
// it and go to it, where their lives allow.
#pragma once

#include <optional>
#include <vector>

#include "engine/cpu/analysis.hpp"
#include "engine/cpu/emitter.hpp"

namespace mcsim::cpu {

class Values {
 public:
  Values(const ir::Program& program, const ir::Evaluator& setup, const Analysis& facts, Emitter& out);

  /// An operand as it is, as a number or as a Flag. The last two may emit a conversion.
  Register source(ir::Operand operand);
  Register number(ir::Operand operand);
  Register flag(ir::Operand operand) { return flag(source(operand)); }
  Register flag(Register r);

  Register variable(int id);
  /// A register for the temporary that this line makes.
  Register result(int temp, Bank bank);
  /// That register must not be one that this line reads.
  void keep_from_inputs(int temp);
  /// Whether a Compute made the temporary, and nothing needs it after this line.
  bool ends_here(int temp) const;

  void place_temp(int temp, Register r) { temps_[temp] = r; }
  void place_variable(int id, Register r) { variables_[id] = r; }

  void get(const ir::Statement& s);
  void set(const ir::Statement& s);

 private:
  Bank bank_of_variable(int id) const;
  /// Whether the variable keeps what it holds after this line for as long as the temporary lives.
  bool outlasts(int id, int line, int temp) const;
  Register alias(int temp, int id);
  /// Finds the temporaries whose next stop is a variable that nothing touches in between.
  void find_feeds();

  const ir::Program& program_;
  const ir::Evaluator& setup_;
  const Analysis& facts_;
  Emitter& out_;
  std::vector<Register> temps_;
  std::vector<std::optional<Register>> variables_;
  std::vector<int> aliased_until_;  // by variable: the last line that reads its register through a temporary
  std::vector<int> feeds_;          // by temporary: the variable that it may be computed into
};

}  // namespace mcsim::cpu
