# What is paid is the running maximum of a Brownian motion, with mean sqrt(2/pi).
state: {U: 1, paid: 0}
sde: {dU: dW}
events: [{when: U > 1, do: paid += U - 1; U = 1}]
time: {end: 1}
outputs: {paid: {value: paid, expect: 0.7978845608028654}, top: {value: path_max(U), expect: {mean: 1, tolerance: 1e-6}}}
run: {paths: 2e5}
