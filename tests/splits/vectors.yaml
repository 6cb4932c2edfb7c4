name: Long vectors, with a matrix product, a table in t, rare draws in a loop and bands of quantiles
parameters:
  n: 36
  C: "[[0.6^abs(i - j) for j in range(n)] for i in range(n)]"
  coupling: "[[cos(i - 2*j)/n for j in range(n)] for i in range(n)]"
  sector: "[i % 7 for i in range(n)]"
tables:
  level: {x: [0, 0.3, 0.7, 1], y: [0, 1, -1, 0.5]}
inputs:
  factor: normal(zeros(7), 1)
  shock: sum(gamma(shape=2.5, scale=1) for i in range(n) if factor[sector[i]] + normal() > 2)
state: {x: zeros(n)}
noise:
  dW: {size: n, correlation: C}
sde:
  dx: (level(t) - x + coupling @ x)*dt + 0.3*dW
time: {end: 1, steps: 8}
outputs:
  highest: max(x) + shock
  bands: {value: mean(x), at: "linspace(0.125, 1, 8)", quantiles: [0.1, 0.5, 0.9]}
run: {paths: 20011, refine: false}
