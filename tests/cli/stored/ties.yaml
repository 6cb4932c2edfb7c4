# The correlation is out of these inputs' reach, which 0.1 did not check.
inputs: {a: bernoulli(0.2), b: bernoulli(0.2)}
correlation: [{of: [a, b], matrix: -0.6, measure: spearman}]
outputs: {total: a + b}
run: {paths: 500, seed: 5}
