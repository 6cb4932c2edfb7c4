# The cost of a building, in thousands, from three-point estimates and a register of risks.
# Items overrun together; with the correlations left out, the chance of passing the budget would look too small.
name: Project cost with correlated estimates
parameters: {budget: 5500}
inputs:
  design: pert(min=300, mode=380, max=560)
  groundworks: pert(min=520, mode=650, max=1100)
  structure: pert(min=1500, mode=1750, max=2400)
  services: pert(min=900, mode=1100, max=1600)
  finishes: pert(min=700, mode=820, max=1060)
  # A risk either happens or does not, and its cost is uncertain if it does.
  contaminated_soil: bernoulli(0.15) * triangular(min=100, mode=250, max=700)
  late_permit: bernoulli(0.3) * uniform(50, 200)
correlation:
  - [groundworks, structure, 0.6]
  - [structure, services, 0.4]
  - [structure, finishes, 0.3]
  - [services, finishes, 0.5]
let:
  cost: design + groundworks + structure + services + finishes + contaminated_soil + late_permit
outputs:
  total:
    value: cost
    quantiles: [0.5, 0.8, 0.95]   # P50, P80 and P95
    histogram: true
    # Correlation does not move the mean: (min + 4 mode + max)/6 for each item, and chance times mean for each risk.
    expect: (2380 + 4220 + 10900 + 6900 + 5040)/6 + 0.15*350 + 0.3*125
  over_budget: cost > budget
  overrun:
    value: cost - budget
    given: cost > budget
run: {paths: 2e5, seed: 42}
