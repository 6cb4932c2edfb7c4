name: Standard normal draws, counted in bins out to the far tails
description: scripts/check_tails.py runs this and judges the counts. The outer bins take all that lies beyond them.
tallies:
  counts: {range: [-8, 8], bins: 256}
step: tally(counts, clamp(normal(), -8, 8))
time: {steps: 1000}
outputs:
  draws: step_index
run: {paths: 1e4}
