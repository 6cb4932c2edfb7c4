# Splitting, with wide draws, a tally and a series.
state: {x: 0}
tallies:
  visits: {range: [-4, 12], bins: 8}
step: |
  x += normal(-0.5, 1)
  tally(visits, x)
  if x < -3: stop
time: {steps: 40}
outputs:
  escapes: ever(x > 12)
  level: {value: x, at: [2, 10]}
rare: escapes
run: {paths: 5003}
