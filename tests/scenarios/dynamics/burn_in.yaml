# The rate's integral is 2, and half of it comes in the first thousandth of the time. The drift adds 1 there too.
state: {n: 0, x: 0}
noise: {dN: {rate: 0.01 + 50*exp(-50*t)}}
sde: {dn: dN, dx: 50*exp(-50*t)*dt + 0.1*dW}
time: {end: 100}
outputs: {n: {value: n, expect: 2}, none: {value: n == 0, expect: exp(-2)}, x: {value: x, expect: 1}}
run: {paths: 2e5}
