name: Exponential growth, by leaps
parameters: {X0: 1000, rate: 1, T: 5}
state: {X: X0}
reactions:
  division: {equation: X -> 2 X, mass_action: rate}
time: {end: T}
outputs:
  X: {value: X, expect: X0*exp(rate*T)}
run: {method: tau_leap, paths: 2e4, seed: 42}
