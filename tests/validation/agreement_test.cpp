// The engine and the reference agree on the whole language, and rounding alone raises no alarm.
#include "tests/validation/support.hpp"

namespace mcsim::validation {
namespace {

void require_agreement(const std::string& text) {
  const Checks checks = validate(read_model_text(text), quick_options(4000, 2e6));
  INFO(text << shown(checks));
  CHECK(!any_failed(checks));
  CHECK(verdict_on(checks, "paths") == Verdict::Passed);
}

}  // namespace

TEST_CASE("the engine and the reference agree on functions, vectors and statements") {
  require_agreement(R"yaml(
parameters: {M: [[1, 2], [3, 5], [-1, 0.5]]}
tables:
  curve: {x: [-1, 0, 0.5, 2], y: [3, 1, 1.5, 4], interpolate: cubic}
  sheet: {x: [-1, 1], y: [0, 1, 2], z: [[0, 2, 3], [10, 20, 5]]}
functions:
  digits(n, base): |
    count = 0
    while n >= 1:
      n //= base
      count += 1
    return count
inputs:
  x: normal()
  u: uniform()
  v: normal([0, 1, 2], 1)
  k: randint(0, 2)
state: {A: M, s: zeros(3)}
step: |
  for i in range(2, -1, -1):
    if i == k: continue
    s[i] += x
    A[i, 1] -= s[i]
  A[randint(0, 2)] *= 2
  for row in M:
    if row[0] > 2: break
    s += row[1]
time: {steps: 2}
outputs:
  one: "[exp(x), expm1(x), log(u), log(u, 3), log1p(u), log10(u), log2(u), sqrt(u), cbrt(x), pow(u, x), sin(x), cos(x)]"
  two: "[tan(x), asin(u), acos(u), atan(x), atan2(x, u), sinh(x), cosh(x), tanh(x), erf(x), erfc(x), lgamma(u)]"
  three: "[norm_cdf(x), norm_ppf(u), abs(x), sign(x), floor(x), ceil(x), round(x), clamp(x, -1, u), hypot(x, u)]"
  four: "[x // u, x % -u, 0 < x < u, not x > 0, x > 0 or u, curve(x), sheet(x, 2*u), digits(100*u, 3)]"
  reduced: "[sum(A), prod(v), mean(A), min(v), max(A), argmin(v), argmax(v), any(v > 2), all(v > 0), norm(v)]"
  vectors: cross(v, s) + normalize(v) + sort(v) + cumsum(v) + A @ [x, u] + linspace(0, u, 3) + dot(v, s)
  row: (A * [x, u])[k] + v @ M
  compound: sum(exponential(mean=i + 1) for i in range(poisson(2)) if i != 1)
  spread: sum(cumsum(v)*2 if x > 0 else 1) + ([i*u for i in range(len(s))] if u < 0.5 else 0)[2]
  conditional: {value: v, given: x > 0}
)yaml");
}

TEST_CASE("the engine and the reference agree on copulas and truncation") {
  require_agreement(R"yaml(
inputs:
  a: pert(1, 2, 6)
  b: poisson(4, lower=2)
  c: gamma(shape=2, scale=3, upper=5)
  d: lognormal(p5=1, p95=3)
  e: student_t(9)
  f: categorical([1, 2, 3], values=[5, 0, 2])
correlation:
  - [a, b, 0.7]
  - [f, b, -0.5]
  - {of: [c, d, e], matrix: [[1, 0.5, 0], [0.5, 1, -0.4], [0, -0.4, 1]], copula: t, df: 3, measure: spearman}
outputs:
  each: "[a, b, c, d, e, f]"
  mixed: "[a - b, b + f, c*d, d*e, abs(e)*c]"
)yaml");
}

TEST_CASE("the engine and the reference agree on measures, Archimedean copulas, vectors and repairs") {
  require_agreement(R"yaml(
inputs:
  a: lognormal(mean=1, sd=0.7)
  b: poisson(0.8)
  c: bernoulli([0.2, 0.4])
  u: uniform(0, [1, 2, 3])
  v: uniform(0, [1, 1])
  w: normal(a, [1, 2, 1])
  x: normal([0, 0, 0], 1)
correlation:
  - {of: [a, b], matrix: 0.6, measure: pearson, copula: t, df: 5}
  - {of: [c], matrix: 0.4, measure: kendall, copula: frank}
  - {of: [u], matrix: 0.5, copula: gumbel}
  - {of: [v], matrix: -0.4, copula: clayton}
  - {of: [w], matrix: 0.3, copula: clayton}
  - {of: [x], matrix: [[1, 1, 0], [1, 1, 1], [0, 1, 1]], repair: true}
outputs:
  mixed: "[a*b, c[0]*c[1], min(u), max(v), min(w), x[0]*x[1], x[0]*x[2]]"
)yaml");
}

TEST_CASE("the engine and the reference agree on schemes, jumps, events and path functions") {
  const std::string text = R"yaml(
parameters: {sigma: [0.2, 0.4], levels: [0.8, 0.9]}
functions:
  knocked(i, level): crossed_below(S[i], level)
let:
  total: sum(S)
  worst: path_min(total)
state: {S: [1, 1], y: 0, n: 0}
noise:
  dW: {size: 2, correlation: 0.4}
  dN: {rate: 1 + t}
  dM: {size: 2, rate: [1, 2]}
sde:
  dS: S*(0.1*t*dt + sigma*dW) + 0.1*S*dM
  dy: -y*dt + (1 + t)*sqrt(1 + y^2)*0.3*dWy + normal(0, 0.1 + 0.1*abs(y))*dN
step: n += step_index*dt + t
events:
  - {when: y > 0.2, do: "y = uniform(-0.1, 0.1)"}
  - {every: 0.35, from: 0.5, do: S *= 0.99}
  - {at: [0.5, 0.77], do: n += dt}
  - {when: total > 3, do: stop}
time: {start: 0.5, end: 1.55, dt: 0.1, points: [0.61], watch: always}
outputs:
  series: {value: y + normal() + t, at: [1.2, 0.5, 0.93], given: total > 1.9}
  sums: integral(S) + path_mean(S) + at(S, 1.01) + worst + n
  nested: path_max(path_max(y) - y)
  times: first_time(total > 2.2, 9) + ever(y < -0.2) + t + step_index
  barriers: "[knocked(i, levels[i]) for i in range(len(S))]"
  above: crossed_above(S, 1.2 + 0.1*t)
)yaml";
  for (const char* method : {"euler", "milstein", "weak2"}) require_agreement(text + "run: {method: " + method + "}");
}

