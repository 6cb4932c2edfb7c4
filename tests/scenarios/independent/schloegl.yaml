# The values are from the master equation.
use: schloegl
outputs:
  X:
    value: X
    expect: {mean: 309.88473, sd: 216.00861}
  above_start:
    value: X > X0
    expect: 0.4858564
