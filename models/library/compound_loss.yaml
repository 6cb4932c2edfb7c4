name: Compound loss
description: A year's total of a Poisson number of lognormal claims
parameters:
  frequency: 10      # mean number of claims
  claim_mean: 1000   # mean of a claim
  claim_sd: 1500     # its standard deviation
inputs:
  claims: poisson(frequency)
  loss: sum(lognormal(mean=claim_mean, sd=claim_sd) for claim in range(claims))
outputs:
  claims:
    value: claims
    expect: {mean: frequency, sd: sqrt(frequency)}
  loss:
    value: loss
    expect: {mean: frequency*claim_mean, sd: sqrt(frequency*(claim_mean^2 + claim_sd^2))}
