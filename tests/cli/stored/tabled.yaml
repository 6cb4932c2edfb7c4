# The truncated law now has a table, which 0.1 had not.
inputs: {a: "gamma(shape=2.5, scale=1, lower=1)"}
outputs: {total: a}
run: {paths: 500, seed: 5}
