# Each value follows from the definitions. A law's own cdf is uniform, and the mean of -log_density is its entropy.
parameters:
  rho: 0.6
  s: 2
  C: [[1, rho], [rho, 1]]
  L: cholesky(C)
tables:
  factor: {x: [0, 1], y: [1, exp(-s)], interpolate: log_linear, beyond: linear}
inputs:
  z: L @ normal(zeros(2), 1)
  u: uniform(zeros(5), 1)
  g: gamma(shape=3, scale=s)
  k: poisson(4)
  e: exponential(rate=1)
outputs:
  products: {value: "outer(z, z)[0, :]", expect: {mean: [1, rho], sensitivities: {rho: [0, 1]}}}
  distance: {value: "dot(z, solve(C, z))", expect: 2}
  unmixed: {value: "(inv(outer(u, u) + [[i == j for j in range(5)] for i in range(5)]) @ u)[0] * (1 + dot(u, u))", expect: 0.5}
  place: {value: "argsort(u)[0]", expect: 2}
  spacing: {value: "diff(sort(u))[1:3]", expect: [1/6, 1/6]}
  running: {value: "cumprod(u)[-2:]", expect: [1/16, 1/32]}
  spread: {value: sd(u)^2, expect: 1/12}
  density: {value: "norm_pdf(z[0])", expect: 1/sqrt(4*pi)}
  level: {value: "cdf(gamma(shape=3, scale=s), g)", expect: {mean: 0.5, sd: sqrt(1/12)}}
  inverted: {value: "ppf(exponential(mean=s), u[0])", expect: {mean: s, sensitivities: {s: 1}}}
  entropy: {value: "-log_density(multivariate_normal([0, 0], C), z)", expect: log(2*pi) + 1 + log(1 - rho^2)/2}
  reweighted: {value: "k * exp(log_density(binomial(10, 0.3), k) - log_density(poisson(4), k))", expect: 3}
  discount: {value: factor(e), expect: {mean: 1/(1 + s), sensitivities: {s: -1/(1 + s)^2}}}
  year: {value: "date(2028 + floor(4*u[1]), 12, 31) - date(2028 + floor(4*u[1]), 1, 1)", expect: 364.25}
  e:
    value: e
    control: [{value: e^2, mean: 2}, {value: exp(-e), mean: 0.5}]
    expect: 1
derived:
  means: {value: 2*mean(products), expect: [2, 2*rho]}
  capital: {value: "quantile(e, 0.9) - mean(e)", expect: log(10) - 1}
  shortfalls: {value: "tail_mean(e, [0.5, 0.9])", expect: [1 + log(2), 1 + log(10)]}
run: {paths: 2e5}
