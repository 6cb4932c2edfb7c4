name: Cox-Ingersoll-Ross process
description: A square-root process that reverts to a mean and is never negative, exact at any step size
# dX = kappa*(theta - X)*dt + sigma*sqrt(X)*dW. Its transition is a scaled noncentral chi-squared
# (Cox, Ingersoll and Ross 1985), whether or not the Feller condition holds.
parameters:
  X0: 0.03      # starting value
  kappa: 0.5    # speed of reversion, above 0
  theta: 0.04   # long-run mean, above 0
  sigma: 0.1    # volatility, above 0
  T: 1          # end time
  steps: 50     # 1 is enough for an output that looks only at the end
functions:
  # The share of the way to theta that the mean covers in `span`.
  reverted(span): -expm1(-kappa*span)
state: {X: X0}
step: |
  cir_scale = sigma^2 * reverted(dt) / (4*kappa)
  X = cir_scale * noncentral_chi_squared(4*kappa*theta/sigma^2, X*exp(-kappa*dt)/cir_scale)
time: {end: T, steps: steps}
outputs:
  X:
    value: X
    expect:
      mean: X0 + (theta - X0)*reverted(T)
      sd: sigma*sqrt(reverted(T)/kappa * (X0*exp(-kappa*T) + theta*reverted(T)/2))
