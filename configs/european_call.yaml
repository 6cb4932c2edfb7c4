# The smallest kind of model: no time steps, only inputs drawn once a path and outputs that are functions of them.
# Try another strike with `--set K=110`.
name: European call and put, Black-Scholes
parameters:
  S0: 100      # spot price
  K: 100       # strike
  r: 0.05      # interest rate, continuously compounded
  sigma: 0.2   # volatility
  T: 1         # years to maturity
  # A parameter may be a formula of others. These give the exact prices, which `mcsim validate` tests against.
  d1: (log(S0/K) + (r + sigma^2/2)*T) / (sigma*sqrt(T))
  d2: d1 - sigma*sqrt(T)
inputs:
  S: S0 * exp((r - sigma^2/2)*T + sigma*sqrt(T)*normal())
outputs:
  call:
    value: exp(-r*T) * max(S - K, 0)
    expect:
      mean: S0*norm_cdf(d1) - K*exp(-r*T)*norm_cdf(d2)
      sensitivities:
        S0: norm_cdf(d1)
        sigma: S0*sqrt(T)*exp(-d1^2/2)/sqrt(2*pi)
  put:
    value: exp(-r*T) * max(K - S, 0)
    expect: K*exp(-r*T)*norm_cdf(-d2) - S0*norm_cdf(-d1)
sensitivities: [S0, sigma]   # delta and vega
run: {paths: 1e7, seed: 42}
