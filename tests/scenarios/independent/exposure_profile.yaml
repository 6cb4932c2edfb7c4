# The option's value given the fixings so far is Black's formula, and rises with one normal variable.
use: ../../../configs/exposure_profile.yaml
outputs:
  exposure:
    value: V
    at: quarters
    expect: {mean: 7.5819416, quantiles: {0.5: [4.678261, 2.387981, 0.708969], 0.95: [24.78249, 30.70564, 32.85710]}}
