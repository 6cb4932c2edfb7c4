# fit: {hedge: 2}
# The loss is normal with mean 0, so its tail mean is least where its variance is. The start is on a bound.
parameters: {hedge: 0}
inputs: {a: normal(), b: normal()}
outputs: {loss: 2*a + b - hedge*a}
derived: {shortfall: "tail_mean(loss, 0.99)"}
fit: {parameters: {hedge: [0, 5]}, minimize: shortfall}
run: {paths: 5e4}
