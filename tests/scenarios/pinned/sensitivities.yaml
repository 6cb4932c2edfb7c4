parameters: {S0: 100, K: 100, sigma: 0.3}
state: {S: S0}
sde: {dS: 0.05*S*dt + sigma*S*dW}
time: {end: 1, steps: 8}
outputs: {call: "max(S - K, 0)", digital: S > K}
sensitivities: [S0, sigma, [S0, S0]]
run: {paths: 20011, seed: 4}
