parameters: {S0: 100, K: 100, sigma: 0.3}
state: {S: S0}
sde: {dS: 0.05*S*dt + sigma*S*dW}
time: {end: 1, steps: 8}
outputs: {call: "max(S - K, 0)"}
sweep: {grid: {K: [90, 110], sigma: [0.1, 0.4]}}
run: {paths: 2003, seed: 7}