TEST_CASE("the engine and the reference agree on switches in t, deadlines and Stratonovich terms") {
  require_agreement(R"yaml(
tables: {vol: {x: [0, 0.33, 0.36], y: [0.2, 0.8, 0.3], interpolate: previous}}
functions:
  is_on(time): time % 0.3 < 0.05
state: {x: 1, y: 0, due: 0.25, rings: 0, marks: 0}
noise:
  dW: {calculus: stratonovich}
  dN: {rate: 1 + 2*(t > 0.55)}
sde:
  dx: vol(t)*x*dW + 0.1*x*dW2
  dy: (is_on(t) + sin(9*t) + floor(4*t))*dt + t*dN
step: marks += (t % 0.3 == 0) + (t >= 0.7) + ceil(10*t)
events:
  - {when: t >= due, do: "rings += y; due = t + uniform(0.1, 0.3)"}
  - {when: t == 0.42, do: x *= 2}
  - {when: t > 0.6, do: rings += t}
time: {end: 1, steps: 10, watch: dates}
outputs:
  states: "[x, y, rings, marks]"
  followed: "[integral(y*(t < 0.77)), path_mean(y), path_max(y - 3*t), at(x, 0.5)]"
)yaml");
  require_agreement(R"yaml(
state: {x: 0, due: 0.13}
step: x += dt + normal(0, sqrt(dt))
events:
  - {when: t >= due, do: "x /= 2; due += 0.31"}
time: {end: 1, steps: 4}
outputs:
  followed: "[x, integral(x), path_mean(x), path_max(x), at(x, 0.6)]"
)yaml");
}

TEST_CASE("the engine and the reference agree on a path that stops between two dates") {
  require_agreement(R"yaml(
inputs: {last: "uniform(0.3, 0.9)"}
state: {x: 1}
sde: {dx: 0.1*dW}
events:
  - {when: t >= last, do: stop}
time: {end: 1, steps: 4}
outputs:
  followed: "[t, step_index, path_mean(x), integral(x)]"
)yaml");
}

TEST_CASE("the engine and the reference agree on expressions in t between firings") {
  require_agreement(R"yaml(
tables: {peak: {x: [0, 1, 1.002], y: [0, 1, 0], interpolate: previous}}
state: {up: 3}
reactions:
  fail: {equation: up -> 0, mass_action: 1}
time: {end: 2}
outputs:
  followed: "[path_max(up*sin(3*t)), path_min(up + t % 0.7), first_time(up < 2*sin(4*t), 9), integral(up*peak(t))]"
)yaml");
}

TEST_CASE("chaos, cancellation and ties raise no alarm") {
  require_agreement(R"yaml(
functions:
  scrambled(z): |
    for i in range(200):
      z = sin(3.1*z) + 0.9*cos(5*z + 1)
    return z
inputs: {u: uniform(), k: "randint(1, 9)"}
state: {x: 0.3, y: u, late: 0}
step: |
  x = 3.9*x - 3.9*x*x
  y = 3.9*y - 3.9*y*y
  if 0.1*k + 0.2 > (k + 2)/10: late += normal()
time: {steps: 100}
outputs:
  fixed: x
  random: y
  within: scrambled(u)
  nothing: exp(log(u)) - u
  tie: 0.1*k - k/10 == 0
  atoms: 0.1*k + 0.7
  late: late
)yaml");
}

TEST_CASE("the engine and the reference agree on failures, maps and paths too long to replay whole") {
  require_agreement(R"yaml(
state: {r: [0, 0], w: 1}
tallies:
  map: {range: [[-1, 1], [0, 2]], bins: [3, 2]}
  clock: {range: [0, 1], bins: 10}
  uneven: {edges: [-2, 0, 0.1, 1]}
  box: {edges: [[-1, 0, 2], [-2, -1, 0.5, 1], [0, 0.25, 1]]}
step: |
  r += unit_vector(2)
  w *= sqrt(uniform(-0.05, 1))
  tally(map, r, w)
  tally(clock, t)
  tally(uneven, r[0])
  tally(box, [r[0], r[1], t], w)
  if norm(r) > 2: stop
time: {dt: 0.1}
outputs: {w: w}
run: {on_failure: skip}
)yaml");
  const Model endless = read_model_text("state: {x: 0}\nstep: x += normal()\ntime: {steps: 1e8}\noutputs: {x: x}");
  CHECK(check_same_draws(endless, endless).verdict == Verdict::Passed);
}

}  // namespace mcsim::validation
