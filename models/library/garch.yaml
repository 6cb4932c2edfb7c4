name: GARCH(1, 1)
description: Daily returns whose variance follows recent shocks, in discrete time
# Bollerslev (1986), "Generalized autoregressive conditional heteroskedasticity". All rates are for one step.
parameters:
  S0: 100       # price today
  mu: 0.0003    # mean log return
  v0: 1e-4      # variance of the first return
  omega: 2e-6   # constant in the variance
  alpha: 0.08   # weight of the last squared shock
  beta: 0.9     # weight of the last variance
  steps: 252    # number of returns
functions:
  # The mean of v after `count` returns.
  variance_forecast(count): |
    v0 + omega*count if abs(1 - alpha - beta) < 1e-12 else (
      v0*(alpha + beta)^count + omega*(1 - (alpha + beta)^count)/(1 - alpha - beta))
state: {S: S0, v: v0}
step: |
  garch_shock = sqrt(v) * normal()
  S *= exp(mu + garch_shock)
  v = omega + alpha*garch_shock^2 + beta*v
time: {steps: steps}
outputs:
  log_return:
    value: log(S/S0)
    expect:
      mean: mu*steps
      sd: sqrt(sum(variance_forecast(count) for count in range(steps)))
  v:
    value: v
    expect: variance_forecast(steps)
