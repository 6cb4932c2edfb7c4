name: Tabled quantiles under a t copula, with shapes from where no table fits to where all do
parameters: {shape: 2, df: 4}
inputs:
  modes: "[1 + i/8 for i in range(20)]"
  tasks: pert(0, modes, 5)
  size: gamma(shape=shape, scale=1)
  shock: student_t(df)
  claims: poisson(10*shape)
  wait: inverse_gaussian(1, shape, lower=0.5)
  faults: binomial(40, 0.2, lower=3)
correlation:
  - {of: [tasks, size, shock, claims], matrix: 0.3, copula: t, df: df}
outputs:
  cost: sum(tasks) + claims*size + faults*wait
  is_shocked: shock > 2
sweep:
  grid: {shape: [0.001, 0.05, 0.7, 30], df: [0.8, 5]}
run: {paths: 20011, seed: 17}
