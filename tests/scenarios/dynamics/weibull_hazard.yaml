# Both hazards are infinite at the start, and their integral is sqrt(t).
inputs: {threshold: exponential(mean=1)}
state: {n: 0, H: 0}
noise: {dN: {rate: 0.5/sqrt(t)}}
sde: {dn: dN, dH: 0.5*t^(-0.5)*dt}
time: {end: 4}
outputs: {n: {value: n, expect: 2}, alive: {value: H < threshold, expect: exp(-2)}}
run: {paths: 2e5}
