# The stationary law is gamma with shape 5 and scale 0.5.
state: {x: 1}
sde: {dx: x*(3 - x)*dt + x*dW}
time: {end: 10, steps: 100}
outputs: {x: {value: x, expect: 2.5}}
run: {paths: 65536, sampling: antithetic}
