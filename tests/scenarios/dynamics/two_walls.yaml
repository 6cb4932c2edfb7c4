# Between two reflecting walls the law tends to the uniform.
state: {x: 0.5}
sde: {dx: dW}
events: [{when: x < 0, do: x = -x}, {when: x >= 1, do: x = 1}]
time: {end: 3}
outputs: {sq: {value: x^2, expect: 0.3333333333333333}}
run: {paths: 1e5}
