parameters: {S0: 100, K: 100, sigma: 0.3}
state: {S: S0}
sde: {dS: 0.05*S*dt + sigma*S*dW}
time: {end: 1, steps: 8}
outputs: {call: {value: "max(S - K, 0)", precision: {abs: 0.03}}}
run: {seed: 6, multilevel: true, method: euler}
