# The pulse is a thousandth of a date's step wide, and its area is 0.01 sqrt(pi).
state: {x: 0}
sde: {dx: exp(-((t - 37.3)/0.01)^2)*dt + 0.001*dW}
time: {end: 100, steps: 10}
outputs: {x: {value: x, expect: 0.01772453850905516}}
run: {paths: 1e4}
