// The steps of a reaction network. Every propensity is worked out afresh whenever one is needed.
#pragma once

#include "validation/reference/events.hpp"
#include "validation/reference/interpreter.hpp"
#include "validation/reference/population.hpp"

namespace mcsim::reference {

/// Times that are this close are one, for a network.
double network_slack(double t);

class NetworkStepper {
 public:
  NetworkStepper(const Script& script, Interpreter& interpreter, Population& population, EventRunner& events)
      : script_(script), network_(*script.network), in_(interpreter), population_(population), events_(events) {}

  /// Whether a path that stands at the interpreter's t has no step left.
  bool has_ended();
  /// With no guide, the firings under tau_leap are exact too.
  /// Chooses the next step, or takes the guide's, and gives its end. The state is still the one that holds until then.
  double plan();
  /// Makes that step's firings. Tells whether it counts in step_index.
  bool fire();

 private:
  double total_at(double t);
  double total_after(double t);
  double next_threshold(const std::vector<Threshold>& thresholds, double t);
  double next_event(double t);
  double next_turn(double from, double to);
  double follow_guide(double from, double limit);
  double exact_step(double from, double limit);
  double time_of_hazard(double from, double limit, double hazard);
  double langevin_step(double from, double limit);

  const Script& script_;
  const Network& network_;
  Interpreter& in_;
  Population& population_;
  EventRunner& events_;
  Vector propensities_, firings_;
  bool is_spent_ = false;  ///< a path with no end has waited for a firing that never comes
};

}  // namespace mcsim::reference
