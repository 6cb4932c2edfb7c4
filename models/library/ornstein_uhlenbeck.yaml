name: Ornstein-Uhlenbeck process
description: A Gaussian process that reverts to a mean (Vasicek's short rate), exact at any step size
# dX = kappa*(theta - X)*dt + sigma*dW
parameters:
  X0: 1        # starting value
  kappa: 2     # speed of reversion
  theta: 0     # long-run mean
  sigma: 0.3   # volatility
  T: 1         # end time
  steps: 100   # 1 is enough for an output that looks only at the end
functions:
  # The mean and the standard deviation of X, `span` after it stood at `origin`.
  mean_after(origin, span): theta + (origin - theta)*exp(-kappa*span)
  sd_after(span): sigma*sqrt(span if kappa == 0 else -expm1(-2*kappa*span)/(2*kappa))
state: {X: X0}
step: X = normal(mean_after(X, dt), sd_after(dt))
time: {end: T, steps: steps}
outputs:
  X:
    value: X
    expect: {mean: "mean_after(X0, T)", sd: sd_after(T)}
