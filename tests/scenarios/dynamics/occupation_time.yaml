# The time spent above 0 has the arcsine law.
state: {X: 0}
sde: {dX: dW}
time: {end: 1}
outputs: {above: {value: integral(X > 0), quantiles: [0.25], expect: {mean: 0.5, quantiles: {0.25: sin(pi/8)^2}}}}
run: {paths: 1e5}
