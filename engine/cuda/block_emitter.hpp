// Writes the statements of a program as CUDA C++, for the methods of a struct derived from PathBase.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "engine/cuda/plan.hpp"

namespace mcsim::cuda {

std::string_view type_name(ir::Type type);

class BlockEmitter {
 public:
  BlockEmitter(const ir::Program& program, const Plan& plan) : program_(program), plan_(plan) {}

  /// The body of the method that computes the plan's temporaries ahead. It comes first.
  std::string emit_ahead();
  /// The arrays that hold them, with a slot for each step or path of a turn.
  const std::string& ahead_members() const { return ahead_members_; }

  /// The body of a method that runs inside `depth` loops.
  std::string emit(const ir::Block& block, int depth);

  /// The functions that the text so far calls instead of inlining them.
  std::string called_functions() const;
  /// The sites, by the plan's numbers, for which it needs a member `keptN`.
  const std::set<int>& kept_words() const { return kept_words_; }

 private:
  void write(const ir::Block& block);
  void write(const ir::Statement& statement);
  void write_ahead(const ir::Statement& statement);
  void write_unrolled(const ir::Statement& loop, const std::string& count, const std::string& poll);
  void write_nested(const ir::Block& block);
  void write_compute(const ir::Statement& statement);
  void note_even_place(const ir::Statement& compute);
  void write_prefetch(const ir::Statement& load);
  bool write_on_integers(const ir::Statement& compute);
  void write_real_twin(const ir::Statement& select);
  void write_word_draw(const ir::Statement& draw);
  void write_rejection_draw(const ir::Statement& draw);
  void write_loop(const ir::Statement& loop);
  bool is_polled_in_stretches(const ir::Statement& loop) const;
  void write_loop_in_stretches(const ir::Statement& loop);
  void write_spread_loop(const ir::Statement& loop);
  void define(const ir::Statement& statement, ir::Type type, const std::string& expression);
  void line(const std::string& text);

  std::string operand(ir::Operand operand, ir::Type wanted) const;
  std::string called_function(const ir::Statement& compute);
  std::string ahead_array(int temp);
  std::string slot_of(int temp) const { return plan_.ahead.contains(temp) ? "slot" : "pass"; }
  std::string each_slot_of(int temp) const;
  std::string element(const ir::Statement& access) const;
  std::string address(const ir::Statement& draw) const;
  std::string real_operands(const ir::Statement& statement, std::size_t first) const;
  bool is_called(const ir::Statement& statement) const { return depth_ < plan_.inline_depth && is_long(statement); }

  const ir::Program& program_;
  const Plan& plan_;
  DenseIds temps_;
  std::map<int, int> exits_;  ///< from the label of an enclosing loop to the number of its exit
  std::set<int> used_exits_;
  int loops_ = 0;
  std::set<int> kept_words_;
  std::set<int> real_twins_;  ///< the Whole temporaries that also exist as doubles
  /// The Real temporaries that also exist as 64-bit integers, each with a bound on its size.
  std::map<int, double> integer_twins_;
  /// A Whole is `base`, which is an expression, plus a known `offset`.
  struct Place {
    std::string base;
    int offset = 0;
  };
  std::map<int, Place> even_places_;  ///< by temporary; each base is even
  std::map<int, Place> near_rows_;    ///< likewise, with any base
  std::set<std::string> called_;
  std::string ahead_members_;
  std::string text_;
  int indent_ = 2;
  int depth_ = 0;
  bool has_just_met_ = false;   ///< The team has met, and has not touched its arrays since.
  bool is_spread_ = false;      ///< The lanes of a team are at different turns of a loop.
  int innermost_counter_ = -2;  ///< No operand has this temporary outside a loop.
  int slots_ = 0;               ///< of the turn whose values ahead are being written
};

}  // namespace mcsim::cuda
