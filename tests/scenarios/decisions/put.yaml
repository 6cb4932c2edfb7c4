# values.py gives the optima in this folder. This put has no `if`, and its payoff stands in the output.
parameters: {S0: 36, K: 40, r: 0.06, sigma: 0.2}
state: {S: S0}
sde: {dS: r*S*dt + sigma*S*dW}
time: {end: 1}
decisions:
  exercise: {every: 0.1, do: stop, maximize: put}
outputs:
  put: {value: exp(-r*t)*pos(K - S), expect: 4.442527}
