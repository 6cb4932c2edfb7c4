use: put.yaml
parameters: {S0: 30}
decisions:
  exercise: {every: 0.1, from: 0, do: stop, maximize: put}
outputs:
  put: {value: exp(-r*t)*pos(K - S), expect: 10}
