# An insurer holds capital for the worst year in two thousand, and charges each line for its part of it.
name: Capital for three lines of insurance
inputs:
  motor: gamma(mean=60, sd=6)
  liability: lognormal(mean=25, sd=10)
  storm: lognormal(mean=8, sd=12)
correlation: [[motor, liability, 0.4], [motor, storm, 0.2]]
let:
  lines: [motor, liability, storm]
outputs:
  claims:
    value: sum(lines)
    quantiles: [0.9995]
    tail_means: [0.9995]
    contributions: lines
    precision: {rel: 0.002, of: tails}
rare: claims
