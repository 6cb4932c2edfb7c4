# The chance that a simply supported steel beam yields or sags too far in 50 years. Units are kN and m.
name: Reliability of a steel beam
parameters:
  span: 8
  plastic_modulus: 1.02e-3
  second_moment: 1.63e-4
  deflection_limit: span/250
inputs:
  yield_stress: lognormal(mean=390e3, sd=27e3)
  stiffness: lognormal(mean=210e6, sd=6e6)
  dead_load: normal(mean=12, sd=1.2)
  live_load: gumbel(mean=11, sd=3)   # the largest in 50 years
  model_error: lognormal(mean=1, sd=0.05)
# Each limit state is negative on failure.
let:
  bending: model_error*yield_stress*plastic_modulus - (dead_load + live_load)*span^2/8
  sagging: deflection_limit - 5*live_load*span^4 / (384*stiffness*second_moment)
outputs:
  yields:
    value: bending < 0
    precision: {rel: 0.05}   # run until the standard error is 5% of the estimate
  sags: sagging < 0
  bending_margin:
    value: bending
    expect: 390e3*plastic_modulus - (12 + 11)*span^2/8
# A probability p needs about 100/p paths for a standard error of 10%. Beside a precision, `paths` is the cap.
run: {paths: 1e9, seed: 42}
