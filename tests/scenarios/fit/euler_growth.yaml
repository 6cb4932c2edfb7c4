# fit: {r: 1}
# The mean is exp(r). Euler's 16 steps would give 16*(exp(1/16) - 1) = 1.032, which is far outside the interval.
parameters: {r: 0.5}
state: {X: 1}
sde: {dX: r*X*dt + 0.2*X*dW}
time: {end: 1}
outputs: {x: X}
fit: {parameters: {r: [0, 2]}, match: {x: exp(1)}}
run: {method: euler, paths: 2e4}
