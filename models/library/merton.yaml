name: Merton jump diffusion
description: A price with constant volatility and lognormal jumps, exact at any step size
# Merton (1976), "Option pricing when underlying stock returns are discontinuous".
parameters:
  S0: 100           # price today
  K: 100            # strike
  r: 0.05           # interest rate, continuously compounded
  q: 0              # dividend yield
  sigma: 0.2        # volatility between jumps
  lambda: 1         # jumps a year
  jump_mean: -0.1   # mean of a jump in log(S)
  jump_sd: 0.15     # its standard deviation
  T: 1              # years to maturity
  steps: 52         # 1 is enough for a payoff that looks only at the end
functions:
  # The mean factor by which `count` jumps multiply the price.
  jump_growth(count): exp(count*(jump_mean + jump_sd^2/2))
  # The mean growth over `span` with no jump, which makes up for the jumps' mean.
  calm_growth(span): exp((r - q - lambda*(jump_growth(1) - 1))*span)
  chance_of_jumps(count): exp(-lambda*T + (0 if count == 0 else count*log(lambda*T) - lgamma(count + 1)))
  # The mean of max(S - strike, 0) for a lognormal S with this mean, whose logarithm has this standard deviation.
  black(mean_price, strike, log_sd): |
    pos(mean_price - strike) if log_sd == 0 else (
      mean_price*norm_cdf(log(mean_price/strike)/log_sd + log_sd/2)
      - strike*norm_cdf(log(mean_price/strike)/log_sd - log_sd/2))
state: {S: S0}
# Given their number, the jumps and the diffusion add up to one normal.
step: |
  jumps_in_step = poisson(lambda*dt)
  S *= calm_growth(dt) * exp(normal(jumps_in_step*jump_mean - sigma^2*dt/2, sqrt(sigma^2*dt + jumps_in_step*jump_sd^2)))
time: {end: T, steps: steps}
outputs:
  S:
    value: S
    expect: S0*exp((r - q)*T)
  call:
    value: exp(-r*T) * max(S - K, 0)
    # Merton's series, cut far into the tail of the number of jumps.
    expect: |
      exp(-r*T) * sum(
        chance_of_jumps(count) * black(S0*calm_growth(T)*jump_growth(count), K, sqrt(sigma^2*T + count*jump_sd^2))
        for count in range(ceil(40 + 2*lambda*T*max(jump_growth(1), 1))))
