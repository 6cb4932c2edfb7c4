name: New cases on each day of an outbreak that does not slow down
# Cases come at the rate b I, and I has the mean 5 exp(r t).
parameters: {b: 0.5, g: 0.3, r: b - g}
functions:
  cases_by(day): 5*b*expm1(r*day)/r
state: {I: 5}
reactions:
  infection: {equation: I -> 2 I, mass_action: b}
  recovery: {equation: I -> 0, mass_action: g}
time: {end: 10}
outputs:
  new_cases:
    value: change(firings(infection), 1)
    at: range(1, 11)
    expect: "[cases_by(day) - cases_by(day - 1) for day in range(1, 11)]"
  cases: {value: firings(infection), expect: cases_by(10)}
run: {paths: 1e6}
