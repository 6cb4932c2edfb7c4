name: Peak of an epidemic among 16 age groups, by daily binomial draws
parameters:
  n: 16
  size: "[2000 + 500*(i % 5) for i in range(n)]"
  contacts: "[[0.02 + 0.15*exp(-abs(i - j)) for j in range(n)] for i in range(n)]"
  beta: 0.55
  recovery: 0.2
state: {S: size - 2, I: zeros(n) + 2}
step: |
  infections = binomial(S, 1 - exp(-beta * (contacts @ (I/size))))
  recoveries = binomial(I, recovery)
  S -= infections
  I += infections - recoveries
time: {end: 100, steps: 100}
outputs:
  result: {value: path_max(sum(I)), quantiles: [0.95]}
