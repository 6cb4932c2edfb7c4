# A three-year note on the worst of three shares, observed quarterly, with a notional of 100.
#   - A coupon is paid when the worst share is at or above the coupon barrier, with any that were missed before.
#   - From the fourth observation on, the note is repaid early if the worst share is at or above the call barrier.
#   - At maturity, if the worst share is below the protection barrier, the holder bears its whole fall.
name: Worst-of Phoenix autocallable on three shares
parameters:
  notional: 100
  spot: [1, 1, 1]   # the shares' prices today, as fractions of those at issue
  coupon: 2.25   # a quarter
  coupon_barrier: 0.7
  call_barrier: 1
  protection_barrier: 0.6
  first_call: 4
  observations: 12
  r: 0.03
  sigma: [0.22, 0.28, 0.33]
  dividend_yield: [0.02, 0.01, 0.03]
  C:
    - [1, 0.6, 0.5]
    - [0.6, 1, 0.4]
    - [0.5, 0.4, 1]
state:
  x: log(spot)   # the logarithms of the prices, as fractions of those at issue
  coupons_owed: 0
  present_value: 0
  called: 0
let:
  worst: exp(min(x))
noise:
  dW: {size: 3, correlation: C}
sde:
  dx: (r - dividend_yield - sigma^2/2)*dt + sigma*dW
# This runs at each date, with t at that date.
step: |
  coupons_owed += coupon
  if worst >= coupon_barrier:
    present_value += exp(-r*t) * coupons_owed
    coupons_owed = 0
  if step_index + 1 == observations:
    present_value += exp(-r*t) * notional * (1 if worst >= protection_barrier else worst)
  elif step_index + 1 >= first_call and worst >= call_barrier:
    present_value += exp(-r*t) * notional
    called = 1
    stop
# The dates are the observations.
time: {end: observations/4, steps: observations}
outputs:
  price: present_value
  called_early: called
  capital_loss: not called and worst < protection_barrier
  life_in_years: t
# For the deltas, the vegas and the first share's gamma, add
#   sensitivities: [spot, sigma, ["spot[0]", "spot[0]"]]
run: {paths: 2e6, seed: 42}
