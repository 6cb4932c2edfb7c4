# Finds Heston's five parameters from 15 option prices: mcsim fit configs/heston_calibration.yaml
# The quotes are Heston's formula at v0 = 0.04, kappa = 1.5, theta = 0.06, xi = 0.5 and rho = -0.7.
name: Heston's model, calibrated to a surface
parameters:
  # The fit starts from these.
  v0: 0.08
  kappa: 3
  theta: 0.1
  xi: 0.3
  rho: -0.3
  K: [80, 90, 100, 110, 120]
  side: [-1, -1, 1, 1, 1]   # The two lowest strikes are puts, and the others calls.
  quotes:                   # Each row is an expiry.
    - [0.913549, 2.395783, 5.564577, 1.518491, 0.245506]
    - [2.283655, 4.426781, 8.006161, 3.555611, 1.222511]
    - [4.680606, 7.604099, 11.699712, 7.140304, 3.962571]
state: {x: log(100), v: v0}
sde:
  dx: -pos(v)/2*dt + sqrt(pos(v))*dW1
  dv: kappa*(theta - pos(v))*dt + xi*sqrt(pos(v))*dW2
correlation: [[dW1, dW2, rho]]
time: {end: 2}
outputs:
  prices: {value: "pos(side*(exp(x) - K))", at: [0.5, 1, 2]}
  variance: {value: v, expect: theta + (v0 - theta)*exp(-2*kappa)}
fit:
  parameters: {v0: [0.005, 0.2], kappa: [0.1, 10], theta: [0.005, 0.2], xi: [0.05, 1.5], rho: [-0.99, 0]}
  # Each quote is taken to be good to a cent, which gives each parameter a second interval.
  match: {prices: {to: quotes, sd: 0.01}}
