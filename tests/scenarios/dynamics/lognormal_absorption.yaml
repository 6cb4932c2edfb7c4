# Some paths have a rate of over 50. The mean of k*(exp(-2.4) - exp(-24*k))/(k - 0.1) over k is by quadrature.
inputs: {k: "lognormal(mu=0, sigma=1)"}
state: {A: 1, C: 0}
sde: {dA: -k*A*dt, dC: (k*A - 0.1*C)*dt}
time: {end: 24}
outputs: {C: {value: C, expect: 0.11017402}}
run: {paths: 2e5}
