# Propagation of distributions, as in JCGM 101:2008, section 9.3: a 100 g weight is compared with a reference in air.
# The sd of `deviation` is the standard uncertainty. First-order propagation gives 0.0539 mg, which is 29% too small:
# the buoyancy term is a product of two factors that are both zero at the best estimates.
name: Mass calibration, JCGM 101
parameters:
  nominal: 100000   # mg
  rho_air0: 1.2     # the conventional density of air, kg/m3
inputs:
  # A stated value with its standard uncertainty is normal; one known only to lie between limits is uniform.
  reference: normal(mean=100000, sd=0.050)   # mg
  difference: normal(mean=1.234, sd=0.020)   # mg, read from the balance
  rho_air: uniform(1.10, 1.30)               # kg/m3
  rho_weight: uniform(7000, 9000)
  rho_reference: uniform(7950, 8050)
let:
  buoyancy: (rho_air - rho_air0) * (1/rho_weight - 1/rho_reference)
  excess: (reference + difference) * (1 + buoyancy) - nominal
outputs:
  deviation:
    value: excess
    quantiles: [0.025, 0.975]   # the ends of the symmetric 95% coverage interval
    expect: {mean: 1.234, sd: 0.07547974, tolerance: 1e-7}
  # How much of the distribution the first-order 95% interval really covers.
  first_order_coverage: abs(excess - 1.234) <= 1.96 * 0.0539
run: {paths: 1e7, seed: 42}
