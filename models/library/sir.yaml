name: SIR epidemic
description: An epidemic among susceptible, infectious and recovered people, one infection or recovery at a time
# Kermack and McKendrick (1927), as the Markov process of Bartlett (1949). Time is in days.
parameters:
  N: 1000      # people
  I0: 5        # infectious at the start
  beta: 0.3    # infections a day by one case, while everyone else is susceptible
  gamma: 0.1   # recoveries a day for each case; R0 is beta/gamma
  T: 250       # end time
state: {S: N - I0, I: I0, R: 0}
reactions:
  infection: {equation: S + I -> 2 I, mass_action: beta/N}
  recovery: {equation: I -> R, mass_action: gamma}
time: {end: T}
outputs:
  ever_infected: N - S
  peak: path_max(I)
  infectious: {value: I, at: "linspace(0, T, 11)"}
run: {paths: 1e5}
