# What a counterparty would owe, each quarter, on an option that we bought from it.
# The option's value on each path is a conditional mean, so the model needs no formula for it.
name: The exposure of an Asian call
parameters:
  S0: 100
  K: 100
  r: 0.03
  sigma: 0.3
  quarters: [0.25, 0.5, 0.75]
state: {S: S0}
sde: {dS: r*S*dt + sigma*S*dW}
time: {end: 1, steps: 12}
conditional_means:
  V:
    of: exp(-r)*pos(exp(path_mean(log(S))) - K)   # on the geometric mean of 12 fixings, discounted to today
    at: quarters
outputs:
  exposure: {value: V, at: quarters, quantiles: [0.5, 0.95]}
