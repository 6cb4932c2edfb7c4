# A call that dies if the price falls to a barrier. Watching only on some dates misses crossings and raises its value.
name: Down-and-out call, watched continuously and weekly
parameters:
  S0: 100
  K: 100
  H: 90   # the barrier, below both the spot and the strike
  r: 0.05
  sigma: 0.25
  T: 1
functions:
  payoff(log_price): exp(-r*T) * max(exp(log_price) - K, 0)
  d1(spot): (log(spot/K) + (r + sigma^2/2)*T) / (sigma*sqrt(T))
  black_scholes(spot): spot*norm_cdf(d1(spot)) - K*exp(-r*T)*norm_cdf(d1(spot) - sigma*sqrt(T))
# The log price has constant coefficients, so there is no step error.
state: {x: log(S0)}
sde:
  dx: (r - sigma^2/2)*dt + sigma*dW
# The dates are weekly, and path_min looks only at them.
time: {end: T, steps: 52, watch: dates}
outputs:
  continuous:
    # crossed_below always watches continuously.
    value: payoff(x) * (1 - crossed_below(x, log(H)))
    # By the reflection principle.
    expect: black_scholes(S0) - (H/S0)^(2*r/sigma^2 - 1) * black_scholes(H^2/S0)
  weekly: payoff(x) * (path_min(x) > log(H))
  no_barrier:
    value: payoff(x)
    expect: black_scholes(S0)
run: {paths: 2e6, seed: 42}
