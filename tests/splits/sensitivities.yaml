# A sweep backwards through a path that stops, a turned run, and the sensitivities of a quantile and of derived values.
parameters: {v: "linspace(0.1, 0.3, 24)", barrier: 0.85}
state: {S: 1, lowest: 1}
step: |
  S *= exp(v[step_index]*normal()/3)
  lowest = min(lowest, S)
time: {steps: 24}
outputs:
  call: (lowest > barrier)*pos(S - 1)
  S: {value: S, quantiles: [0.9]}
derived: {spread: sd(S), share: mean(call)/mean(S)}
sensitivities: [v, barrier]
run: {paths: 20011}
