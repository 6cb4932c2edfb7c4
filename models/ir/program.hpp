// The program for one path. Every kind of model lowers to it, and back ends know nothing else.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "models/ir/op.hpp"

namespace mcsim::ir {

/// The most steps that a path, and the most turns that a loop, can take: counters are ints. A loop of this many
/// turns stands for an endless one: the path leaves it, or fails, before it runs out.
inline constexpr double kMaxCount = 2'000'000'001;

/// A temporary, or else a literal number, which may be infinite or a NaN.
struct Operand {
  int temp = -1;
  double number = 0;
  bool is_literal() const { return temp < 0; }
};

struct Statement;
using Block = std::vector<Statement>;

/// A temporary is assigned once, and is in scope until its block ends. Only uniform ones are seen from other
/// top-level blocks. Variables and array elements are set before they are read. A Store may have the counter of a loop
/// around it as a third operand, which promises that no other turn of that loop reads or writes its element.
struct Statement {
  enum class Kind : std::uint8_t {
    Compute,    ///< result = op(operands...)
    StepIndex,  ///< result = the number of this step, from 0; only in the step block
    PathIndex,  ///< result = the number of this path, a Real; not in setup
    Get,        ///< result = variables[target]
    Set,        ///< variables[target] = operands[0]
    Load,       ///< result = arrays[target][operands[0]], a Whole that is in range wherever this runs
    Store,      ///< arrays[target][operands[0]] = operands[1], likewise
    Search,     ///< result = rng::count_at_most(the shared arrays[target], operands[0])
    Draw,       ///< result = law at sites[target], with operands: Whole step, Whole visit, the law's arguments
    If,         ///< if the Flag operands[0]: body, else: otherwise
    Loop,       ///< for result in 0, 1, ... below the Whole operands[0]: body. Its label is target
    Break,      ///< leaves the enclosing loop labelled target, which may be an outer one
    Fail,       ///< if the Flag operands[0], the path fails. Other operands only serve the message
    Record,     ///< column operands[0] (a Whole) of this path is operands[1]: finite, or a NaN for "not counted"
    Tally,      ///< bin operands[0] (a Whole) of tally target gains the finite weight operands[1]
    Trace,      ///< shows the operands to whoever replays the path, as probes[target]; back ends never meet one
    Tabulate,   ///< in setup: table operands[0] of arrays[target] is that of op at the other operands (fill_table)
  };
  Kind kind = Kind::Compute;
  Op op = Op::Add;
  Law law = Law::Uniform;
  int result = -1;
  int target = -1;
  int origin = 0;
  std::vector<Operand> operands;
  Block body;
  Block otherwise;
};

struct Temp {
  Type type = Type::Real;
  bool uniform = false;  ///< assigned at the top level of setup, so the same for all paths
};

struct Array {
  int size = 0;
  bool shared = false;  ///< filled by setup, or given as data, and only read by the paths; else each path has its own
  std::shared_ptr<const std::vector<double>> data;
};

/// A place in the model that draws. Its name and the seed give its key.
struct Site {
  enum class Pairing : std::uint8_t { Path, Step, Visit };  ///< as rng::Pairing
  std::string name;
  Pairing pairing = Pairing::Path;
  /// Whoever draws the second word of a block here (an odd path, step or visit) has drawn its first word at the last
  /// draw from this site, so a back end may keep the word. For Path, that holds if it runs path 2k + 1 after 2k.
  bool consecutive = false;
};

/// Where a statement comes from. A Fail also has its message, and a label for each further operand that it shows.
struct Origin {
  Position at;
  std::string message;
  std::vector<std::string> labels;
  /// For code that serves many entries of the model: the Fail's last operand picks the place and the message from
  /// these.
  std::shared_ptr<const std::vector<Origin>> cases;
};

/// What a Trace shows. A vector or a matrix is traced element by element, by rows.
struct Probe {
  enum class Kind : std::uint8_t {
    Input,  ///< name = operands[0]
    Time,   ///< t = operands[0], at the start and after each step; the State probes follow it
    State,  ///< name = operands[0]
    Draw,   ///< a random value = operands[0], then the arguments that it was drawn with
    /// At t = operands[0], acting is expected to gain operands[1], and the Flag operands[2] says whether the path acts.
    Decision,
    Occasion,  ///< Only training sees these. models/lower/learning/occasions.hpp lists the operands.
    Progress,  ///< The path has come operands[0] of the way to its rare event. See models/lower/rare/progress.hpp.
  };
  Kind kind = Kind::State;
  std::string name;  ///< for a Draw, see models/lower/language/draw_names.hpp
  std::vector<int> shape;
  std::vector<std::string> arguments;
};

/// A path runs init; then step, until it has run `steps` times or `stopped` is 1 after init or after a step; then
/// finish. It records each column exactly once. A failure ends it and voids what it recorded and tallied; a back end
/// may notice that late, as long as it leaves its loops.
struct Program {
  Block setup;  ///< runs once, on the host
  Block init, step, finish;
  Operand steps;               ///< a uniform or literal Whole; literal 0 for a static model
  std::optional<int> stopped;  ///< a Flag variable
  /// A Real variable that finish sets to the whole number of steps to report. Without it, those that were run count.
  std::optional<int> reported_steps;

  std::vector<Temp> temps;
  std::vector<Type> variables;  ///< each belongs either to setup or to the paths
  std::vector<Array> arrays;
  std::vector<Site> sites;
  std::vector<Origin> origins = {Origin{}};
  std::vector<Probe> probes;
  int labels = 0;
  int columns = 0;
  std::vector<int> tally_sizes;  ///< the bins of each tally, the last being for what falls outside
};

/// A value of setup that was looked at while a program was built, so that the program may depend on it.
struct Observation {
  std::size_t statements = 0;  ///< of setup, that had run by then
  int temp = -1, array = -1;   ///< one of the two
};

/// A literal has the narrowest type that holds it.
Type type_of(const Program& program, Operand operand);

inline bool is_uniform(const Program& program, Operand operand) {
  return operand.is_literal() || program.temps[operand.temp].uniform;
}

/// Calls visit(statement) for each statement of the block, outer ones first.
template <class B, class Visit>
void for_each_statement(B& block, const Visit& visit) {
  for (auto& statement : block) {
    visit(statement);
    for_each_statement(statement.body, visit);
    for_each_statement(statement.otherwise, visit);
  }
}

/// Likewise for init, step and finish.
template <class P, class Visit>
void for_each_path_statement(P& program, const Visit& visit) {
  for (auto* block : {&program.init, &program.step, &program.finish}) for_each_statement(*block, visit);
}

/// The number of statements in init, step and finish.
std::size_t count_path_statements(const Program& program);

/// The program as text, for `mcsim check --emit ir`.
std::string print(const Program& program);

}  // namespace mcsim::ir
