state: {S: 300, I: 20, R: 0}
reactions:
  infect: {equation: S + I -> 2 I, mass_action: 0.002}
  recover: {equation: I -> R, mass_action: 0.25}
time: {end: 10, steps: 40}
outputs: {infected: {value: I, at: [5, 10]}, peak: path_max(I)}
run: {paths: 2003, seed: 10, method: tau_leap}
