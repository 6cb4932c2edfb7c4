name: Small points that each refine their steps as far as they need
parameters: {r: 3, s: 1}
state: {x: 1}
sde: {dx: x*(r - x)*dt + s*x*dW}
time: {end: 4, steps: 16}
outputs: {x: x, high: x > 2}
sweep:
  grid: {r: [0.2, 1, 3, 9], s: [0.1, 0.5, 1]}
run: {paths: 2003}
