name: Tallies with weights of any size and sign, uneven bins, three axes and skipped paths
state: {x: 0}
tallies:
  falling: {edges: [0, 1, 2, 4, 8, 12]}
  cube: {range: [[-2, 2], [0, 1], [0, 12]], bins: [4, 2, 3]}
  large: {range: [-4, 4], bins: 40000}
step: |
  x = normal()
  tally(falling, step_index, x * exp(-65*step_index))
  tally(cube, [x, uniform(), step_index], 1e30 if x > 4 else sqrt(x + 3.5))
  tally(large, x, exp(-4*x^2))
time: {steps: 12}
outputs: {x: x}
run: {paths: 200003, seed: 5, on_failure: skip}
