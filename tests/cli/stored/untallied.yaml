# The scenario of the untallied-format-1 files. The checkpoint holds 100 paths.
name: Every kind of sum but a tally
parameters: {sigma: 0.5}
tables:
  drift: {x: [0, 4], y: [0.1, -0.1]}
inputs:
  push: normal(0, 0.1)
state: {x: 0}
step: |
  x += push + drift(t) + sigma * normal()
time: {steps: 4}
outputs:
  end: {value: x, quantiles: [0.5, 0.9], tail_means: 0.9, histogram: {bins: 5}}
  walk: {value: x, at: [2, 4]}
  square: {value: x * x, control: {value: push, mean: 0}}
  root: sqrt(x + 2)
derived:
  ratio: mean(square) / mean(root)
run: {paths: 300, seed: 18446744073709551615, on_failure: skip, backend: cpu}
