name: A sweep of puts, each with a rule of its own
parameters: {K: 40}
state: {S: 36, paid: 0}
sde: {dS: 0.06*S*dt + 0.2*S*dW}
time: {end: 1}
decisions:
  exercise: {every: 0.2, if: S < K, do: paid = exp(-0.06*t)*(K - S); stop, maximize: put}
outputs:
  put: paid
sweep:
  grid: {K: [34, 37, 40, 43]}
run: {paths: 20011, training_paths: 2048, dual_paths: 32}
