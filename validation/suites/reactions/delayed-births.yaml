name: Molecules that appear some time after they are begun, and then decay
# Each count is Poisson. Its mean is the integral of 10 P(delay < s) exp(-(t - s)/2) over s from 0 to t.
state: {A: 0, B: 0}
reactions:
  begin_A: {equation: 0 -> A, mass_action: 10, delay: 2}
  begin_B: {equation: 0 -> B, mass_action: 10, delay: "gamma(shape=2.5, scale=0.8)"}
  decay_A: {equation: A -> 0, mass_action: 0.5}
  decay_B: {equation: B -> 0, mass_action: 0.5}
time: {end: 5}
outputs:
  A: {value: A, at: [1.9, 3, 5], expect: [0, -20*expm1(-0.5), -20*expm1(-1.5)]}
  B: {value: B, expect: {mean: 14.637057, sd: sqrt(14.637057)}}
  begun: {value: firings(begin_B), expect: {mean: 50, sd: sqrt(50)}}
run: {paths: 1e6}
