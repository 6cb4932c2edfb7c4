# The ball lands at t = sqrt(2/9.81), and then follows a parabola again.
state: {y: 1, v: 0, n: 0}
sde: {dy: v*dt, dv: -9.81*dt}
events: [{when: y < 0, do: y = 0; v = -0.8*v; n += 1}]
time: {end: 1}
outputs: {y: {value: y, expect: 0.46800445252603606}, n: {value: n, expect: 1}}
run: {paths: 1000}
