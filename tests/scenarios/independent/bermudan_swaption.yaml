# The price is by backward induction on a grid.
use: ../../../configs/bermudan_swaption.yaml
outputs:
  price: {value: value, expect: {mean: 1.679391, tolerance: 1e-5}}
