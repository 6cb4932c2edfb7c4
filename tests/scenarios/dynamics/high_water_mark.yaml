# M is the running maximum of a Brownian motion.
state: {X: 0, M: 0}
sde: {dX: dW}
events: [{when: X > M, do: M = X}]
time: {end: 1}
outputs: {M: {value: M, expect: sqrt(2/pi)}}
run: {paths: 2e5}
