# S = exp(W/2), with mean exp(1/8).
state: {S: 1}
noise: {dW: {calculus: stratonovich}}
sde: {dS: 0.5*S*dW}
time: {end: 1}
outputs: {S: {value: S, expect: 1.1331484530668263}}
run: {paths: 2e5}
