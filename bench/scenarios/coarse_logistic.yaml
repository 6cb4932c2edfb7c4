name: Logistic growth with quantiles, 20 dates
parameters: {rate: 1, capacity: 100, sigma: 0.3}
state: {X: 5}
sde:
  dX: rate*X*(1 - X/capacity)*dt + sigma*X*dW
time: {end: 5, steps: 20}
outputs:
  X: {value: X, quantiles: [0.05, 0.5, 0.95]}
run: {paths: 2e5, seed: 42}
