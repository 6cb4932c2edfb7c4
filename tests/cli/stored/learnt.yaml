state: {x: [0, 0], got: 0}
step: x += normal([0, 0], 1)
time: {steps: 2}
decisions:
  take: {every: 1, do: got = pos(max(x)); stop, maximize: got}
conditional_means:
  V: {of: got, at: [1], using: ["x[0]"]}
outputs: {got: got, v: "at(V, 1)^2"}
run: {paths: 1000, training_paths: 400, dual_paths: 20}
