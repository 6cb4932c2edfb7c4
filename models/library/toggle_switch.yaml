name: Genetic toggle switch
description: Two proteins that repress each other's genes, so that one of them prevails
# Gardner, Cantor and Collins (2000), with counts for concentrations. Time is in lifetimes of a protein.
parameters:
  alpha_u: 30   # molecules of U made in a unit of time, with no repression
  alpha_v: 30   # the same for V
  K: 10         # molecules of repressor that halve the production
  n: 2          # Hill coefficient; the switch needs more than 1
  U0: 0         # molecules of U at the start
  V0: 0         # molecules of V at the start
  T: 20         # end time
functions:
  unrepressed(repressor): 1/(1 + (repressor/K)^n)
state: {U: U0, V: V0}
reactions:
  make_u: {equation: 0 -> U, propensity: alpha_u*unrepressed(V)}
  make_v: {equation: 0 -> V, propensity: alpha_v*unrepressed(U)}
  lose_u: {equation: U -> 0, mass_action: 1}
  lose_v: {equation: V -> 0, mass_action: 1}
time: {end: T}
outputs:
  U: U
  V: V
  u_prevails: U > V
run: {paths: 1e5}
