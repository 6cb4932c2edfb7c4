# The scenario of the sde-format-1 files. Release 0.1 took it with Euler's steps, and watched at the dates.
parameters: {sigma: 0.3}
state: {S: 100, n: 0}
noise: {dN: {rate: 2}}
sde: {dS: 0.05*S*dt + sigma*S*dW - 0.1*S*dN}
events: [{when: S < 80, do: n += 1}]
time: {end: 1, steps: 4}
outputs:
  end: {value: S, quantiles: 0.5}
  early: {value: S, at: [0.1, 0.5]}
  top: path_max(S)
  knocked: crossed_below(S, 70)
  dips: n
sensitivities: [sigma]
run: {paths: 300, seed: 5, backend: cpu}
