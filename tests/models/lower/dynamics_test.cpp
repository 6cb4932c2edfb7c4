#include <numbers>

#include "tests/models/lower/support.hpp"

namespace mcsim::testing {

TEST_CASE("the grid holds the regular points and the named times", "[lower]") {
  const auto steps_and_time = [](const std::string& time) {
    return value_of("[n, total, t, last]",
                    "state: {n: 0, total: 0, last: 0}\nstep: n += 1; total += dt; last = dt\ntime: " + time);
  };
  check_near(steps_and_time("{end: 0.3, dt: 0.1}"), {3, 0.3, 0.3, 0.1});
  check_near(steps_and_time("{end: 1, dt: 0.3}"), {4, 1, 1, 0.1});
  check_near(steps_and_time("{start: 2, end: 3, steps: 2, points: [2.25, 2.5, 2.9]}"), {4, 1, 3, 0.1});
  check_near(steps_and_time("{steps: 4, dt: 0.5}"), {4, 2, 2, 0.5});
  check_near(steps_and_time("{steps: 7}"), {7, 7, 7, 1});
  CHECK(value_of("first_time(t >= 0.9, -1)", "state: {x: 0}\nstep: x += 1\ntime: {end: 3, dt: 0.3}") == Values{0.9});
}

TEST_CASE("path functions see the start and each step's end", "[lower]") {
  // x is 0, 3, 4, 3, 0.
  const std::string arch =
      "state: {x: 0}\nstep: x = (t + 1)*(3 - t)\ntime: {steps: 4}\nfunctions: {then(s): 'at(x, s)'}";
  CHECK(value_of("[path_max(x), path_min(x - 1), path_mean(x), integral(x), ever(x == 4), ever(x > 4)]", arch) ==
        Values{4, -1, 2.5, 10, 1, 0});
  CHECK(value_of("[first_time(x > 3, -1), first_time(x > 9, -1), path_max(path_max(x) - x)]", arch) ==
        Values{2, -1, 4});
  CHECK(value_of("[then(i) for i in range(5)]", arch) == Values{0, 3, 4, 3, 0});
  CHECK(value_of("sum(at(x, i/20*4 // 1) for i in range(20))", arch) == Values{50});
  CHECK(value_of("path_max([x, -x])", arch) == Values{4, 0});
  check_near(value_of("integral(x)", "state: {x: 0}\nsde: {dx: dt}\ntime: {end: 2, steps: 2}"), {2});
}

TEST_CASE("a path function follows only what is fixed along the path, and fails only if it is read", "[lower]") {
  const std::string model =
      "inputs: {u: 'uniform(2, 2)'}\nstate: {x: 0}\nstep: x += 1\ntime: {steps: 3}\n"
      "functions: {hit(b): 'first_time(x >= b, 0)', twice(c): hit(c + 1)}\n";
  CHECK(value_of("[hit(u), twice(u), ever(log(-u) < x) if u < 0 else 7]", model) == Values{2, 3, 7});
  check_fault(model + "outputs: {y: ever(log(-u) < x) if u > 0 else 7}", "a comparison met");
  check_fault(model + "outputs: {y: {value: hit(t), at: [1, 2]}}", "cannot follow it");
  check_fault(model + "outputs: {y: hit(x)}", "cannot follow it");
}

TEST_CASE("a jump crosses a barrier even if an event undoes it", "[lower]") {
  CHECK(value_of("crossed_below(X, 0)",
                 "state: {X: 1}\nnoise: {dN: {rate: 100}}\nsde: {dX: -2*dN}\n"
                 "events: [{when: X < 0, do: X = 1}]\ntime: {steps: 1, watch: always}") == Values{1});
}

TEST_CASE("a let keeps its own names inside an equation's comprehension", "[lower]") {
  CHECK(value_of("X",
                 "parameters: {k: 5}\nlet: {drift: k*dt}\nstate: {X: [0, 0]}\nsde: {dX: '[drift for k in "
                 "range(2)]'}\ntime: {steps: 1}\nrun: {method: euler}") == Values{5, 5});
}

TEST_CASE("a series is in the order written, and a stopped path keeps its state", "[lower]") {
  CHECK(columns_of(R"(
state: {x: 0}
step: |
  x += 1
  if x == 3: stop
  x += 0
outputs:
  series: {value: "[x, path_mean(x)]", at: [2, 0, 10, 3]}
  late: at(x, 50)
  end: t
)") == Values{2, 0, 3, 3, 1.5, 0, 2, 2, 3, 3});
}

TEST_CASE("events fire when they turn true, at their times, and in file order", "[lower]") {
  CHECK(value_of("[resets, doses, log_, at_start, t]", R"(
state: {x: 0, resets: 0, doses: 0, log_: 0, at_start: 0}
step: x += dt
events:
  - {when: x >= 2, do: x = 0; resets += 1}
  - {every: 2.5, from: 0, do: doses += 1}
  - {at: [0.75, 99], do: log_ = 10*log_ + 1}
  - {at: [0.75], do: log_ = 10*log_ + 2}
  - {when: x < 100, do: at_start += 1}
  - {when: resets == 3, do: stop}
time: {end: 10, dt: 1}
)") == Values{3, 3, 12, 1, 6});
  CHECK(value_of("[n, t]",
                 "state: {n: 0}\nevents:\n  - {every: 3, do: n += 1}\n  - {when: n == 4, do: stop}\ntime: {dt: 0.5}") ==
        Values{4, 12});
  // The dose is instant, so it adds nothing to the area before it.
  check_near(
      value_of("integral(x)", "state: {x: 0}\nsde: {dx: 0}\nevents: [{at: [1], do: x = 5}]\ntime: {end: 2, steps: 2}"),
      {5});
}

TEST_CASE("equations update together, and may be split by lets and sums", "[lower]") {
  CHECK(
      value_of("[x, y]", "state: {x: 1, y: 2}\nsde: {dx: y*dt, dy: -(x*dt)}\ntime: {steps: 1}\nrun: {refine: false}") ==
      Values{3, 1});
  const std::string model = R"(
parameters: {sigma: [1, 2, 3]}
state: {v: zeros(3), total: 0}
noise: {dW: {size: 3, correlation: 0.5}}
let: {move: 2*dt + sigma*dW}
sde: {dv: move, dtotal: sum(move)}
time: {end: 1, steps: 3}
)";
  for (const char* method : {"euler", "milstein", "weak2"}) {
    check_near(value_of("sum(v) - total", model + "run: {method: " + method + "}"), {0});
  }
}

TEST_CASE("correlated increments and inputs have their covariance", "[lower][stat]") {
  const std::string size = GENERATE("3", "20");
  const Estimate product =
      estimate_of("state: {x: zeros(" + size + ")}\nnoise: {dW: {size: " + size + R"(, correlation: 0.4}}
sde: {dx: dW}
time: {end: 2, steps: 2}
outputs:
  y: x[1]*x[len(x) - 1]
)",
                  200000);
  CHECK(is_consistent(product, 0.8));
  CHECK_FALSE(is_consistent(product, 0.84));
}

TEST_CASE("Spearman's rho is met under both copulas", "[lower][stat]") {
  for (const std::string copula : {"", ", copula: t, df: 2"}) {
    const Estimate rho =
        estimate_of("inputs: {a: uniform(), b: uniform()}\ncorrelation: [{of: [a, b], matrix: 0.6, measure: spearman" +
                        copula + "}]\noutputs: {y: 12*(a - 0.5)*(b - 0.5)}",
                    400000);
    CHECK(is_consistent(rho, 0.6));
    CHECK_FALSE(is_consistent(rho, 6 / std::numbers::pi * std::asin(0.3)));  // as if 0.6 were the Gaussian parameter
  }
}

TEST_CASE("jumps come one by one", "[lower][stat]") {
  // Each jump doubles x, so its mean is exp(rate); all at once they would give 1 + rate.
  const Estimate x = estimate_of(
      "state: {x: 1}\nnoise: {dN: {rate: 1.5}}\nsde: {dx: x*dN}\ntime: {steps: 1}\noutputs: {y: x}", 200000);
  CHECK(is_consistent(x, std::exp(1.5)));
  CHECK_FALSE(is_consistent(x, 2.5));
}

TEST_CASE("a newcomer's first tries are refused with the form that works") {
  const std::string walk = "state: {x: 0, due: 2}\nstep: |\n  gain = 1\n  x += gain\ntime: {steps: 5}\n";
  check_fault(walk + "outputs: {y: gain}", "give it a starting value under state");
  check_fault(walk + "events: [{at: due, do: x = 0}]\noutputs: {y: x}", "when: t >= due");
  check_fault(walk + "outputs: {y: first_time(x > 2)}", "first_time(condition, if_never)");
}

TEST_CASE("faults in the dynamics are named", "[lower]") {
  const std::string end = "\ntime: {steps: 2}\noutputs: {y: x}";
  check_fault("state: {x: 0}\nsde: {dx: sqrt(dt)*dW}" + end, "linear in dt");
  check_fault("state: {x: 0}\nsde: {dx: normal()*dt}" + end, "random draw");
  check_fault("state: {x: 0}\nsde: {dx: dB}" + end, "declared under noise");
  check_fault("state: {x: zeros(2)}\nsde: {dx: dW}" + end, "one increment for the whole vector");
  check_fault("state: {x: 0, W: 0}\nsde: {dx: dW, dW: dt}" + end, "differential of the state W");
  check_fault("parameters: {dt: 0.1}\nstate: {x: 0}\nsde: {dx: dt}" + end, "dt is a parameter");
  check_fault("parameters: {dt: 0.3}\nstate: {x: 0}\nstep: x += dt\ntime: {end: 1, dt: dt}\noutputs: {y: x}",
              "not every step");
  check_fault("state: {x: 0}\nstep: |\n  for x in range(3): pass" + end, "cannot count a loop");
  check_fault("state: {x: 0}\nstep: |\n  for i in range(3): x += 1\n  x = i" + end, "'i' may be read before it is set");
  check_fault("parameters: {a: 1}\nstate: {x: 0}\nstep: a = 2" + end, "'a' is a parameter");
  check_fault("state: {x: 0}\nstep: |\n  if x > 0: a = 1\n  x = a" + end, "'a' may be read before it is set");
  check_fault("state: {x: 0}\nstep: x = path_max(x)" + end, "only an output");
  check_fault("state: {x: 0}\nstep: x += 1\noutputs: {y: x}", "would never end");
  check_fault("state: {x: 0}\nstep: x += 1\ntime: {steps: 2}\noutputs: {y: 'at(x, 0.5)'}", "time is discrete");
  check_fault("state: {x: 0}\nstep: x += 1\ntime: {steps: 2}\noutputs: {y: 'at(x, 3)'}", "outside the path");
  check_fault("state: {x: 0}\nstep: |\n  if x < 0: stop\noutputs: {y: x}\nrun: {max_steps: 100}", "max_steps");
  check_fault("state: {x: 0, v: 1}\nsde: {dx: sqrt(abs(v))*dW1, dv: dW2}\nrun: {method: milstein}" + end,
              "commutative");
  CHECK(fault_of("state: {x: 1}\nsde: {dx: x*dW1 + 2*x*dW2}\nrun: {method: milstein}" + end) == "no fault");
  CHECK(fault_of("state: {x: 0}\nstep: |\n  x += 1\n  if x == 100: stop\noutputs: {y: x}\nrun: {max_steps: 100}") ==
        "no fault");
}

TEST_CASE("a step of growth is Euler's for the logarithm, however the factor X is written") {
  const auto stepped = [](const std::string& start, const std::string& equation) {
    return columns_of("state: {X: " + start + ", B: 0}\nlet: {crowd: X*X/10}\nsde: {dB: dW1, dX: '" + equation +
                      "'}\ntime: {end: 0.5, steps: 1}\noutputs: {x: X, w: B}");
  };
  for (const char* drift : {"X*(1 - X/10)", "(1 - X/10)*X", "(X - X**2/10)", "(X - (2*X)**2/40)", "(X - crowd)",
                            "-(X/10 - 1)*X", "(X - X*X/10 if t < 9 else 0)", "X/(1/(1 - X/10))"}) {
    CAPTURE(drift);
    const Values found = stepped("4", std::string(drift) + "*dt + 0.3*X*dW1");
    check_near({found[0]}, {4 * std::exp((0.6 - 0.045) * 0.5 + 0.3 * found[1])});
  }
  CHECK(stepped("0", "X*log(10/X)*dt + 0.3*X*dW1")[0] == 0);
}

}  // namespace mcsim::testing
