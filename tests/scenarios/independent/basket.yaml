# The price is Black's formula for one asset, integrated over the other two by Gauss-Hermite quadrature.
use: basket
outputs:
  call:
    value: exp(-r*T) * max(basket - K, 0)
    expect: 10.629889
