# The mean of x is t, and the step runs at the three dates alone.
state: {x: 0, k: 0, d: 0}
sde: {dx: dt + dW}
step: k += step_index; d += dt^2
time: {points: [0.25, 1, 3]}
outputs: {m: {value: path_mean(x), expect: 1.4166666666666667}, k: {value: k, expect: 3}, d: {value: d, expect: 4.625}, mid: {value: "at(x, 2)", expect: 2}}
run: {paths: 1e5}
