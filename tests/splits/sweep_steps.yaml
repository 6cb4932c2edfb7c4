name: Points that differ in their number of steps
parameters: {sigma: 0.3, n: 10}
state: {S: 100}
sde:
  dS: sigma*S*dW
time: {end: 1, steps: n}
outputs:
  call: max(S - 100, 0)
sweep:
  grid: {sigma: [0.1, 0.2, 0.4], n: [1, 2, 7, -1, 64, 253]} # the model refuses -1
run: {paths: 3001, seed: 12}
