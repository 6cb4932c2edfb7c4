name: Refined leaps
state: {X: 1000}
reactions:
  birth: {equation: X -> 2 X, mass_action: 2}
  crowding: {equation: 2 X -> X, mass_action: 1e-4}
time: {end: 2}
outputs: {X: {value: X, at: [1, 2]}}
run: {method: tau_leap, paths: 5003}
