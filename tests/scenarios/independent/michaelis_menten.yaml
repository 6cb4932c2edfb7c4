# The means are from the master equation.
use: michaelis_menten
outputs:
  product:
    value: P
    at: [10, 20, 30, 40, 50]
    expect: [74.184761, 154.668452, 218.548458, 261.115212, 284.049693]
