# Calls on the average of weekly prices. Each step is the exact lognormal one, so there is no discretisation bias.
name: Asian calls, weekly fixings
parameters:
  S0: 100
  K: 100
  r: 0.05
  sigma: 0.2
  T: 1
  fixings: 52
  # The logarithm of the geometric average is normal, with this mean and sd, so that call has a closed form.
  m: log(S0) + (r - sigma^2/2)*T*(fixings + 1)/(2*fixings)
  s: sigma*sqrt(T*(fixings + 1)*(2*fixings + 1)/6)/fixings
  geometric_price: exp(-r*T) * (exp(m + s^2/2)*norm_cdf((m - log(K))/s + s) - K*norm_cdf((m - log(K))/s))
state: {x: log(S0)}
step: x += (r - sigma^2/2)*dt + sigma*sqrt(dt)*normal()
time: {end: T, steps: fixings}
outputs:
  # path_mean averages over the dates, which leaves out today's price.
  arithmetic:
    value: exp(-r*T) * max(path_mean(exp(x)) - K, 0)
    # The geometric call moves almost in step with it, and its known price takes out most of the noise.
    control:
      value: exp(-r*T) * max(exp(path_mean(x)) - K, 0)
      mean: geometric_price
  geometric:
    value: exp(-r*T) * max(exp(path_mean(x)) - K, 0)
    expect: geometric_price
run: {paths: 2e6, seed: 42}
