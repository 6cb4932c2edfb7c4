name: Final size of an epidemic whose infectious period has a gamma law
# The law of the final size solves a triangular system in the period's Laplace transform, (1 + 0.4 s)^-2.5.
state: {S: 50, I: 1}
reactions:
  infection: {equation: S + I -> 2 I, mass_action: 0.04}
  recovery: {equation: I -> 0, after: "gamma(shape=2.5, scale=0.4)"}
let:
  cases: firings(infection)
outputs:
  final_size: {value: cases, expect: 24.786552}
  no_case: {value: cases == 0, expect: (1 + 0.4*2)^-2.5}
  at_most_five: {value: cases <= 5, expect: 0.353078}
run: {paths: 1e6}
