# Each event adds 100 molecules, of which a share exp(-(2 - its time)) is left at the end.
state: {X: 0, due: 1}
reactions: {decay: {equation: X -> 0, mass_action: 1}}
events:
  - {when: t == 0.3 or t == 0.7, do: X += 100}
  - {when: t > due, do: X += 100; due += 0.6}
time: {end: 2}
outputs:
  X: {value: X, expect: 100*(exp(-1.7) + exp(-1.3) + exp(-1) + exp(-0.4))}
run: {paths: 2e4}
