use: vilar
name: Vilar oscillator, through the activator's first peak
description: A path has about 23,000 events, so a GPU is filled by a run of under a second.
parameters: {T: 4}
outputs:
  activator: A
  repressor: R
run: {paths: 1e4, seed: 42}
