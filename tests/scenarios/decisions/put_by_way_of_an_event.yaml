# The decision only sets a flag, and the events that this sets off pay and stop.
parameters: {K: 40, r: 0.06, sigma: 0.2}
state: {S: 36, is_called: 0, paid: 0}
sde: {dS: r*S*dt + sigma*S*dW}
time: {end: 1}
events:
  - {when: is_called, do: paid = exp(-r*t)*(K - S); stop}
decisions:
  exercise: {every: 0.1, if: S < K, do: is_called = 1, minimize: loss}
outputs:
  loss: {value: -paid, expect: -4.442527}
