# The payoff is integrated over the prices' joint law by Sobol points. A tolerance is about 4 of their errors.
use: ../../../configs/autocallable.yaml
outputs:
  price:
    value: present_value
    expect: {mean: 89.689, tolerance: 0.012}
  called_early:
    value: called
    expect: {mean: 0.40681, tolerance: 4e-4}
  capital_loss:
    value: not called and worst < protection_barrier
    expect: {mean: 0.34238, tolerance: 3e-4}
  life_in_years:
    value: t
    expect: {mean: 2.33368, tolerance: 6e-4}
