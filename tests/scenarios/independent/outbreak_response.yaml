# The chance is summed over all orders of events, and holds once the outbreak is over, so the path is longer here.
use: ../../../configs/outbreak_response.yaml
parameters: {T: 2000}
outputs:
  died_out_early:
    value: N - S < 50
    expect: 0.1863715
