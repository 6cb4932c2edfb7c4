name: A single run with quantiles, a series and a tally
parameters: {drift: 0.05, sigma: 0.3, n: 50}
state: {x: 0}
tallies:
  visits: {range: [-1, 1], bins: 8}
time: {end: 1, steps: n}
step: |
  x += drift*dt + sigma*sqrt(dt)*normal()
  tally(visits, x, dt)
outputs:
  price: {value: exp(x), quantiles: [0.05, 0.5, 0.99], tail_means: [0.95], histogram: true}
  course: {value: x, at: [0, 0.5, 1], quantiles: [0.5]}
run: {paths: 1000003, seed: 11}
