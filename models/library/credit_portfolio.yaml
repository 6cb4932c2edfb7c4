name: Credit portfolio
description: Default losses of obligors tied by one Gaussian factor
# Vasicek (2002), "The distribution of loan portfolio value". Obligor i defaults if
# sqrt(rho)*Z + sqrt(1 - rho)*normal() falls below norm_ppf(pd).
parameters:
  exposure: zeros(100) + 1   # one for each obligor, such as {file: loans.csv, column: exposure}
  pd: 0.01                   # probability of default: one for each obligor, or one for all
  lgd: 0.45                  # share of the exposure that a default loses, likewise
  rho: 0.2                   # asset correlation, likewise
inputs:
  Z: normal()
  defaulted: sqrt(rho)*Z + sqrt(1 - rho)*normal(zeros(len(exposure)), 1) < norm_ppf(pd)
let:
  defaults: sum(defaulted)
  loss: sum(exposure*lgd*defaulted)
outputs:
  defaults:
    value: defaults
    expect: sum(zeros(len(exposure)) + pd)
  loss:
    value: loss
    expect: sum(exposure*lgd*pd)
