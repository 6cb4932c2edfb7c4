name: A population that grows and wanders round a ring of patches
# Each individual walks at the rate 1, so patch k expects 10 exp(0.1 t) exp(-t) I_k(t), with the Bessel function I_k.
parameters: {patches: 100}
state: {X: "[10 if k == 0 else 0 for k in range(patches)]"}
reactions:
  birth: {for: k in range(patches), equation: "X[k] -> 2 X[k]", mass_action: 0.3}
  death: {for: k in range(patches), equation: "X[k] -> 0", mass_action: 0.2}
  hop: {for: [k in range(patches), "way in [1, -1]"], equation: "X[k] -> X[(k + way) % patches]", mass_action: 0.5}
time: {end: 10}
outputs:
  some: {value: "[X[0], X[1], X[5], X[patches - 1]]", expect: [3.474870, 3.296261, 0.959127, 3.296261]}
  all: {value: sum(X), expect: 10*exp(1)}
run: {paths: 2e5}
