name: Refined steps, with a bridge, jumps, a reset, a quantile and a tally
parameters: {r: 3, top: 5}
inputs: {k: "lognormal(mu=1, sigma=1)"}
state: {x: 1, y: 0, resets: 0}
noise: {dN: {rate: 0.2*x}}
tallies:
  last: {range: [0, 6], bins: 6}
sde: {dx: x*(r - x)*dt + 0.5*x*dW - 0.3*x*dN, dy: k*(x - y)*dt}
events:
  - {when: x > top, do: x = 1; resets += 1}
  - {at: [2], do: "tally(last, x)"}
time: {end: 2, steps: 8, watch: always}
outputs:
  x: {value: x, quantiles: [0.9], tail_means: [0.9]}
  course: {value: x, at: [0.3, 1]}
  low: path_min(x)
  resets: resets
  lagging: integral(y < x)
derived: {spread: var(x)}
run: {paths: 30011, seed: 3}
