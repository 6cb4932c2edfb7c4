name: Cap under a one-factor market model of 40 quarterly forward rates
parameters: {n: 40, tenor: 0.25, strike: 0.05, vol: "linspace(0.25, 0.15, n)"}
state: {L: zeros(n) + 0.05, bank: 1, paid: 0}
step: |
  fixing = L[step_index]
  bank *= 1 + tenor*fixing
  paid += tenor*max(fixing - strike, 0)/bank
  shock = sqrt(tenor)*normal()
  drift = 0
  for i in range(step_index + 1, n):
    s = vol[i - step_index - 1]
    drift += s*tenor*L[i]/(1 + tenor*L[i])
    L[i] *= exp(s*((drift - s/2)*tenor + shock))
time: {end: 10, steps: 40}
outputs:
  result: paid
