name: Robertson's stiff network, with an uncertain first rate
# The values are integrals over the rate, by Gauss-Legendre quadrature of solutions at a tolerance of 1e-11.
inputs: {first: "uniform(0.02, 0.06)"}
state: {A: 1, B: 0, C: 0}
reactions:
  convert: {equation: A -> B, mass_action: first}
  pair: {equation: 2 B -> B + C, propensity: 3e7*B^2}
  restore: {equation: B + C -> A + C, mass_action: 1e4}
time: {end: 40}
outputs:
  A: {value: A, quantiles: [0.5], expect: {mean: 0.7198779, sd: 0.05006884, quantiles: {0.5: 0.7158271}}}
  B: {value: B, expect: 9.085152e-6}
  mass: {value: A + B + C, expect: {mean: 1, tolerance: 1e-6}}
run: {method: ode, paths: 1e4}
