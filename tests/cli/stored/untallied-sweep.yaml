# The scenario of the untallied-sweep-format-1 checkpoint.
parameters: {sd: 1, n: 1, shift: 1, variance: n * sd^2}
state: {x: shift}
step: |
  x += normal(0, sd)
time: {steps: n}
outputs:
  x: {value: x, quantiles: 0.5}
  early: {value: x, at: [1]}
sweep:
  grid: {sd: [1, 2], n: [2, 3]}
run: {paths: 500, seed: 7, backend: cpu}
