name: Basket of correlated assets
description: Any number of lognormal prices with correlated returns, exact at any step size
parameters:
  S0: [100, 100, 100]       # prices today; their number is the number of assets
  sigma: [0.2, 0.25, 0.3]   # volatilities: one for each asset, or one for all
  q: 0                      # dividend yields, likewise
  weights: 1/len(S0)        # units held, likewise
  rho: 0.5                  # correlation: a matrix, or one number for all pairs
  K: 100                    # strike
  r: 0.05                   # interest rate, continuously compounded
  T: 1                      # years to maturity
  steps: 12                 # number of dates; 1 is enough for a payoff that looks only at the end
state:
  log_return: zeros(len(S0))
noise:
  dW: {size: len(S0), correlation: rho}
sde:
  dlog_return: (r - q - sigma^2/2)*dt + sigma*dW
let:
  S: S0*exp(log_return)
  basket: sum(weights*S)
time: {end: T, steps: steps}
outputs:
  basket:
    value: basket
    expect: sum(weights*S0*exp((r - q)*T))
  call: exp(-r*T) * max(basket - K, 0)
