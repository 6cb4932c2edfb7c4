# fit: {median: 3e-4, spread: 4e4}
# The targets are derived values: two quantiles of a lognormal law, and the sd of a gamma law.
parameters: {median: 1e-6, spread: 1e4}
inputs: {a: "lognormal(mu=log(median), sigma=0.5)", b: "gamma(mean=1e5, sd=spread)"}
outputs: {x: a, y: b}
derived: {levels: "quantile(x, [0.5, 0.9])", width: sd(y)}
fit:
  parameters: {median: [1e-9, 1], spread: [1, 1e6]}
  match: {levels: {to: "3e-4*exp(0.5*norm_ppf([0.5, 0.9]))", sd: 1e-6}, width: {to: 4e4, sd: 100}}
run: {paths: 3e4, sampling: latin_hypercube}
