name: A static model over a design, with values that change a sampler's method
parameters: {rate: 5, shape: 2}
inputs:
  claims: poisson(rate)
  size: gamma(shape=shape, scale=1)
outputs:
  loss: claims * size
  large: claims * size > 20
derived:
  ratio: mean(large) / mean(loss)
sweep:
  design: sobol
  size: 200
  ranges: {rate: [0.5, 60], shape: [0.3, 3]}
run: {paths: 1009, seed: 13}
