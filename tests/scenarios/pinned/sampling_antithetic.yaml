parameters: {S0: 100, K: 100, sigma: 0.3}
state: {S: S0}
sde: {dS: 0.05*S*dt + sigma*S*dW}
time: {end: 1, steps: 8}
outputs:
  call: {value: "max(S - K, 0)", quantiles: [0.9], tail_means: [0.9], histogram: {bins: 4}}
  hedged: {value: "max(S - K, 0)", control: {value: S, mean: "S0*(1 + 0.05/8)^8"}}
  price: {value: S, at: [0.5, 1]}
derived: {ratio: mean(call) / mean(hedged)}
run: {paths: 8192, seed: 3, sampling: antithetic}
