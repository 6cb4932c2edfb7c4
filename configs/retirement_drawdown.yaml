# Does a pot last 30 years at a fixed real spending? Each year's returns are a row drawn from a history, so shares and
# bonds keep their joint behaviour. The returns, net of inflation, in data/returns.csv are synthetic.
name: Retirement drawdown, bootstrapped returns
parameters:
  pot: 1000000
  spending: 40000   # a year, in today's money
  mix: [0.6, 0.4]   # shares and bonds, rebalanced each year
  fee: 0.003
  history: {file: data/returns.csv, columns: [shares, bonds]}
state: {wealth: pot}
step: |
  wealth = pos(wealth - spending) * (1 + dot(mix, empirical(history)) - fee)
  if wealth == 0:
    stop
time: {steps: 30}
outputs:
  ran_out: wealth == 0
  year_it_ran_out:
    value: t
    given: wealth == 0
  # A path that has stopped keeps its last state, so it counts here as zero.
  balance:
    value: wealth
    at: [10, 20, 30]
    quantiles: [0.1, 0.5, 0.9]
run: {paths: 2e6, seed: 42}
