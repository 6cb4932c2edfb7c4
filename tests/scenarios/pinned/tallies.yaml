state: {x: 0, weight: 1}
step: |
  x += exponential(mean=1)
  weight *= 0.8
  tally(depth, x, weight)
  if x > 3: stop
tallies: {depth: {range: [0, 3], bins: 3}}
outputs: {weight: weight}
run: {paths: 20011, seed: 9}
