# A pump wears at random, and costs more to run as it does. It breaks when its wear passes a limit.
# After each monthly inspection it may be replaced, which is cheaper than a breakdown.
name: When to replace a pump
parameters: {limit: 10, planned: 20, breakdown: 100, running: 0.3, keep: 0.99, months: 36}
state: {wear: 0, spent: 0, replacements: 0, breakdowns: 0}
step: |
  wear += gamma(mean=1, sd=0.8)
  if wear > limit:
    spent += keep^t*breakdown
    breakdowns += 1
    wear = 0
  spent += keep^t*running*wear
time: {steps: months}
decisions:
  replace:
    every: 1
    do: spent += keep^t*planned; replacements += 1; wear = 0
    minimize: cost
outputs:
  cost: {value: spent, quantiles: [0.95]}
  replacements: replacements
  breakdowns: breakdowns
