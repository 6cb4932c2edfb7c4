# The right to enter a swap that receives a fixed rate, on any coupon date from year 1 on.
# Rates follow Hull and White's model, in the form whose numeraire is a function of the one state.
name: A Bermudan receiver swaption
parameters: {a: 0.03, sigma: 0.009, fixed: 0.032, maturity: 6, notional: 100}
tables:
  zero: {x: [0, 1, 2, 5, 10], y: [0.028, 0.029, 0.031, 0.033, 0.035]}
functions:
  H(T): (1 - exp(-a*T))/a
  # The price at t of a bond that pays 1 at T, over the numeraire.
  bond(T): exp(-zero(T)*T - H(T)*exp(a*t)*x - (H(T)*sigma)^2*expm1(2*a*t)/(4*a))
state: {x: 0, value: 0, exercised: 0}
let:
  annuity: sum(0.5*bond(i/2) for i in range(1, 2*maturity + 1) if i/2 > t + 0.25)
  swap: notional*(fixed*annuity + bond(maturity) - bond(t))
sde: {dx: -a*x*dt + sigma*dW}
time: {end: maturity - 0.5}
decisions:
  exercise:
    every: 0.5
    from: 1
    if: swap > 0
    do: value = swap; exercised = 1; stop
    maximize: price
outputs:
  price: value
  exercised: exercised
  exercised_at: {value: t, given: exercised}
