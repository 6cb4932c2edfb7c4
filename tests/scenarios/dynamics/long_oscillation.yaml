# x = sin(t). The first grids are unstable, and their values are finite but huge.
state: {x: 0, v: 1}
sde: {dx: v*dt, dv: -x*dt}
time: {end: 200}
outputs: {x: {value: x, expect: sin(200)}, energy: {value: x^2 + v^2, expect: 1}}
run: {paths: 1000}
