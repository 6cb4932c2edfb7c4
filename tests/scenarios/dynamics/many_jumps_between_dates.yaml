# The jumps cut the steps of x = 1/(1 + t), and must not change it.
state: {x: 1, n: 0}
noise: {dN: {rate: 50}}
sde: {dx: -x^2*dt, dn: dN}
time: {end: 4, steps: 2}
outputs: {x: {value: x, expect: 0.2}, n: {value: n, expect: 200}}
run: {paths: 1e4, method: euler}
