# The variance often reaches 0, where Euler's scheme converges slowly.
name: Heston call over ten years, monthly dates
parameters: {S0: 100, K: 100, T: 10, v0: 0.04, kappa: 0.5, theta: 0.04, xi: 0.5, rho: -0.7}
state: {x: 0, v: v0}
sde:
  dx: -pos(v)/2*dt + sqrt(pos(v))*dW1
  dv: kappa*(theta - pos(v))*dt + xi*sqrt(pos(v))*dW2
correlation:
  - [dW1, dW2, rho]
time: {end: T, steps: 120}
outputs:
  call: max(S0*exp(x) - K, 0)
run: {paths: 2e5, seed: 42}
