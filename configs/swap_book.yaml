# What a book of interest rate swaps with one counterparty will be worth in a year, under the library's Hull-White model.
# The trades in data/swaps.csv are made up. Put your own in their place: any number of rows will do.
name: Swap book, exposure in a year
use: hull_white
parameters:
  T: (date(2027, 1, 2) - date(2026, 1, 2)) / 365
  side: {file: data/swaps.csv, column: Side, values: {pay: 1, receive: -1}}   # of the fixed leg
  notional: {file: data/swaps.csv, column: Notional}                          # in millions
  fixed_rate: {file: data/swaps.csv, column: Fixed rate}
  maturity: {file: data/swaps.csv, column: Maturity, since: 2026-01-02}
  # The fixed leg pays yearly, counting back from maturity. Row k has each swap's payment k years before that.
  # Interest up to T is taken as settled, so the floating leg is then worth its notional.
  due: "[max(maturity - k, T) for k in range(ceil(max(maturity)))]"
  coupons: side * notional * fixed_rate * min(due - T, 1)
let:
  book: dot(side * notional, 1 - bond(T, due[0], x)) - sum(coupons * bond(T, due, x))
outputs:
  discount: null
  call: null
  present_value:
    value: discount * book
    expect: dot(side * notional, curve(T) - curve(due[0])) - sum(coupons * curve(due))
  exposure: {value: pos(book), quantiles: [0.95]}
derived:
  unexpected_exposure: quantile(exposure, 0.95) - mean(exposure)
run: {paths: 2e5, seed: 42}
