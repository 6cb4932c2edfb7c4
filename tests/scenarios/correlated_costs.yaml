# Correlated inputs by inversion, for digests.txt.
name: Project cost with correlated estimates
parameters: {budget: 5500}
inputs:
  design: pert(min=300, mode=380, max=560)
  groundworks: pert(min=520, mode=650, max=1100)
  structure: pert(min=1500, mode=1750, max=2400)
  services: pert(min=900, mode=1100, max=1600)
  finishes: pert(min=700, mode=820, max=1060)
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
    expect: (2380 + 4220 + 10900 + 6900 + 5040)/6 + 0.15*350 + 0.3*125
  over_budget: cost > budget
  overrun:
    value: cost - budget
    given: cost > budget
run: {paths: 2e5, seed: 42}
