# Robertson's network, with each rate constant uncertain.
parameters: {spread: 0.2}
inputs:
  factor: exp(spread*normal(zeros(3), 1))
state: {A: 1, B: 0, C: 0}
reactions:
  slow: {equation: A -> B, mass_action: "0.04*factor[0]"}
  fast: {equation: 2 B -> B + C, mass_action: "6e7*factor[1]"}
  back: {equation: B + C -> A + C, mass_action: "1e4*factor[2]"}
time: {end: 1e5}
outputs: {A: A, B: B, C: C}
run: {method: ode, paths: 1e4, seed: 1}
