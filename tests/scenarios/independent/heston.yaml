# The price is from Lewis's Fourier integral. The bias of the model's 64 QE steps does not show here.
use: heston
outputs:
  call:
    value: exp(-r*T) * max(S - K, 0)
    expect: 10.3942186
