# The values are van de Hulst's (1980), from the doubling method.
use: photon_slab
outputs:
  reflected:
    value: z < 0
    expect: {mean: 0.09739, tolerance: 2e-5}
  transmitted:
    value: z > depth
    expect: {mean: 0.66096, tolerance: 2e-5}
