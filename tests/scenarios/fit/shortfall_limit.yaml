# fit: {w[0]: 0.572966, w[1]: 0.427034}
# The loss is normal, so its tail mean is -gain + 2.06271*sd. The larger root of that = 0.15 has the most gain.
parameters: {w: [0.9, 0.1]}
inputs: {r: "normal([0.04, 0.1], [0.08, 0.22])"}
outputs: {gain: "dot(w, r)", loss: "-dot(w, r)"}
fit: {parameters: {w: [0, 1]}, maximize: gain, subject_to: ["tail_mean(loss, 0.95) <= 0.15", sum(w) == 1]}
run: {paths: 5e4}
