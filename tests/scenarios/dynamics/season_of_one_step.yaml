# Steps of one whole period would always meet the drift at its top. The cosine adds nothing to 256 periods.
state: {x: 0}
sde: {dx: (1 + cos(2*pi*t))*dt + 0.1*dW}
time: {end: 256}
outputs: {x: {value: x, expect: 256}}
run: {paths: 1e4}
