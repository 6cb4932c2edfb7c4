name: Michaelis-Menten kinetics
description: An enzyme that binds a substrate and turns it into product, with no steady-state approximation
# The counts and rates are those of Wilkinson (2006), "Stochastic Modelling for Systems Biology".
parameters:
  S0: 301             # molecules of substrate at the start
  E0: 120             # molecules of enzyme
  k_bind: 0.00166     # for each pair of enzyme and substrate
  k_release: 0.0001   # for each complex
  k_cat: 0.1          # for each complex
  T: 50               # end time
state: {S: S0, E: E0, ES: 0, P: 0}
reactions:
  binding: {equation: E + S -> ES, mass_action: k_bind}
  release: {equation: ES -> E + S, mass_action: k_release}
  catalysis: {equation: ES -> E + P, mass_action: k_cat}
time: {end: T}
outputs:
  product: {value: P, at: "linspace(0, T, 6)"}
  most_bound: path_max(ES)
run: {paths: 1e5}
