name: Every part of a result file
parameters:
  sigma: 0.5
  start: [0, 1]
  mixing: [[1, 0], [0.5, 1]]
  grid: linspace(0, 1, 1001)
state: {x: start}
tallies:
  line: {range: [-1, 1], bins: 3}
  map: {range: [[-1, 1], [0, 3]], bins: [2, 3]}
step: |
  x += mixing @ normal([0, 0], sigma)
  tally(line, x[0], grid[100])
  tally(map, x[0], x[1], 1)
time: {steps: 4}
outputs:
  end: x
  first: {value: "x[0]", at: [2, 4]}
  above: x[0] > 2
  root: sqrt(x[0] + 2.5)
  never: {value: 1, given: "x[0] > 100"}
run: {paths: 1001, seed: 18446744073709551615, on_failure: skip}
