# The density of the sum of the prices is built up, fixing by fixing, by quadrature.
use: ../../../configs/asian_call.yaml
outputs:
  arithmetic:
    value: exp(-r*T) * max(path_mean(exp(x)) - K, 0)
    control: {value: "exp(-r*T) * max(exp(path_mean(x)) - K, 0)", mean: geometric_price}
    expect: 5.8538634
