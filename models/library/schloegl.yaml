name: Schloegl's model
description: An autocatalytic reaction whose count settles near either of two stable levels
# Schloegl (1972), with the rates of Gillespie (1992), "Markov Processes". The levels are near 85 and 565, and the mean
# lies between them, where few paths are.
parameters:
  X0: 250    # molecules at the start, near the ridge between the levels
  A: 1e5     # molecules of the buffered species that the autocatalysis uses
  B: 2e5     # molecules of the buffered species that turns into X
  c1: 3e-7   # autocatalysis, for each A and pair of X
  c2: 1e-4   # its reverse, for each triple of X
  c3: 1e-3   # inflow, for each B
  c4: 3.5    # outflow, for each X
  T: 4       # end time
state: {X: X0}
# Mass action counts the ways to choose the reactants: X(X - 1)/2 pairs, and X(X - 1)(X - 2)/6 triples.
reactions:
  autocatalysis: {equation: 2 X -> 3 X, mass_action: c1*A}
  reverse: {equation: 3 X -> 2 X, mass_action: c2}
  inflow: {equation: 0 -> X, mass_action: c3*B}
  outflow: {equation: X -> 0, mass_action: c4}
time: {end: T}
outputs:
  X: {value: X, histogram: {range: [0, 800], bins: 20}}
  above_start: X > X0
run: {paths: 1e4}
