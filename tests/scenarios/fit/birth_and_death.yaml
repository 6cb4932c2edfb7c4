# fit: {k: 10, g: 1}
# The counts are the mean k/g*(1 - exp(-g*t)) at those rates.
parameters: {k: 3, g: 0.5, times: [0.5, 1, 2, 4], counts: 10*(1 - exp(-times))}
state: {X: 0}
reactions:
  birth: {equation: "0 -> X", mass_action: k}
  death: {equation: "X -> 0", mass_action: g}
time: {end: 4}
outputs: {n: {value: X, at: times}}
fit: {parameters: {k: [0.1, 100], g: [0.01, 10]}, match: {n: counts}}
run: {paths: 2e4}
