# The scenario of the refined-* files. The checkpoint holds 500 paths.
state: {x: 1}
sde: {dx: x*(3 - x)*dt + x*dW}
time: {end: 2, steps: 16}
outputs: {x: {value: x, quantiles: 0.5}}
run: {paths: 1000, seed: 3, backend: cpu, multilevel: true}
