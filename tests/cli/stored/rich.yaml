# The scenario of the rich-* files, which were run with --step-bias. Its points have a series, a sensitivity, a derived
# value and infinities, and two of them fail.
parameters: {sd: 1, cap: 5, weights: [1, 2], floor: -inf}
state: {x: 0}
sde: {dx: sqrt(sd)*dW}
time: {end: 1, steps: 2}
outputs:
  capped: max(min(x, cap), floor) * sum(weights)
  sign: {value: x > 0, tail_means: 0.9}
  "a, \"b\" /~": {value: x, at: [0.5, 1]}
  upper: {value: x, given: x > 0}
derived: {twice: 2 * mean(upper)}
sensitivities: [sd]
sweep:
  points: [{sd: 2, cap: inf}, {sd: -1, cap: -inf}, {weights: [3, 4, 5]}, {sd: -2}]
run: {paths: 200, seed: 7, backend: cpu, sampling: antithetic}
