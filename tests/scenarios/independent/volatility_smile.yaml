# The prices are from Lewis's Fourier integral.
use: ../../../configs/volatility_smile.yaml
tables:
  fourier_price:
    x: [0.1, 0.3, 0.5]
    y: [90, 100, 110]
    z:
      - [16.8635293, 10.4808522, 5.8851257]
      - [17.0753098, 10.3942186, 5.4303394]
      - [17.1400551, 10.1546270, 4.8661826]
outputs:
  call:
    value: exp(-r*T) * max(S - K, 0)
    expect: fourier_price(xi, K)
