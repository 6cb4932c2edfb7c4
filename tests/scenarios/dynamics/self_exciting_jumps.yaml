# The mean rate is 2 - exp(-t).
state: {lam: 1, n: 0}
noise: {dN: {rate: lam}}
sde: {dlam: 2*(1 - lam)*dt + dN, dn: dN}
time: {end: 10, steps: 10}
outputs: {n: {value: n, expect: 19.000045399929764}}
run: {paths: 1e5}
