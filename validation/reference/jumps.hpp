// The times of an sde's jumps, and of the firings beside it.
// A process jumps when the integral of its rate reaches an exponential draw.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "validation/reference/interpreter.hpp"
#include "validation/reference/population.hpp"

namespace mcsim::reference {

struct Jump {
  std::size_t process = 0, element = 0;
};

class JumpClocks {
 public:
  /// The clocks serve one path.
  JumpClocks(const Sde& sde, Interpreter& interpreter) : sde_(sde), in_(interpreter) {}

  /// Reads the rates, and gives the time to the next jump if they stay as they are. It also gives each process's slot
  /// its shape.
  double wait();
  /// Lets this much time pass at those rates, and gives the jump that ends it, which is the guide's if there is one.
  std::optional<Jump> pass(double length);

 private:
  struct Clock {
    Jump jump;
    double hazard_left = 0, rate = 0;
  };

  const Sde& sde_;
  Interpreter& in_;
  std::vector<Clock> clocks_;
};

/// Serves all the reactions of one path, as JumpClocks serves its jumps.
class FiringClock {
 public:
  FiringClock(const Network& network, Interpreter& interpreter, Population& population)
      : network_(network), in_(interpreter), population_(population), hazard_left_(interpreter.random.exponential()) {}

  double wait();
  /// Gives how often each channel fires at the end of that time, or nothing if none does.
  std::optional<Vector> pass(double length);

 private:
  const Network& network_;
  Interpreter& in_;
  Population& population_;
  Vector propensities_;
  double hazard_left_, total_ = 0;
};

}  // namespace mcsim::reference
