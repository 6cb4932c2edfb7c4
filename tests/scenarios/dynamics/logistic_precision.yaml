# The stationary law is gamma with shape 5 and scale 0.5.
state: {x: 1}
sde: {dx: x*(3 - x)*dt + x*dW}
time: {end: 10}
outputs: {x: {value: x, precision: {abs: 0.004}, expect: 2.5}}
