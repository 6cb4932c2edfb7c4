# The scenario of the levels-* files.
parameters: {s: 1}
state: {X: 1}
sde: {dX: -X*dt + s*dW}
time: {end: 1, steps: 4}
outputs: {x: {value: X, precision: {abs: 0.05}}}
sweep: {grid: {s: [0.5, 1]}}
run: {multilevel: true, seed: 3, backend: cpu}
