name: Local volatility
description: A price whose volatility is a table of time and price, by Euler steps in the logarithm
# The step is the model here, so its bias is outside the error bar; --step-bias measures it. To have the step error
# removed and counted, replace it with sde: {dS: "(r - q)*S*dt + vol(t, S)*S*dW"} and time: {end: T}.
parameters:
  S0: 100      # price today
  K: 100       # strike
  r: 0.05      # interest rate, continuously compounded
  q: 0         # dividend yield
  T: 1         # years to maturity
  steps: 252   # the bias of a price falls as 1/steps
tables:
  # Replace it with your own surface, such as {file: surface.csv, x: time, y: price, z: vol}.
  vol:
    beyond: constant
    x: [0, 1, 5]
    y: [0.5*S0, 0.8*S0, S0, 1.2*S0, 2*S0]
    z:
      - [0.40, 0.27, 0.20, 0.17, 0.19]
      - [0.35, 0.25, 0.20, 0.18, 0.19]
      - [0.28, 0.23, 0.21, 0.20, 0.20]
state: {S: S0}
step: |
  step_sd = vol(t, S) * sqrt(dt)
  S *= exp((r - q)*dt - step_sd^2/2 + step_sd*normal())
time: {end: T, steps: steps}
outputs:
  S:
    value: S
    expect: S0*exp((r - q)*T)
  call: exp(-r*T) * max(S - K, 0)
