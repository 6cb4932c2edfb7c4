# The correlation is out of these inputs' reach, which 0.1 did not check.
inputs: {a: "lognormal(mean=10, sd=20)", b: "lognormal(mean=10, sd=20)"}
correlation: [{of: [a, b], matrix: -0.6, measure: pearson}]
outputs: {product: a*b}
run: {paths: 500, seed: 5}
