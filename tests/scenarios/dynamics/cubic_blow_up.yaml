# Euler's steps of 1 would explode. In the stationary law, Ito's formula for x^2 gives E[x^4] = 1.
state: {x: 3}
sde: {dx: -x^3*dt + sqrt(2)*dW}
time: {end: 10, steps: 10}
outputs: {m4: {value: x^4, expect: 1}}
run: {paths: 1e5}
