# The stationary law is gamma, with mean r - s^2/2 and scale s^2/2.
parameters: {r: 3, s: 1}
state: {x: 1}
sde: {dx: x*(r - x)*dt + s*x*dW}
time: {end: 10, steps: 40}
outputs:
  x: {value: x, tail_means: [0.9], histogram: true, expect: {mean: 2.5, sd: 1.118, sensitivities: {r: 1, s: -1}, tail_means: {0.9: 4.7983}}}
derived: {v: var(x)}
sensitivities: [r, s]
run: {paths: 1e5}
