# The equations are linear, and their solution is averaged over k.
state: {a: 100, b: 0}
inputs: {k: "uniform(0.1, 0.3)"}
sde: {da: -500*a*dt, db: (500*a - k*b)*dt}
time: {end: 10, steps: 20}
outputs: {b: {value: b, expect: 15.909986567440425}}
run: {paths: 2e4}
