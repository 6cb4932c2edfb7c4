#include "tests/models/lower/support.hpp"

namespace mcsim::testing {
namespace {

/// Each of these makes time pass in its own way, and leaves x and y to the events.
const std::vector<std::string> kContinuousDynamics = {
    "time: {end: 4}\n",
    "sde: {dz: dW}\ntime: {end: 4}\n",
    "sde: {dz: dt}\ntime: {end: 4, steps: 3}\n",
    "step: z += dt\ntime: {end: 4, steps: 5}\n",
    "reactions: {r: {equation: 0 -> z, mass_action: 2}}\ntime: {end: 4}\n",
    "reactions: {r: {equation: 0 -> z, mass_action: 500}}\ntime: {end: 4}\nrun: {method: tau_leap}\n"};

std::string with_events(const std::string& events, const std::string& outputs, const std::string& dynamics) {
  return "state: {x: 0, y: 0, z: 0}\nevents: [" + events + "]\noutputs: {" + outputs + "}\n" + dynamics;
}

void check_events(const std::string& events, const std::string& outputs, const Values& expected) {
  for (const std::string& dynamics : kContinuousDynamics) {
    CAPTURE(events, dynamics);
    check_near(columns_of(with_events(events, outputs, dynamics)), expected, 1e-7);
  }
}

}  // namespace

TEST_CASE("a delayed event runs at its time, with the values that it kept", "[lower][events]") {
  check_events("{when: t >= 0.7, delay: 1.1, keep: {s: t}, do: x = t; y = s}", "x: x, y: y", {1.8, 0.7});
  check_events("{at: [0.1], delay: 0.2, do: x += 1}, {at: [0, 1], delay: 3, do: y += 1}",
               "x: {value: x, at: [0.29, 0.3]}, y: y", {0, 1, 2});
  check_events("{every: 0.01, delay: 3, keep: {s: t}, do: x += 1; y = s}", "x: x, y: y", {100, 1});
  check_events("{at: [1], delay: 1, keep: {v: t*range(20), m: '[[1, 2], [t, 4]]'}, do: 'x = sum(v); y = m[1, 0]'}",
               "x: x, y: y", {190, 1});
  // Those that are set off later overtake, and those that are due together keep their order.
  check_events("{at: [1, 2, 3], delay: 5 - 1.5*t, keep: {s: t}, do: x = 10*x + s}", "x: x", {32});
  check_events("{at: [1, 2, 3], delay: 3.5 - t, keep: {s: t}, do: x = 10*x + s}", "x: x", {123});
  check_events("{when: y == 0, delay: 0.1, do: y = 1}, {when: y == 1, do: y = 0; x += 1}", "x: {value: x, at: [1, 4]}",
               {10, 40});
}

TEST_CASE("a cancellable event is dropped when its condition turns false", "[lower][events]") {
  const std::string pulses = "{at: [0.5, 2], do: y = 1}, {at: [1], do: y = 0}, ";
  check_events(pulses + "{when: y == 1, delay: 1.7, cancellable: true, do: x += t}", "x: x", {3.7});
  check_events(pulses + "{when: y == 1, delay: 1.7, do: x += t}", "x: x", {5.9});
  check_events("{when: t <= 1, delay: 1.01, cancellable: true, do: x = 1}", "x: {value: x, at: [1, 4]}", {0, 0});
  check_events(
      "{when: t >= 1 and y == 0, priority: 1, cancellable: true, do: x = 1}, "
      "{when: t >= 1 and x == 0, priority: 2, cancellable: true, do: y = 1}",
      "x: x, y: y", {0, 1});
}

TEST_CASE("events fire by priority, and then in the order in which they became due", "[lower][events]") {
  check_events(
      "{at: [1], do: x = 10*x + 1}, {at: [1], priority: -5, do: x = 10*x + 2}, "
      "{at: [1], priority: 3, do: x = 10*x + 3}",
      "x: x", {321});
  check_events(
      "{at: [1], priority: 9, do: y = 5}, {at: [1], priority: 2, do: x = 10*x + 1}, "
      "{at: [1], priority: y, do: x = 10*x + 2}",
      "x: x", {21});
  check_events("{when: y == 1, do: x = 10*x + 1}, {at: [1], do: y = 1}, {at: [0.5], delay: 0.5, do: x = 10*x + 2}",
               "x: x", {21});
  // The last event is set off three times before its turn comes.
  check_events(
      "{when: y == 0 and x < 3, priority: 2, do: y = 1}, {when: y == 1, priority: 2, do: y = 0; x += 1}, "
      "{when: y == 1, priority: 1, keep: {s: x}, do: x = 10*x + s}",
      "x: x", {3012});
}

TEST_CASE("skip_start counts a condition as true before the start", "[lower][events]") {
  check_events("{when: y == 0, skip_start: true, do: x += t + 1}, {at: [1], do: y = 1}, {at: [2], do: y = 0}", "x: x",
               {3});
  check_events("{when: t > 0, skip_start: true, do: x += 1; y = t}", "x: {value: x, at: [0, 4]}, y: y", {0, 1, 0});
  check_events("{when: t > 1, delay: 0, do: x += 1; y = t}", "x: {value: x, at: [1, 4]}, y: y", {0, 1, 1});
}

TEST_CASE("a pending event waits for the next date, and a path with no end waits for it", "[lower][events]") {
  const std::string events = "{at: [1], delay: 1.7, do: x = 10*x + t}, {at: [2], delay: 0.2, do: x = 10*x + 1}";
  for (const char* dynamics : {"time: {steps: 5}", "step: z += 1\ntime: {end: 5, steps: 5}"})
    check_near(columns_of(with_events(events, "x: x", dynamics)), {13});
  check_near(columns_of(with_events(events, "x: x, t: t", "reactions: {r: {equation: z -> 0, mass_action: 1}}")),
             {12.7, 2.7});
}

TEST_CASE("beside reactions, a condition that computes with t fires on time", "[lower][events]") {
  const auto check = [](const std::string& when, const Values& count_and_last_time) {
    for (const char* rate : {"0", "20"}) {
      CAPTURE(when, rate);
      const std::string dynamics =
          std::string("time: {end: 10}\nreactions: {r: {equation: 0 -> z, mass_action: ") + rate + "}}";
      check_near(columns_of(with_events("{when: " + when + ", do: x += 1; y = t}", "x: x, y: y", dynamics)),
                 count_and_last_time);
    }
  };
  check("t - y >= 2.5", {4, 10});
  check("t % 3 < 1", {4, 9});
  check("floor(t) == 3", {1, 3});
  check("t^2 > 2 and z >= 0", {1, std::sqrt(2)});
  check("sin(t) > 0.5", {2, 13 * std::asin(0.5)});
  check("abs(t - 7) < 1e-6", {1, 7 - 1e-6});
  check("t*(10 - t) >= 21", {1, 3});
  const std::string dead = "reactions: {r: {equation: z -> 0, mass_action: 1}}";
  check_near(columns_of(with_events("{when: 2*t >= 7, do: x = 1}", "x: x, t: t", dead)), {1, 3.5});
  check_fault(with_events("{when: t - t > 0, do: x = 1}", "x: x", dead + "\ntime: {start: 1, end: 2}"),
              "cannot be found");
}

TEST_CASE("ties and delays are drawn fairly, and only a tie that can happen draws", "[lower][events][stat]") {
  const std::string tied = "{at: [1], priority: 1, do: x = 1}, {at: [1], priority: 1, do: x = 2}, ";
  const std::string three = with_events(tied + "{at: [1], priority: y + 1, do: x = 4}", "x: x", "time: {end: 2}");
  CHECK(is_consistent(estimate_of(three, 4000), 7.0 / 3));
  const std::string distinct = "{at: [1], priority: 1, do: x = 1}, {at: [1], priority: -1, do: x = 2}";
  CHECK(lower(read_model_text(with_events(distinct, "x: x", "time: {end: 2}"))).program.sites.empty());
  // This is the queue M/G/infinity, whose departures have the mean 5 times the integral of the delay's cdf.
  const std::string queue = with_events("{when: z > 0, do: z = 0}, {when: z > 0, delay: 'uniform(0, 2)', do: x += 1}",
                                        "x: x", "reactions: {r: {equation: 0 -> z, mass_action: 5}}\ntime: {end: 4}");
  CHECK(is_consistent(estimate_of(queue, 4000), 15));
}

TEST_CASE("faults in queued events are named", "[lower][events]") {
  const auto check = [](const std::string& events, const std::string& words, const std::string& more = "") {
    check_fault(with_events(events, "x: x", "time: {end: 4}\n" + more), words);
  };
  check("{every: 0.5, delay: 9, do: x = 1}", "raise run.max_pending", "run: {max_pending: 7}");
  check("{every: 0.5, delay: 9, do: x = 1}", "no fault", "run: {max_pending: 8}");
  check("{at: [1], delay: x - 1, do: x = 1}", "delay must be at least 0");
  check("{at: [1], priority: x/y, do: x = 1}", "priority is not a number");
  check("{at: [1], keep: {y: y}, do: x = y}", "'y' is already a state variable");
  check("{at: [1], keep: {s: y}, do: s = 2; x = s}", "'s' is a kept value");
  check("{at: [1], cancellable: true, do: x = 1}", "'cancellable' needs 'when'");
  check("{when: x == 0, priority: 1, do: x = 1}, {when: x == 1, do: x = 0}", "keep setting each other off");
  check("{at: [1], delay: 1, do: x = 1}", "cannot stand beside decisions",
        "decisions: {d: {at: [2], do: x = 2, maximize: x}}");
}

}  // namespace mcsim::testing
