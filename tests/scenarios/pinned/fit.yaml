parameters: {pull: 2, level: 0.5}
state: {X: 1}
sde: {dX: pull*(level - X)*dt + 0.3*X*dW}
time: {end: 1, steps: 16}
outputs: {x: {value: X, at: [0.25, 1]}, high: X > 2}
fit:
  parameters: {pull: [0.1, 5], level: [0, 4]}
  match: {x: {to: [1.22, 1.63], sd: 0.01}}
  subject_to: [mean(high) <= 0.1]
run: {paths: 150000, seed: 9}
