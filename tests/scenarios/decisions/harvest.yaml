state: {fish: 5, sold: 0}
reactions:
  birth: {equation: fish -> 2 fish, propensity: 0.8*fish*pos(1 - fish/100)}
  death: {equation: fish -> 0, mass_action: 0.1}
time: {end: 10}
decisions:
  harvest: {every: 0.5, do: sold = exp(-0.2*t)*fish; stop, maximize: value}
outputs:
  value: {value: sold, expect: 21.24467}
