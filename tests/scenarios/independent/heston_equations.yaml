# The price is from Lewis's Fourier integral.
use: ../../../configs/heston.yaml
outputs:
  call:
    value: exp(-r*T) * max(S - K, 0)
    expect: 10.3942186
