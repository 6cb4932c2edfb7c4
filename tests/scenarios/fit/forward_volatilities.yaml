# fit: {vol[0]: 0.1, vol[1]: 0.15, vol[2]: 0.25, vol[3]: 0.2}
# The quotes are Black's formula at the money, with the variances of the half years added up.
parameters:
  vol: 0.3 + zeros(4)
  quotes: 100*(2*norm_cdf(sqrt(cumsum([0.1, 0.15, 0.25, 0.2]**2)/2)/2) - 1)
tables: {sigma: {x: [0, 0.5, 1, 1.5], y: vol, interpolate: previous, beyond: constant}}
state: {S: 100}
sde: {dS: sigma(t)*S*dW}
time: {end: 2}
outputs: {calls: {value: pos(S - 100), at: [0.5, 1, 1.5, 2]}}
fit: {parameters: {vol: [0.01, 1]}, match: {calls: quotes}}
run: {paths: 1e5, sampling: antithetic}
