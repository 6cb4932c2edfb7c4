# The voltage takes log(2) to rise from 0 to 1, which fits 144 times into 100.
state: {V: 0, n: 0}
inputs: {u: uniform()}
sde: {dV: (2 - V)*dt}
events: [{when: V >= 1, do: V = 0; n += 1}]
time: {end: 100, steps: 4, watch: always}
outputs: {V: {value: V, expect: 0.340790670791687}, n: {value: n, expect: 144}}
run: {paths: 1000}
