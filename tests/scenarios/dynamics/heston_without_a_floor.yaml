# The variance touches 0 and is never below it, so sqrt(v) must not fail. The call has Heston's formula.
state: {S: 100, v: 0.04}
sde:
  dS: sqrt(v)*S*dW1
  dv: 0.5*(0.04 - v)*dt + sqrt(v)*dW2
correlation: [[dW1, dW2, -0.8]]
time: {end: 5}
outputs: {call: {value: "max(S - 100, 0)", expect: 9.231848147}, vol: {value: v, expect: 0.04}}
run: {paths: 1e5}
