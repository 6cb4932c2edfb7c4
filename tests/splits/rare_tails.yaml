# Importance sampling, with weighted tails, contributions, a histogram and a ratio.
inputs:
  risks: lognormal(mean=[1, 2, 3], sd=1)
outputs:
  loss: {value: sum(risks), quantiles: [0.99999], tail_means: [0.99999], contributions: risks, histogram: true}
  first: {value: "risks[0]", given: sum(risks) > 20}
rare: loss
run: {paths: 20011}
