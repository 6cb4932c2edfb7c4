# The final size is summed over all orders of events. The tolerance is for epidemics that outlast the path.
use: seir
outputs:
  ever_infected:
    value: N - S
    expect: {mean: 882.67687, sd: 92.439866, tolerance: 0.01}
