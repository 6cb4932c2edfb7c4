name: A tally whose weights fall as exp(-k)
# Bin k of the tally holds exp(-k).
tallies: {flux: {range: [0, 45], bins: 45}}
step: tally(flux, step_index + 0.5, uniform(0, 2)*exp(-step_index))
time: {steps: 45}
outputs: {deepest: {value: "uniform(0, 2)*exp(-44)", expect: 7.781132241e-20}}
run: {paths: 1e5}
