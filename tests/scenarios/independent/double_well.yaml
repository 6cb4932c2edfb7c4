# The values are from the backward equation, by differences in x and a matrix exponential in time.
use: double_well
outputs:
  in_right_well:
    value: x > 0
    expect: {mean: 0.36478, tolerance: 1e-6}
  reached_right_well:
    value: crossed_above(x, 1)
    expect: {mean: 0.441849, tolerance: 1e-6}
  energy:
    value: energy
    expect: {mean: 0.228637, tolerance: 1e-6}
