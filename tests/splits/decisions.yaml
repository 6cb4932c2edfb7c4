name: Two decisions with a bound, and a conditional mean under their rule, on refined steps
state: {x: 1, rights: 2, paid: 0}
sde: {dx: x*(1 - x)*dt + 0.4*x*dW}
time: {end: 2}
decisions:
  take: {every: 0.5, if: rights > 0, do: paid += x - 0.8; rights -= 1, maximize: paid}
  sell: {at: [1], do: paid += 0.2*rights; stop, maximize: paid}
conditional_means:
  V: {of: paid, at: [0.5, 1.5]}
outputs:
  paid: paid
  exposure: {value: V - paid, at: [0.5, 1.5], quantiles: [0.9]}
run: {paths: 30011, seed: 3, training_paths: 3000, dual_paths: 20}
