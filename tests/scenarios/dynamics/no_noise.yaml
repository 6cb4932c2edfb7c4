# x = cos(t).
state: {x: 1, v: 0}
sde: {dx: v*dt, dv: -x*dt}
time: {end: 20}
outputs: {x: {value: x, precision: {abs: 1e-7}, expect: 0.40808206181339196}, lo: {value: path_min(x), expect: -1}}
