# These are the 20 puts of table 1 in Longstaff and Schwartz (2001), with 50 dates a year.
parameters: {S0: 36, sigma: 0.2, T: 1, K: 40, r: 0.06}
state: {S: S0, paid: 0}
sde: {dS: r*S*dt + sigma*S*dW}
time: {end: T}
decisions:
  exercise: {every: 0.02, if: S < K, do: paid = exp(-r*t)*(K - S); stop, maximize: put}
outputs:
  put: paid
sweep:
  grid: {S0: [36, 38, 40, 42, 44], sigma: [0.2, 0.4], T: [1, 2]}
