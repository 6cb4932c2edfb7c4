# fit: {r: 0.8, K: 1e6}
# The equation has no noise, so its only error is that of the steps. The sizes are its solution.
parameters: {r: 0.2, K: 5e5, times: [1, 2, 4, 8, 12], sizes: 1e6/(1 + 999*exp(-0.8*times))}
state: {X: 1000}
sde: {dX: r*X*(1 - X/K)*dt}
time: {end: 12}
outputs: {size: {value: X, at: times}}
fit: {parameters: {r: [0.001, 10], K: [1e3, inf]}, match: {size: {to: sizes, sd: 0.02*sizes}}}
run: {paths: 64}
