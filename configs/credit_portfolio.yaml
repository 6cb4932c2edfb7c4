# A year's default losses in the one-factor Gaussian model that underlies the Basel formulas.
# The 1000 obligors in data/portfolio.csv are synthetic. Put your own in their place: any number of rows will do.
name: Credit portfolio, one-factor model
parameters:
  pd: {file: data/portfolio.csv, column: pd}               # probability of default within the year
  exposure: {file: data/portfolio.csv, column: exposure}   # in millions
  lgd: {file: data/portfolio.csv, column: lgd}             # the fraction lost on default
  loading: {file: data/portfolio.csv, column: loading}     # on the economy; its square is the asset correlation
  capital: 100
  # What depends only on parameters is computed once, not on each path.
  threshold: norm_ppf(pd)
  own_weight: sqrt(1 - loading^2)
  severity: exposure * lgd
inputs:
  economy: normal()
  # An obligor defaults when its assets, part economy and part its own luck, fall below its threshold.
  loss: sum(severity[i] * (loading[i]*economy + own_weight[i]*normal() < threshold[i]) for i in range(len(pd)))
outputs:
  expected_loss:
    value: loss
    quantiles: [0.99, 0.999]   # value at risk
    tail_means: [0.99]         # expected shortfall
    expect: dot(pd, severity)
  capital_exhausted: loss > capital
  loss_beyond_capital: pos(loss - capital)
run: {paths: 2e5, seed: 42}
