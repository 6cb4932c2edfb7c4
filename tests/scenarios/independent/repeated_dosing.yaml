# The values are from Bateman's solution, integrated by Sobol points. A tolerance is about 4 of their errors.
use: ../../../configs/repeated_dosing.yaml
outputs:
  level:
    value: concentration
    at: [3, 12, 51, 60, 99, 108]
    expect: {mean: [3.999224, 2.006314, 6.477634, 3.219638, 6.552468, 3.261289], tolerance: 2e-5}
  exposure:
    value: integral(concentration)
    expect: {mean: 567.2885, tolerance: 1e-3}
  ever_toxic:
    value: ever(concentration > toxic_level)
    expect: {mean: 0.003919, tolerance: 3e-5}
  too_low_at_the_end:
    value: concentration < effective_level
    expect: {mean: 0.14955, tolerance: 1e-4}
