# A European call under Heston's stochastic volatility.
name: Heston call
parameters: {S0: 100, K: 100, r: 0.05, T: 1, kappa: 2, theta: 0.04, xi: 0.3, rho: -0.7}
state: {S: S0, v: 0.04}
# A step can take the variance below zero, so the coefficients use pos(v), which is max(v, 0).
sde:
  dS: r*S*dt + sqrt(pos(v))*S*dW1
  dv: kappa*(theta - pos(v))*dt + xi*sqrt(pos(v))*dW2
correlation:
  - [dW1, dW2, rho]
# mcsim chooses the steps, and counts their error in the error bar.
time: {end: T}
outputs:
  call: exp(-r*T) * max(S - K, 0)
run: {paths: 1e6, seed: 42}
