name: Reactions, with paths of very different lengths
parameters: {beta: 0.003, gamma: 0.1}
state: {S: 95, I: 5, R: 0}
reactions:
  infection: {equation: S + I -> 2 I, mass_action: beta}
  recovery: {equation: I -> R, mass_action: gamma}
time: {end: 60}
outputs:
  recovered: R
  infected: {value: I, at: [10, 30]}
sweep:
  grid: {beta: [0, 0.001, 0.003, 0.01], gamma: [0.05, 0.1, 0.4]}
run: {paths: 503, seed: 14}
