# In the time (exp(2t) - 1)/2, exp(t) X is a Brownian motion.
state: {X: 1}
sde: {dX: -X*dt + dW}
time: {end: 1}
outputs:
  hit: {value: ever(X < 0), expect: 0.5758235582202842}
run: {paths: 4e5}
