# E[X] = exp(-kappa T).
state: {X: 1}
sde: {dX: -2*X*dt + 0.3*dW}
time: {end: 1, steps: 100}
outputs:
  X: {value: X, precision: {rel: 0.001}, expect: 0.1353352832}
run: {paths: 1e7}
