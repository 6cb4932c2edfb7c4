# The values are from the master equation.
use: toggle_switch
outputs:
  U:
    value: U
    expect: {mean: 14.42634, sd: 10.677817}
  V:
    value: V
    expect: 14.42634
  u_prevails:
    value: U > V
    expect: 0.4955659
