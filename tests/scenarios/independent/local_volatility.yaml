# The price is from the backward equation, by Crank-Nicolson. The bias of the model's 252 steps does not show here.
use: local_volatility
outputs:
  call:
    value: exp(-r*T) * max(S - K, 0)
    expect: {mean: 10.6223, tolerance: 1e-4}
