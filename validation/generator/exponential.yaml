name: Standard exponential draws, counted in bins out to the far tail
description: scripts/check_tails.py runs this and judges the counts. The last bin takes all that lies beyond it.
tallies:
  counts: {range: [0, 32], bins: 512}
step: tally(counts, min(exponential(mean=1), 32))
time: {steps: 1000}
outputs:
  draws: step_index
run: {paths: 1e4}
