// The plain scalar evaluator. It runs setup, replays a path, explains a failure, and is the oracle of the back ends.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/ir/program.hpp"

namespace mcsim::ir {

/// The Philox key of a site.
std::uint64_t site_key(std::uint64_t seed, std::string_view site_name);

struct Failure {
  Position at;          ///< of the operation that caused it
  std::string message;  ///< one line, such as "sqrt(-0.0012) is not a number, so state 'v' is not a number"
};

struct PathResult {
  std::vector<double> columns;
  std::uint64_t steps = 0;  ///< those that were begun, or that the program reports
  std::optional<Failure> failure;
  bool aborted = false;
};

/// What a caller wants to see of a path; each may be left empty.
struct PathObserver {
  std::function<void(const Probe&, std::span<const double> values)> trace;
  std::function<void(int tally, int bin, double weight)> tally;
  const std::atomic<bool>* abort = nullptr;
  /// It sees the result of each computation, search and draw, and may put another possible value in a draw's place.
  std::function<void(const Statement&, double& result)> alter;
};

class Evaluator {
 public:
  /// The program must outlive this. It may grow.
  explicit Evaluator(const Program& program) : program_(program) {}

  /// Runs the statements of setup that have not run yet. Throws InputError if one fails.
  void run_setup() { run_setup_until(program_.setup.size()); }
  /// Likewise, of this many of its first statements.
  void run_setup_until(std::size_t end);
  /// Before setup runs: the Parameter statement with this result gives `value` in place of its operand.
  void bind(int temp, double value) { bound_[temp] = value; }
  const std::map<int, double>& bindings() const { return bound_; }

  /// Of a literal or a uniform temporary, after run_setup().
  double value(Operand operand) const { return operand.is_literal() ? operand.number : temps_[operand.temp]; }

  /// Of a shared array, after run_setup().
  std::span<const double> array(int id) const;

  /// Runs setup first if that is still to do.
  PathResult run_path(std::uint64_t seed, std::uint64_t path, const PathObserver& observer = {});

 private:
  /// The operation that turned finite numbers into a NaN or an infinity.
  struct Cause {
    int origin = 0;
    std::string text;
  };
  using CausePtr = std::shared_ptr<const Cause>;

  /// What run() returns, if not the label of a loop to leave.
  static constexpr int kCarryOn = -1;
  static constexpr int kEndPath = -2;

  int run(const Block& block);
  int run(const Statement& statement);
  int run_loop(const Statement& loop);
  void compute(const Statement& statement);
  void draw(const Statement& statement);
  void trace(const Statement& statement) const;
  void blame(const Statement& statement, std::span<const Operand> operands, std::string_view name);
  CausePtr cause_of(Operand operand) const;
  Failure explain(const Statement& fail) const;
  bool aborted();

  const Program& program_;
  std::size_t setup_done_ = 0;
  std::map<int, double> bound_;
  std::vector<double> temps_, variables_;
  std::vector<std::vector<double>> arrays_;
  // Meaningful only beside a value that is not finite.
  std::vector<CausePtr> temp_causes_, variable_causes_;
  std::map<std::pair<int, int>, CausePtr> element_causes_;

  std::optional<std::uint64_t> seed_;
  std::vector<std::uint64_t> keys_;
  std::uint64_t path_ = 0;
  PathObserver observer_;
  PathResult result_;
};

}  // namespace mcsim::ir
