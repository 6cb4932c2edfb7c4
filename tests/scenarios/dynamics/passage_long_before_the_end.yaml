# With a drift of 1, the mean time to reach 1 is 1.
state: {x: 0}
sde: {dx: (1 + 0*x^2)*dt + dW}
events: [{when: x > 1, do: stop}]
time: {end: 1e4}
outputs: {t: {value: t, expect: 1}}
run: {paths: 1e5}
