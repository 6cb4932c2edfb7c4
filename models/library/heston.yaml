name: Heston model
description: A price with stochastic variance, by Andersen's QE scheme with the martingale correction
# dS = (r - q)*S*dt + sqrt(v)*S*dW1,  dv = kappa*(theta - v)*dt + xi*sqrt(v)*dW2,  corr(dW1, dW2) = rho
# The scheme is from Andersen (2008), "Simple and efficient simulation of the Heston stochastic volatility model", with
# gamma1 = gamma2 = 1/2 and the switch at psi = 1.5. With a positive rho and steps of years the correction may not
# exist; the path then fails, and more steps are the cure.
# The step is the model here, so its bias is outside the error bar; --step-bias measures it. Written as an sde, as in
# configs/heston.yaml, the model has its step error removed and counted.
parameters:
  S0: 100       # price today
  K: 100        # strike
  r: 0.05       # interest rate, continuously compounded
  q: 0          # dividend yield
  v0: 0.04      # variance today
  kappa: 2      # speed of the variance's reversion
  theta: 0.04   # long-run variance
  xi: 0.3       # volatility of the variance
  rho: -0.7     # correlation of the price and the variance
  T: 1          # years to maturity
  steps: 64     # about 8 a year keep the bias of a European price small
functions:
  # The integral of exp(-kappa*s) from 0 to `span`.
  decayed(span): span if kappa == 0 else -expm1(-kappa*span)/kappa
  # The mean and the variance of v, `span` after it stood at `origin`. The scheme keeps both exactly.
  mean_after(origin, span): theta + (origin - theta)*exp(-kappa*span)
  variance_after(origin, span): xi^2*decayed(span) * (origin*exp(-kappa*span) + theta*kappa*decayed(span)/2)
state: {S: S0, v: v0}
# qe_log_m is log E[exp(qe_A * qe_next)], which makes the discounted price a martingale.
step: |
  qe_mean = mean_after(v, dt)
  qe_variance = variance_after(v, dt)
  qe_z = normal()
  if qe_variance == 0:
    qe_next = qe_mean
    qe_area = theta*dt + (v - theta)*decayed(dt)
    qe_return = sqrt(qe_area)*qe_z - qe_area/2
  else:
    qe_psi = qe_variance / qe_mean^2
    qe_k2 = (kappa*rho/xi - 0.5)*dt/2 + rho/xi
    qe_k3 = (1 - rho^2)*dt/2
    qe_A = qe_k2 + qe_k3/2
    if qe_psi <= 1.5:
      qe_b2 = 2/qe_psi - 1 + sqrt(2/qe_psi * (2/qe_psi - 1))
      qe_a = qe_mean / (1 + qe_b2)
      qe_next = qe_a * (sqrt(qe_b2) + normal())^2
      qe_log_m = qe_A*qe_b2*qe_a/(1 - 2*qe_A*qe_a) - log1p(-2*qe_A*qe_a)/2
    else:
      qe_p = (qe_psi - 1) / (qe_psi + 1)
      qe_beta = (1 - qe_p) / qe_mean
      qe_next = pos(log((1 - qe_p)/uniform())) / qe_beta
      qe_log_m = log(qe_beta - qe_p*qe_A) - log(qe_beta - qe_A)
    qe_return = qe_k2*qe_next - qe_log_m - qe_k3*v/2 + sqrt(qe_k3*(v + qe_next))*qe_z
  S *= exp((r - q)*dt + qe_return)
  v = qe_next
time: {end: T, steps: steps}
outputs:
  S:
    value: S
    expect: S0*exp((r - q)*T)
  v:
    value: v
    expect: {mean: "mean_after(v0, T)", sd: "sqrt(variance_after(v0, T))"}
  call: exp(-r*T) * max(S - K, 0)
