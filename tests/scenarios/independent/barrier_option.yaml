# The density of the living paths is carried from week to week by quadrature.
use: ../../../configs/barrier_option.yaml
outputs:
  weekly:
    value: payoff(x) * (path_min(x) > log(H))
    expect: 9.9676979
