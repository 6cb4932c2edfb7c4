# The least cost is by dynamic programming on a grid of the wear.
use: ../../../configs/maintenance_policy.yaml
outputs:
  cost: {value: spent, expect: {mean: 107.0559, tolerance: 1e-3}}
