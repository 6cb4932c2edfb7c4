# The values are from a backward recursion over the years, on a grid of wealth.
use: ../../../configs/retirement_drawdown.yaml
outputs:
  ran_out:
    value: wealth == 0
    expect: {mean: 0.1832, tolerance: 2e-5}
  balance:
    value: wealth
    at: [10, 20, 30]
    expect: {mean: [1026778, 1069889, 1179824], tolerance: 2}
