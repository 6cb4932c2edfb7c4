# Two decisions come at each date, and move a whole number both ways.
state: {x: 0, level: 0, cash: 0}
let: {price: (20 + 3*sin(t/5))*exp(x)}
sde: {dx: -0.15*x*dt + 0.1*dW}
time: {end: 30}
decisions:
  buy: {every: 1, if: level < 6, do: level += 1; cash -= price + 0.3, maximize: profit}
  sell: {every: 1, if: level > 0, do: level -= 1; cash += price - 0.3, maximize: profit}
outputs:
  profit: {value: cash, expect: {mean: 15.49977, tolerance: 1e-3}}
