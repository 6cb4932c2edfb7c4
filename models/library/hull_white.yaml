name: Hull-White short rate
description: A Gaussian short rate that reverts to a mean and fits today's curve exactly
# Hull and White (1990), "Pricing interest-rate-derivative securities". The rate is x plus the function of time that
# makes the mean of the discount factor today's curve. The option's formula is Jamshidian's (1989).
parameters:
  terms: [0, 1, 2, 5, 10, 30]                              # years, from 0
  zero_rates: [0.030, 0.030, 0.032, 0.035, 0.038, 0.040]   # at those terms, continuously compounded
  a: 0.05           # speed of reversion, above 0
  sigma: 0.01       # volatility of the rate
  T: 2              # end time, and the option's expiry
  bond_term: 7      # when the option's bond pays 1
  K: 0.83           # strike
tables:
  # Today's discount factors, with a constant forward rate between two terms and after the last. To use your own,
  # write {file: curve.csv, x: date, y: factor, since: 2026-01-02, interpolate: log_linear, beyond: linear}.
  curve: {x: terms, y: exp(-zero_rates*terms), interpolate: log_linear, beyond: linear}
functions:
  duration(span): -expm1(-a*span)/a
  # The variance of the integral of x over a span.
  integral_variance(span): (sigma/a)^2 * (span - duration(span) - a*duration(span)^2/2)
  # The price at time `now` of a bond that pays 1 at `due`, if x is then `shift`.
  bond(now, due, shift): |
    convexity = (integral_variance(due - now) - integral_variance(due) + integral_variance(now))/2
    return curve(due)/curve(now) * exp(convexity) * exp(-duration(due - now)*shift)
  bond_call(expiry, due, strike): |
    spread = sigma * duration(due - expiry) * sqrt(duration(2*expiry)/2)
    d = log(curve(due)/(strike*curve(expiry)))/spread + spread/2
    return curve(due)*norm_cdf(d) - strike*curve(expiry)*norm_cdf(d - spread)
state: {x: 0, x_integral: 0}
let:
  discount: curve(t) * exp(-x_integral - integral_variance(t)/2)
sde:
  dx: -a*x*dt + sigma*dW
  dx_integral: x*dt
time: {end: T}
outputs:
  discount: {value: discount, expect: curve(T)}
  call:
    value: discount * max(bond(T, bond_term, x) - K, 0)
    expect: bond_call(T, bond_term, K)
