# The final size is summed over all orders of events. The tolerance is for epidemics that outlast the path.
use: sir
outputs:
  ever_infected:
    value: N - S
    expect: {mean: 936.13516, sd: 61.850389, tolerance: 0.01}
