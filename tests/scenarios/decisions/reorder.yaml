# The stock takes too many values to be fitted one by one, and the dynamics move it too.
state: {stock: 20, cost: 0}
step: |
  demand = poisson(8)
  cost += 6*pos(demand - stock)
  stock = pos(stock - demand)
  cost += 0.2*stock
time: {steps: 20}
decisions:
  order: {at: "range(1, 20)", do: stock += 25; cost += 30, minimize: cost}
outputs:
  cost: {value: cost, expect: 237.8054}
