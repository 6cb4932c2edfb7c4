# The event fires at tau itself, and the dates are 0.25, 0.5, 0.75 and 1.
inputs: {tau: "uniform(0.2, 0.8)"}
state: {x: 0, seen: 0}
step: x += dt
events: [{when: t >= tau, do: seen = x - tau}]
time: {end: 1, steps: 4}
outputs: {seen: {value: seen + 1, expect: 1}, c: {value: "path_mean(floor(t/0.25))", expect: 2.5}}
run: {paths: 1000}
