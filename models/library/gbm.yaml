name: Geometric Brownian motion
description: A price with constant volatility (Black-Scholes), exact at any step size
parameters:
  S0: 100      # price today
  K: 100       # strike
  r: 0.05      # interest rate, continuously compounded
  q: 0         # dividend yield
  sigma: 0.2   # volatility
  T: 1         # years to maturity
  steps: 252   # 1 is enough for a payoff that looks only at the end
functions:
  # The mean of max(S - strike, 0) for a lognormal S with this mean, whose logarithm has this standard deviation.
  black(mean_price, strike, log_sd): |
    pos(mean_price - strike) if log_sd == 0 else (
      mean_price*norm_cdf(log(mean_price/strike)/log_sd + log_sd/2)
      - strike*norm_cdf(log(mean_price/strike)/log_sd - log_sd/2))
state: {S: S0}
step: S *= exp((r - q - sigma^2/2)*dt + sigma*sqrt(dt)*normal())
time: {end: T, steps: steps}
outputs:
  S:
    value: S
    expect: {mean: S0*exp((r - q)*T), tolerance: 1e-10*S0}
  call:
    value: exp(-r*T) * max(S - K, 0)
    expect: {mean: "exp(-r*T) * black(S0*exp((r - q)*T), K, sigma*sqrt(T))", tolerance: 1e-10*S0}
