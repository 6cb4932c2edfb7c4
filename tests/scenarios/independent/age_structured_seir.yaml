# The final sizes are sampled generation by generation. The tolerance is four standard errors of that sample.
use: age_structured_seir
outputs:
  ever_infected:
    value: N - S
    expect: {mean: [168.127, 235.871, 219.210, 99.822], tolerance: 0.08}
