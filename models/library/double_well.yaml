name: Particle in a double well
description: Overdamped Langevin motion between two wells
# The potential is barrier*(x^2 - 1)^2, with wells at -1 and 1.
parameters:
  x0: -1        # starting position
  barrier: 1    # height of the barrier at 0
  kT: 0.4       # temperature, as an energy
  friction: 1   # friction coefficient
  T: 10         # end time
  steps: 2000   # number of dates; the estimates hold for any number, and fewer are faster
state: {x: x0}
sde:
  dx: -4*barrier*x*(x^2 - 1)/friction*dt + sqrt(2*kT/friction)*dW
let:
  energy: barrier*(x^2 - 1)^2
time: {end: T, steps: steps}
outputs:
  in_right_well: x > 0
  reached_right_well: crossed_above(x, 1)
  energy: energy
