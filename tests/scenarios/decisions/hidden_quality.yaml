# Whoever could see the quality would do far better, so the dual bound is far off.
inputs: {quality: normal()}
state: {total: 0, gained: 0}
step: total += normal(quality, 1)
time: {steps: 8}
decisions:
  adopt: {every: 1, do: gained = (10 - t)*quality; stop, using: [total], maximize: gained}
outputs:
  gained: {value: gained, expect: 2.99816}
