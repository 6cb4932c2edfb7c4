// Evaluates expressions and runs statements.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "validation/reference/brownian.hpp"
#include "validation/reference/script.hpp"

namespace mcsim::reference {

/// Leads a path along one that the engine ran: it supplies the draws, and may correct the values that it is shown.
class Guide {
 public:
  virtual ~Guide() = default;
  /// `own` is what the reference drew, for want of better.
  virtual double draw(int site, std::span<const std::string> argument_names, std::span<const double> arguments,
                      double own) = 0;
  /// Tells whether the path acts, where the reference has found this margin.
  virtual bool decide(const std::string& decision, double margin) = 0;
  virtual bool has_another_step() const = 0;
  /// At the start and after each step. The state follows.
  virtual void reach(double t) = 0;
  virtual void show(const Variable& variable, Value& value) = 0;
};

struct Interrupted : std::exception {};

/// What a Watch has seen so far.
struct Memory {
  std::optional<Value> value;
  std::optional<PathFailure> failure;  ///< counts only if the value is read
  Value last;                          ///< This is an integrand at the start of the piece.
};

class Interpreter {
 public:
  explicit Interpreter(const Script& script);

  /// Clears what the last path left, and sets the inputs and the state.
  void start_path();
  Value evaluate(const Node& node);
  /// While one of these lives no slot changes but a function's own, so each let is evaluated once.
  class Standstill {
   public:
    explicit Standstill(Interpreter& in) : in_(in) { in_.moment_ += in_.standstills_++ == 0 ? 1 : 0; }
    Standstill(const Standstill&) = delete;
    ~Standstill() { --in_.standstills_; }

   private:
    Interpreter& in_;
  };
  /// Whatever happens while one of these lives is taken back at its end. Nothing is tallied, and a conditional mean may
  /// be read before its first time.
  class Supposition {
   public:
    explicit Supposition(Interpreter& in);
    Supposition(const Supposition&) = delete;
    ~Supposition();

   private:
    Interpreter& in_;
    std::vector<Value> slots_;
    std::vector<Memory> memories_;
    bool stopped_;
    double steps_;
    std::size_t stack_size_;
  };
  /// Gives a NaN in place of failing the path. A Supposition must be alive.
  Value evaluate_or_nan(const Node& node);
  /// With no jitter, for a comparison that is meant to be a tie.
  Value evaluate_undisturbed(const Node& node);
  /// Evaluates the node as far as it can be, and appends which side it is on of each of its switches in t.
  void find_sides(const Node& node, Vector& sides);
  /// Comparisons and roundings of t then forgive an error in t of `slack`.
  void set_time(double t, double slack = 0) {
    slots[kTimeSlot] = t;
    time_slack_ = slack;
  }
  /// Runs a block of `step` or of an event.
  void run(const Node& block) { execute(block); }
  /// Counts a step, a turn of a loop or a jump against max_steps. Throws Interrupted past most_work.
  void count_step();
  /// Throws Interrupted past most_work.
  void check_budget() const;
  /// Fails the path if one queue is longer than max_pending.
  void check_pending(double count) const;
  /// Gives the time at which a `delay` or an `after` ends, if it begins now.
  double time_after(const Node& wait);
  double read(const Place& place) const { return slots[place.slot][place.element]; }
  void write(const Place& place, double x) { slots[place.slot].writable()[place.element] = x; }
  /// The guide's draw if there is one, else `own`.
  double guided(int site, double own) { return guide ? guide->draw(site, {}, {}, own) : own; }
  /// In (-1, 1) if the script has jitter, else 0.
  double wobble() { return script_.jitter != 0 ? 2 * jitter_.uniform() - 1 : 0; }

  std::vector<Value> slots;
  std::vector<Memory> memories;                    ///< one for each watch
  std::map<std::pair<int, int>, double> deposits;  ///< by tally and bin
  bool stopped = false;
  std::uint64_t work = 0;  ///< about one for each operation on a number, over all paths

  Random random;
  BrownianPath* brownian = nullptr;  ///< If there is one, it gives the Brownian increments.
  Guide* guide = nullptr;
  double most_work = std::numeric_limits<double>::infinity();
  double max_steps = 1e8;
  const std::atomic<bool>* interrupt = nullptr;

 private:
  enum class Flow { Next, Break, Continue, Return };

  Value compute(const Node& node);
  Value operand(const Node& node);
  void pass_turn(const Node& node, std::span<Value> operands, double pace);
  Value with_arguments(const Node& node);
  Value compare(const Node& node);
  Value index(const Node& node);
  Value draw(const Node& node, std::span<const Value> arguments, const Level* levels);
  Value recall(const Node& node);
  Value read_mean(const Node& node);
  Flow execute(const Node& node);
  Flow loop(const Node& node);
  void assign(const Node& node);
  void tally(const Node& node);

  const Script& script_;
  Random jitter_;
  bool is_undisturbed_ = false, is_supposing_ = false;
  double steps_ = 0, time_slack_ = 0;
  Vector* sides_ = nullptr;
  int standstills_ = 0;
  std::uint64_t moment_ = 0;                           ///< It numbers the outermost standstills.
  std::vector<std::pair<std::uint64_t, Value>> lets_;  ///< Each has the moment at which it had this value.
  Value returned_;
  std::vector<Value> stack_;     ///< arguments, and what comprehensions have yielded
  const Node* drawn_ = nullptr;  ///< the correlated input's call, and the levels of its elements
  const Level* levels_ = nullptr;
};

}  // namespace mcsim::reference
