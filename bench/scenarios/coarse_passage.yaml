name: First passage of a mean-reverting process, 20 dates
parameters: {kappa: 2, sigma: 1, level: 1, T: 5}
state: {X: 0}
sde:
  dX: -kappa*X*dt + sigma*dW
time: {end: T, steps: 20, watch: always}
outputs:
  passed: ever(X >= level)
  wait: first_time(X >= level, T)
run: {paths: 2e5, seed: 42}
