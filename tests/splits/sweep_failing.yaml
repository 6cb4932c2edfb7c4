name: Points that fail among points that do not
parameters: {shift: 10, sd: 1}
outputs:
  x: log(shift + normal(0, sd))
sweep:
  points:
    - {shift: 10}
    - {shift: 0} # half of the paths fail
    - {shift: 20}
    - {shift: 3} # a few late paths fail
    - {sd: -1} # every path fails
    - {shift: 30, sd: 2}
    - {shift: 40, sd: 0}
run: {paths: 5003, seed: 15}
